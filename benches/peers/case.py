"""A model and its data, as the Rust benchmark exports them."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .matrices import Floats


@dataclass(frozen=True)
class Case:
    start: Floats
    transitions: Floats
    # A row for each state: its signals' probabilities, or its mean and deviation.
    emissions: Floats
    signals: NDArray[Any]

    @staticmethod
    def load(path: Path) -> "Case":
        return Case(**{name: np.array(value) for name, value in json.loads(path.read_text()).items()})

    @property
    def is_normal(self) -> bool:
        return self.signals.dtype == np.float64

    def tenth(self) -> "Case":
        count, steps = self.signals.shape
        return replace(self, signals=self.signals[: count // 10] if count > 1 else self.signals[:, : steps // 10])

    def expected_states(self, table: Any) -> float:
        """The sum of each step's expected state, over the last sequence."""
        states = len(self.start)
        return float((np.asarray(table).reshape(-1, states)[-self.signals.shape[1] :] @ np.arange(states)).sum())

    def mean_target(self, counts: Any) -> float:
        """The mean of the first state's row of transitions."""
        return float(np.average(np.arange(len(self.start)), weights=np.asarray(counts)[0]))
