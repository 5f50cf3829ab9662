"""One row of the comparison."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars
from networks.processes import ROOT

MODELS = ROOT / "models"


@dataclass
class Job:
    name: str
    arguments: list[str | Path]
    #: Does the same work, and gives a number that sums up its answer or the file that it wrote.
    peer: Callable[[], float | Path]
    #: Sums up a file of results.
    digest: Callable[[Path], float]
    #: How far apart the two sums may be, relatively.
    tolerance: float = 1e-7


def column_sum(column: str, **options: Any) -> Callable[[Path], float]:
    return lambda path: float(np.sum(polars.read_csv(path, **options)[column].to_numpy()))
