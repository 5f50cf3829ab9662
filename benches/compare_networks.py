"""Times the `kronmark` command beside Storm and PRISM, as whole processes, and prints the tables."""

import argparse
import dataclasses
import json
import sys
from pathlib import Path

from networks.processes import ROOT, build_kronmark
from networks.rows import TABLES, Row
from networks.tools import FOLDER, Answer, ask_kronmark, ask_prism, ask_storm, prism_form

ACCURACY = 1e-8
#: PRISM stops at a change of 1e-6, which leaves a larger error.
PRISM_ACCURACY = 1e-2
COLUMNS = ("States", "Kronmark", "Storm", "PRISM", "× Storm", "× PRISM", "Difference", "Error", "Estimate")


def ask_peer(peer: str, row: Row, model: Path, arguments: argparse.Namespace) -> Answer | None:
    saved = FOLDER / f"{row.name}-{peer}.json"
    if not (arguments.reuse_peers and saved.exists()):
        if peer == "prism" and not arguments.prism:
            return None
        task = (row, *prism_form(arguments.kronmark, row, model), arguments.limit)
        answer = ask_storm(*task) if peer == "storm" else ask_prism(arguments.prism, *task)
        saved.write_text(json.dumps(dataclasses.asdict(answer)))
    return Answer(**json.loads(saved.read_text()))


def cost(answer: Answer | None) -> str:
    if answer is None or answer.failure not in (None, "time"):
        return "failed" if answer else ""
    return f"{'over ' if answer.failure else ''}{answer.seconds:.3g} s, {answer.mebibytes:,.0f} MiB"


def ratio(row: Row, ours: Answer, peer: Answer | None, name: str, target: int, notes: list[str]) -> str:
    if peer and peer.failure not in (None, "time"):
        notes.append(f"{row.name}: {name} failed: {peer.failure}")
    elif peer and not ours.failure:
        times = peer.seconds / ours.seconds
        notes += [f"MISSED {row.name}: {times:.2f} times {name}, not {target}"] if times < target else []
        return f"{'over ' if peer.failure else ''}{times:.{1 if times < 10 else 0}f}"
    return ""


def accuracy(row: Row, ours: Answer, storm: Answer | None, prism: Answer | None, notes: list[str]) -> list[str]:
    """The relative difference from the reference, the least error of the probabilities that explains it, and ours."""
    reference = row.exact or (storm.value if storm else None)
    if ours.value is None:
        return ["", "", ""]
    if prism and prism.value is not None and abs(prism.value / ours.value - 1) > PRISM_ACCURACY:
        notes.append(f"{row.name}: PRISM gives {prism.value}, and Kronmark {ours.value}")
    estimate = "" if ours.estimate is None else f"{ours.estimate:.0e}"
    if reference is None:
        return ["", "", estimate]
    difference = abs(ours.value / reference - 1)
    notes += [f"MISSED {row.name}: {ours.value} differs from {reference}"] if difference > ACCURACY else []
    if row.scale is None or ours.estimate is None:
        return [f"{difference:.0e}", "", estimate]
    error = abs(ours.value - reference) / row.scale
    if error > ours.estimate:
        notes.append(f"{'MISSED ' if row.exact else ''}{row.name}: the reference is further off than the estimate")
    return [f"{difference:.0e}", f"{error:.0e}", estimate]


def measure(row: Row, model: Path, arguments: argparse.Namespace, notes: list[str]) -> list[str]:
    storm, prism = (ask_peer(peer, row, model, arguments) for peer in ("storm", "prism"))
    if not arguments.runs:
        return [row.name, "", "", cost(storm), cost(prism)]
    runs = [ask_kronmark(arguments.kronmark, row, model, arguments.limit) for _ in range(arguments.runs)]
    ours = sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]
    notes += [f"MISSED {row.name}: {ours.failure}"] if ours.failure else []
    if ours.states and ours.mebibytes * 2**20 > 64 * ours.states + 50e6:
        notes.append(f"MISSED {row.name}: more memory than 64 bytes a state and 50 MB")
    ratios = [ratio(row, ours, *each, notes) for each in zip((storm, prism), ("Storm", "PRISM"), row.targets)]
    states = f"{ours.states:,}" if ours.states else ""
    return [row.name, states, *map(cost, (ours, storm, prism)), *ratios, *accuracy(row, ours, storm, prism, notes)]


def main() -> None:
    names = [row.name for rows in TABLES.values() for row in rows]
    parser = argparse.ArgumentParser(prog="benches/run networks", description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"of {', '.join(names)}; all by default")
    parser.add_argument(
        "--suite", type=Path, help="a folder with the models of the PRISM Benchmark Suite in or below it"
    )
    parser.add_argument("--prism", type=Path, help="the path of PRISM's bin/prism")
    parser.add_argument("--kronmark", type=Path, help="a command to time in place of a fresh build")
    parser.add_argument("--reuse-peers", action="store_true", help="keep the peers' figures from earlier runs")
    parser.add_argument("--runs", type=int, default=3, help="Kronmark's time is the middle of these (3); 0 skips it")
    parser.add_argument("--limit", type=float, default=240, help="the seconds that one run may take (default 240)")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(names):
        parser.error(f"there is no row {', '.join(sorted(unknown))}")

    FOLDER.mkdir(parents=True, exist_ok=True)
    arguments.kronmark = arguments.kronmark or build_kronmark()
    notes: list[str] = []
    for title, rows in TABLES.items():
        if chosen := [row for row in rows if row.name in (arguments.rows or names)]:
            print(f"\n| {title} | {' | '.join(COLUMNS)} |\n|---|{'--:|' * len(COLUMNS)}")
        for row in chosen:
            folder = ROOT / "models" if row.measure else arguments.suite
            if model := next(folder.rglob(row.file), None) if folder else None:
                print(f"| {' | '.join(measure(row, model, arguments, notes))} |", flush=True)
            else:
                notes.append(f"{row.name}: left out, since it needs {row.file} under --suite")
    print("", *notes, sep="\n")
    sys.exit(any(note.startswith("MISSED") for note in notes))


if __name__ == "__main__":
    main()
