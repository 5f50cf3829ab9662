"""Times the command on large data, results and models, beside the fastest way to do each job in Python."""

import argparse
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from command import models, reading, writing
from command.job import Job
from networks.processes import build_kronmark


def run_ours(command: list[str | Path], output: Path) -> float:
    output.unlink(missing_ok=True)
    with output.open("wb") as file:
        began = time.perf_counter()
        subprocess.run(command, stdout=file, check=True)
        return time.perf_counter() - began


def compare(job: Job, kronmark: Path, folder: Path) -> str:
    output, times = folder / "ours", list[float]()
    ours = min(run_ours([kronmark, *job.arguments], output) for _ in range(2))
    while len(times) < 2 and sum(times) < 5:
        (folder / "peer").unlink(missing_ok=True)
        began = time.perf_counter()
        answer = job.peer()
        times.append(time.perf_counter() - began)
    found, wanted = job.digest(output), job.digest(answer) if isinstance(answer, Path) else answer
    if abs(found / wanted - 1) > job.tolerance:
        raise SystemExit(f"{job.name}: {found}, where the peer gives {wanted}")
    return f"| {job.name} | {ours:.2f} s | {min(times):.2f} s | {min(times) / ours:.1f} |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="benches/run data", description=__doc__)
    parser.add_argument("--only", choices=["reading", "writing", "models"], help="one of the three tables")
    parser.add_argument("--megabytes", type=int, default=1000, help="the size of a data file, which scales the rest")
    parser.add_argument("--kronmark", type=Path, help="the command, if it is not to be built")
    arguments = parser.parse_args()
    kronmark = arguments.kronmark or build_kronmark()
    tables: dict[str, Callable[[Path, int], Iterator[Job]]] = {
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
