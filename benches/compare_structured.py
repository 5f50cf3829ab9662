"""Times structured models beside the peers on their flattened forms, checks that they agree, and prints the tables."""

import argparse
import json
import subprocess
import sys
from typing import Any

import peers
from compare import FOLDER, OPERATIONS, agrees

Cell = dict[str, Any]
# How many times the fastest peer a model is meant to be, where that is more than twice.
TARGETS = {"factorial-10x2": 20, "additive-10x2": 20}


def brief(nanoseconds: float) -> str:
    return f"{nanoseconds / 1000:.3g}" if nanoseconds < 1e6 else f"{nanoseconds / 1000:,.0f}"


def heading(*columns: str) -> None:
    print(f"\n| {' | '.join(columns)} |\n|---|{'--:|' * (len(columns) - 1)}")


def print_peers(cells: list[Cell], reuses: bool, notes: list[str]) -> None:
    heading("Model", "Data", *OPERATIONS)
    for cell in cells:
        name, texts = f"{cell['case']}-{cell['workload']}", []
        saved = FOLDER / f"{name}-peers.json"
        if not (reuses and saved.exists()):
            saved.write_text(json.dumps(peers.time_peers(FOLDER / f"{name}.json", None)))
        for operation in OPERATIONS:
            ours, answer = cell["times"][operation]
            theirs = [results[operation] for results in json.loads(saved.read_text()).values()]
            fastest, goal = min(taken for taken, _ in theirs), TARGETS.get(cell["case"], 2)
            if answer is not None and not any(agrees(answer, result) for _, result in theirs):
                notes.append(f"MISSED {name} {operation}: no peer has the same answer")
            notes += [f"MISSED {name} {operation}: {fastest / ours:.1f} < {goal}"] if fastest < goal * ours else []
            texts.append(f"{brief(ours)} / {brief(fastest)}: **{fastest / ours:.{int(fastest < 10 * ours)}f}**")
        print(f"| {cell['case']} | {cell['workload']} | {' | '.join(texts)} |", flush=True)


def print_alone(cells: list[Cell], reading: float | None, notes: list[str]) -> None:
    heading("Model", "Joint states", "Products", *OPERATIONS, "forward, ns a product")
    for cell in cells:
        times = [cell["times"][operation][0] for operation in OPERATIONS]
        figures = [f"{cell['states']:,}", f"{cell['products']:,.0f}", *map(brief, times)]
        print(f"| {cell['case']} | {' | '.join(figures)} | {times[0] / cell['products']:.2f} |")
        if reading and cell["case"].startswith("triphone") and times[0] > 2 * reading:
            notes.append(f"MISSED {cell['case']}: {times[0] / reading:.2f} readings of its table a step")
    if reading:
        print(f"\nReading the triphone model's table once takes {brief(reading)} µs.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help="the beginnings of names, such as triphone; all by default")
    parser.add_argument("--reuse-peers", action="store_true", help="take the peers' times from the last run")
    arguments = parser.parse_args()
    FOLDER.mkdir(parents=True, exist_ok=True)
    command = ["cargo", "bench", "--quiet", "--bench", "structured", "--", "--export", str(FOLDER), *arguments.cases]
    printed = subprocess.run(command, cwd=FOLDER.parent.parent, check=True, stdout=subprocess.PIPE, text=True).stdout
    lines = [json.loads(line) for line in printed.splitlines()]
    notes: list[str] = []
    print_peers([line for line in lines if line.get("has_peers")], arguments.reuse_peers, notes)
    reading = next((line["reading"] for line in lines if "reading" in line), None)
    print_alone([line for line in lines if line.get("has_peers") is False], reading, notes)
    print("", *notes, sep="\n")
    sys.exit(bool(notes))


if __name__ == "__main__":
    main()
