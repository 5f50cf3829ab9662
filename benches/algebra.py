"""Times tensor algebra, chains and networks beside NumPy, SciPy and Numba, on one thread, and checks that they agree."""

import argparse
import math
import os
import subprocess
import timeit
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["RAYON_NUM_THREADS"] = "1"
# A forced kernel would slow down the peers' linear algebra.
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)

from networks import cases
from networks.solvers import Work


def ours(program: list[str], *arguments: str) -> dict[str, tuple[float, float]]:
    """By case, the seconds and the number to check."""
    run = subprocess.run(
        [*program, *arguments], cwd=Path(__file__).parent, check=True, stdout=subprocess.PIPE, text=True
    )
    lines = (line.split("\t") for line in run.stdout.splitlines())
    return {name: (float(nanoseconds) / 1e9, float(check)) for name, nanoseconds, check in lines}


def seconds(work: Work) -> float:
    once = timeit.timeit(work, number=1)
    return min([once, *timeit.repeat(work, number=1, repeat=min(int(0.2 / once), 2000))])


def spell(time: float) -> str:
    unit, scale = ("µs", 1e6) if time < 1e-3 else ("ms", 1e3) if time < 1 else ("s", 1)
    return f"{float(f'{time * scale:.3g}'):g} {unit}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the cases whose names have one of these")
    parser.add_argument("--program", help="the built benchmark, in place of `cargo bench`")
    parser.add_argument("--avx2", action="store_true", help="keep Kronmark from using AVX-512")
    arguments = parser.parse_args()
    program = [arguments.program] if arguments.program else ["cargo", "bench", "--quiet", "--bench", "algebra", "--"]
    print("| Case | Kronmark | Peer | Ratio | Peer's method |\n|---|--:|--:|--:|---|")
    for name, (mine, check) in ours(program, *arguments.words, *["--avx2"] * arguments.avx2).items():
        method, work = cases.peer(name)
        found = cases.check(work())
        tolerance = 0.05 if "simulation" in name else 1e-6
        if not math.isnan(check) and not math.isclose(check, found, rel_tol=tolerance):
            raise SystemExit(f"{name}: Kronmark has {check}, and the peer {found}")
        peer = seconds(work)
        cells = [name.split(": ")[1], spell(mine), spell(peer), f"{peer / mine:.1f}", method]
        print("| " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main()
