"""Times the `kronmark` command on several ranks of this machine, with one thread each, and counts what they send."""

import argparse
import json
import os
import shlex
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from networks.processes import ROOT, Run, timed

LOCAL = shlex.split("--oversubscribe --bind-to none --mca btl self,vader --mca oob_tcp_if_include lo")
#: Has Open MPI write each rank's traffic to a file.
MONITOR = shlex.split(
    "--mca pml_monitoring_enable 2 --mca pml_monitoring_enable_output 3 --mca pml_monitoring_filename"
)
DENSE = """hmm Dense {
    states 0..16; signals { A, C, G, T } start uniform;
    transitions { for i in 0..16 { i => normalize [for j in 0..16 { 1 + (3 * i + 7 * j) % 11 }] } }
    emissions { for i in 0..16 { i => normalize [for k in 0..4 { 1 + (i + 5 * k) % 7 }] } }
}"""


def run(command: list[str]) -> Run:
    done = timed(command, 3600)
    if done.failure:
        raise SystemExit(f"{' '.join(command)}: {done.failure}")
    return done


def sent(log: Path) -> int:
    """The bytes that one rank sent to others."""
    return sum(int(line.split()[3]) for line in log.read_text().splitlines() if line.startswith("E\t"))


def compare(name: str, command: list[str], counts: list[int], folder: Path) -> None:
    alone = run(command)
    with ThreadPoolExecutor() as pool:
        pair = max(done.seconds for done in pool.map(run, [command, command]))
    print(f"\n{name}. Two independent processes do {2 * alone.seconds / pair:.2f} times the work of one.\n")
    print("| Ranks | Time | Times faster | Largest rank | Of one process | Iterations | Most sent by a rank |")
    print("|--:|--:|--:|--:|--:|--:|--:|")
    for ranks in [1, *counts]:
        logs = Path(tempfile.mkdtemp(dir=folder))
        launch = ["mpirun", *LOCAL, *MONITOR, str(logs / "rank"), "-np", str(ranks)]
        done = alone if ranks == 1 else run([*launch, *command, "--mpi"])
        traffic = max(map(sent, logs.iterdir()), default=0)
        speed = f"{done.seconds:.1f} s | {alone.seconds / done.seconds:.2f}"
        memory = f"{done.mebibytes:,.0f} MiB | {done.mebibytes / alone.mebibytes:.0%}"
        iterations = json.loads(done.output)["iterations"]
        print(f"| {ranks} | {speed} | {memory} | {iterations} | {traffic / 1e6:,.2f} MB |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=["solve", "train"], help="solve, train or both")
    parser.add_argument("--ranks", type=int, nargs="+", default=[2, 4])
    parser.add_argument("--clients", type=int, default=26, help="of the sharing model")
    parser.add_argument("--kronmark", type=Path, help="the command, if it is not to be built")
    arguments = parser.parse_args()
    if not arguments.kronmark:
        build = "cargo build --quiet --release --package kronmark-cli --features mpi"
        subprocess.run(build.split(), check=True, cwd=ROOT)
    kronmark = str(arguments.kronmark or ROOT / "target" / "release" / "kronmark")
    os.environ.update(RAYON_NUM_THREADS="1", OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if "solve" in arguments.jobs:
            sizes = ["--set", f"N={arguments.clients}", "--set", f"P={arguments.clients // 2}"]
            command = [kronmark, "solve", str(ROOT / "models" / "sharing.km"), *sizes, "--json"]
            compare(f"The sharing model, {arguments.clients} clients", command, arguments.ranks, folder)
        if "train" in arguments.jobs:
            model, data = folder / "dense.km", folder / "data.txt"
            model.write_text(DENSE)
            with data.open("w") as file:
                sample = [kronmark, "sample", str(model), "--steps", "1000", "--count", "40000"]
                subprocess.run(sample, stdout=file, check=True)
            updates = ["--iterations", "20", "--tolerance", "0", "--json"]
            command = [kronmark, "train", str(model), str(data), "-o", str(folder / "out.km"), *updates]
            compare("Baum-Welch, 16 states, 40,000 sequences of 1,000", command, arguments.ranks, folder)


if __name__ == "__main__":
    main()
