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
OPERATIONS = ("forward", "viterbi", "posteriors", "baum-welch")
Cell = dict[str, Any]


def targets(cell: Cell) -> tuple[int, int]:
    """How many times faster than the fastest peer a generated model and a run-time one are meant to be."""
    size = 0 if cell["states"] <= 8 else 1 if cell["states"] <= 16 else 2
    if size == 2 and not cell["case"].startswith(("dense", "normal")):
        return 3, 3
    if cell["operation"] == "forward":
        return ((10, 5, 2) if 0 < cell["signals"] <= 4 else (4, 4, 2))[size], 2
    if cell["operation"] == "viterbi":
        return ((8, 4, 2) if cell["workload"] == "batch" else (4, 4, 2))[size], 2
    return (4, 3, 2)[size], 2


def agrees(one: float, other: float) -> bool:
    return math.isclose(one, other, rel_tol=1e-7)


def brief(nanoseconds: float) -> str:
    return f"{nanoseconds:.{1 if nanoseconds < 10 else 0}f}"


def judge(cell: Cell, timed: dict[str, peers.Results], notes: list[str]) -> str:
    """A cell of the table. Buffers are set against every peer, and allocating calls against the libraries, which allocate too."""
    place = f"{cell['case']} {cell['workload']} {cell['operation']}"
    results = {name: operations[cell["operation"]] for name, operations in timed.items()}
    wrong = [name for name, (_, result) in results.items() if not agrees(result, cell["generated"][2])]
    if wrong:
        notes.append(
            f"{'MISSED' if len(wrong) == len(results) else 'differs'} {place}: another answer from {', '.join(wrong)}"
        )
    if not agrees(cell["generated"][2], cell["run_time"][2]):
        notes.append(f"MISSED {place}: the two Kronmark models disagree")
    fastest = min(taken for taken, _ in results.values())
    library = min(taken for name, (taken, _) in results.items() if "loops" not in name)
    ratios = []
    for door, goal in zip(("generated", "run_time"), targets(cell)):
        for form, ratio in (("buffers", fastest / cell[door][0]), ("allocating", library / cell[door][1])):
            ratios.append(ratio)
            notes += [f"MISSED {place}, {door}, {form}: {ratio:.2f} < {goal}"] if ratio < goal else []
    return f"{brief(cell['generated'][0])} / {brief(fastest)}: **{ratios[0]:.1f}**, {ratios[1]:.0f}, {ratios[2]:.1f}"


def print_operations(cells: list[Cell], arguments: argparse.Namespace, notes: list[str]) -> None:
    other_loops = peers.load_module(arguments.loops) if arguments.loops else None
    print(f"| Model | Data | {' | '.join(OPERATIONS)} |\n|---|---|{'---|' * len(OPERATIONS)}")
    for first in range(0, len(cells), len(OPERATIONS)):
        row = cells[first : first + len(OPERATIONS)]
        name = f"{row[0]['case']}-{row[0]['workload']}"
        saved = FOLDER / f"{name}-peers.json"
        if not (arguments.reuse_peers and saved.exists()):
            saved.write_text(json.dumps(peers.time_peers(FOLDER / f"{name}.json", other_loops)))
        judged = [judge(cell, json.loads(saved.read_text()), notes) for cell in row]
        print(f"| {row[0]['case']} | {row[0]['workload']} | {' | '.join(judged)} |", flush=True)


def print_methods(rows: list[Cell], notes: list[str]) -> None:
    others = [name for name in rows[0]["methods"] if name != "baum-welch"]
    print(
        f"\n| Model | Data | baum-welch, ns | {' | '.join(others)} | hmmlearn's variational |\n|---|---|{'--:|' * (len(others) + 2)}"
    )
    for row in rows:
        times, place = row["methods"], f"{row['case']} {row['workload']}"
        costs = {name: times[name] / times["baum-welch"] for name in others}
        lead = peers.time_variational(FOLDER / f"{row['case']}-{row['workload']}.json") / times["variational"]
        notes += [f"MISSED {place} {name}: {cost:.2f} Baum-Welch updates" for name, cost in costs.items() if cost > 2]
        notes += [f"MISSED {place} variational: {lead:.2f} < 4"] if lead < 4 else []
        figures = " | ".join(f"{cost:.1f}" for cost in costs.values())
        print(
            f"| {row['case']} | {row['workload']} | {brief(times['baum-welch'])} | {figures} | {lead:.0f} |", flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help="such as dense-4x4; all by default")
    parser.add_argument("--loops", type=Path, help="another module of compiled loops to count among the peers")
    parser.add_argument(
        "--reuse-peers", action="store_true", help="while tuning: keep the peers' times from the last run"
    )
    arguments = parser.parse_args()

    FOLDER.mkdir(parents=True, exist_ok=True)
    command = ["cargo", "bench", "--quiet", "--bench", "hmm", "--", "--export", str(FOLDER), *arguments.cases]
    lines = [
        json.loads(line) for line in subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines()
    ]
    notes: list[str] = []
    print_operations([line for line in lines if "operation" in line], arguments, notes)
    if methods := [line for line in lines if "methods" in line]:
        print_methods(methods, notes)
    print("", *notes, sep="\n")
    sys.exit(any(note.startswith("MISSED") for note in notes))


if __name__ == "__main__":
    main()
