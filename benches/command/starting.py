"""The command on tiny input, beside a Python that starts, imports only `math`, and has the model in its text."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from .job import MODELS, Job, column_sum

FORWARD = """
import math, sys
cola, tea = 1, 0
for word in open(sys.argv[1]).read().split():
    first, second = {"Cola": (0.6, 0.1), "Tea": (0.1, 0.7), "Fanta": (0.3, 0.2)}[word]
    cola, tea = cola * first * 0.7 + tea * second * 0.5, cola * first * 0.3 + tea * second * 0.5
print(math.log(cola + tea))
"""
QUEUE = """chain Queue {
    states 0..=10; start 0;
    rates { for n in states { n => { if n < 10 { n + 1: 0.8 } if n > 0 { n - 1: 1 } } } }
    measure length = state;
}"""
MEAN_LENGTH = "print(sum(n * 0.8**n for n in range(11)) / sum(0.8**n for n in range(11)))"


def python(*arguments: str | Path) -> float:
    return float(subprocess.check_output([sys.executable, "-I", "-S", "-c", *arguments]))


def jobs(folder: Path, _size: int) -> Iterator[Job]:
    data, queue = folder / "data", folder / "queue.km"
    data.write_text("Cola Tea Fanta Cola Tea " * 2)
    score: list[str | Path] = ["score", MODELS / "soda.km", data, "--csv"]
    yield Job("`score`, 10 steps", score, lambda: python(FORWARD, data), column_sum("log_likelihood"))
    queue.write_text(QUEUE)
    yield Job(
        "`solve`, 11 states",
        ["solve", queue, "--json"],
        lambda: python(MEAN_LENGTH),
        lambda path: float(json.loads(path.read_text())["measures"]["length"]),
    )
