"""Times the command's start, and large data, results and models, beside the fastest way to do each job in Python."""

import argparse
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from command import models, reading, starting, writing
from command.job import Job
from networks.processes import build_kronmark


def run_ours(command: list[str | Path], output: Path) -> float:
    output.unlink(missing_ok=True)
    with output.open("wb") as file:
        began = time.perf_counter()
        subprocess.run(command, stdout=file, check=True)
        return time.perf_counter() - began


def wants_more(times: list[float]) -> bool:
    """Quick jobs run many times, and slow ones once."""
    return sum(times) < (5 if len(times) < 2 else 0.3)


def spell(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.1 else f"{seconds * 1000:.1f} ms"


def compare(job: Job, kronmark: Path, folder: Path) -> str:
    output, ours, times = folder / "ours", list[float](), list[float]()
    while wants_more(ours):
        ours.append(run_ours([kronmark, *job.arguments], output))
    while wants_more(times):
        (folder / "peer").unlink(missing_ok=True)
        began = time.perf_counter()
        answer = job.peer()
        times.append(time.perf_counter() - began)
    found, wanted = job.digest(output), job.digest(answer) if isinstance(answer, Path) else answer
    if abs(found / wanted - 1) > job.tolerance:
        raise SystemExit(f"{job.name}: {found}, where the peer gives {wanted}")
    return f"| {job.name} | {spell(min(ours))} | {spell(min(times))} | {min(times) / min(ours):.1f} |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="benches/run data", description=__doc__)
    parser.add_argument("--only", choices=["starting", "reading", "writing", "models"], help="one of the tables")
    parser.add_argument("--megabytes", type=int, default=1000, help="the size of a data file, which scales the rest")
    parser.add_argument("--kronmark", type=Path, help="the command, if it is not to be built")
    arguments = parser.parse_args()
    kronmark = arguments.kronmark or build_kronmark()
    tables: dict[str, Callable[[Path, int], Iterator[Job]]] = {
        "starting": starting.jobs,
        "reading": reading.jobs,
        "writing": writing.jobs,
        "models": partial(models.jobs, kronmark=kronmark),
    }
    for name in [arguments.only] if arguments.only else tables:
        with tempfile.TemporaryDirectory() as scratch:
            # The peer's imports and compilation are not timed.
            for job in tables[name](Path(scratch), 2_000_000):
                job.peer()
            print(f"\n| {name.capitalize()} | Kronmark | Peer | Times faster |\n|---|--:|--:|--:|")
            for job in tables[name](Path(scratch), arguments.megabytes * 10**6):
                print(compare(job, kronmark, Path(scratch)), flush=True)


if __name__ == "__main__":
    main()
