"""Times Kronmark and its peers on the same models and data, checks that they agree, and prints the ratios."""

import argparse
import json
import math
import subprocess
import sys
from pathlib import Path
from typing import Any

import peers

FOLDER = Path(__file__).resolve().parent.parent / "target" / "comparison"
OPERATIONS = ("forward", "viterbi", "posteriors")
Cell = dict[str, Any]


def target(cell: Cell) -> int:
    """How many times faster than the fastest peer generated code is meant to be."""
    size = 0 if cell["states"] <= 8 else 1 if cell["states"] <= 16 else 2
    if size == 2 and not cell["case"].startswith("dense"):
        return 3
    if cell["operation"] == "forward":
        return ((10, 5, 2) if cell["signals"] <= 4 else (4, 4, 2))[size]
    if cell["operation"] == "viterbi":
        return ((8, 4, 2) if cell["workload"] == "batch" else (4, 4, 2))[size]
    return (4, 3, 2)[size]


def agrees(one: float, other: float) -> bool:
    return math.isclose(one, other, rel_tol=1e-7)


def judge(cell: Cell, timed: dict[str, Any], notes: list[str]) -> str:
    """A cell of the table. Buffers are set against every peer, and allocating calls against the libraries, which allocate too."""
    place = f"{cell['case']} {cell['workload']} {cell['operation']}"
    results = {name: operations[cell["operation"]] for name, operations in timed.items() if cell["operation"] in operations}
    wrong = [name for name, (_, result) in results.items() if not agrees(result, cell["generated"][2])]
    if wrong:
        notes.append(f"differs: {place}: {', '.join(wrong)} of {len(results)} peers")
    if not agrees(cell["generated"][2], cell["run_time"][2]):
        notes.append(f"MISSED {place}: the two Kronmark models disagree")
    fastest = min(taken for taken, _ in results.values())
    library = min(taken for name, (taken, _) in results.items() if "loops" not in name)
    ratios = []
    for door, goal in (("generated", target(cell)), ("run_time", 2 if target(cell) != 3 or cell["states"] <= 16 else 3)):
        ratios += [fastest / cell[door][0], library / cell[door][1]]
        notes += [f"MISSED {place} {door}: {ratio:.2f} < {goal}" for ratio in ratios[-2:] if ratio < goal]
    ours = cell["generated"][0]
    return f"{ours:.{2 if ours < 10 else 0}f} / {fastest:.0f} | **{ratios[0]:.1f}** {ratios[1]:.0f} {ratios[2]:.1f} ({target(cell)})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help="such as dense-4x4; all by default")
    parser.add_argument("--loops", type=Path, help="another module of compiled loops to count among the peers")
    parser.add_argument("--reuse-peers", action="store_true", help="while tuning: keep the peers' times from the last run")
    arguments = parser.parse_args()
    more_loops = peers.load_module(arguments.loops) if arguments.loops else None

    FOLDER.mkdir(parents=True, exist_ok=True)
    command = ["cargo", "bench", "--quiet", "--bench", "hmm", "--", "--export", str(FOLDER), *arguments.cases]
    cells = [json.loads(line) for line in subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines()]

    notes: list[str] = []
    print("| Model | Workload | " + " | ".join(f"{operation}, ns | ratios" for operation in OPERATIONS) + " |")
    print("|---|---|" + "--:|---|" * len(OPERATIONS))
    for first in range(0, len(cells), len(OPERATIONS)):
        row = cells[first : first + len(OPERATIONS)]
        name = f"{row[0]['case']}-{row[0]['workload']}"
        saved = FOLDER / f"{name}-peers.json"
        if not (arguments.reuse_peers and saved.exists()):
            saved.write_text(json.dumps(peers.time_peers(FOLDER / f"{name}.json", more_loops)))
        judged = [judge(cell, json.loads(saved.read_text()), notes) for cell in row]
        print(f"| {row[0]['case']} | {row[0]['workload']} | {' | '.join(judged)} |", flush=True)
    print("", *notes, sep="\n")
    sys.exit(any(note.startswith("MISSED") for note in notes))


if __name__ == "__main__":
    main()
