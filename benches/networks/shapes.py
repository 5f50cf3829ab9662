"""The matrices of benches/algebra, written out in full."""

from collections.abc import Iterable
from functools import reduce
from typing import Any

import numpy as np
from scipy import sparse

# A dense or a sparse array.
Matrix = Any


def weight(row: Any, column: Any) -> Any:
    return 0.5 + (row * 31 + column * 17 + row * column) % 101 / 101


def banded(size: int, reach: int) -> Matrix:
    return np.fromfunction(lambda i, j: weight(i, j) * (abs(i - j) <= reach), (size, size))


def kron(factors: Iterable[Matrix]) -> Matrix:
    return reduce(lambda a, b: sparse.kron(a, b, format="csr"), map(sparse.csr_array, factors))


def kron_sum(factors: Iterable[Matrix]) -> Matrix:
    return reduce(lambda a, b: sparse.kronsum(b, a, format="csr"), map(sparse.csr_array, factors))


def ring(size: int, count: int, first: Matrix, second: Matrix) -> Matrix:
    """The sum of the products that have `first` and `second` at two neighbouring places."""
    places = ({at: first, (at + 1) % count: second} for at in range(count))
    return sum(kron(active.get(i, np.eye(size)) for i in range(count)) for active in places)


def walk(size: int, down: float = 1.001) -> Matrix:
    return sparse.diags_array([down, 1.0], offsets=[-1, 1], shape=(size, size), format="csr")


def chain(shape: str, size: int) -> Matrix:
    """The rates between different states."""
    if shape in ("line", "grid"):
        return kron_sum([walk(size)] * (1 if shape == "line" else 2))
    if shape == "dense":
        rates = sparse.csr_array(banded(size, size))
    else:
        states = np.arange(size)
        leaps = [
            ((states * (2 * by * by + 1) + states // (by + 2) + by) % size, weight(states, by)) for by in range(1, 5)
        ]
        rates = sum(
            sparse.csr_array((rate, (states, to)), shape=(size, size))
            for to, rate in [*leaps, ((states + 1) % size, np.ones(size))]
        )
    return rates - sparse.diags_array(rates.diagonal())


def queues(count: int, states: int, arrival: float) -> Matrix:
    """The rates of queues in series."""
    up, same = sparse.eye_array(states, k=1), sparse.eye_array(states)
    return sum(
        (1 + event / 20 if event else arrival) * kron({event - 1: up.T, event: up}.get(i, same) for i in range(count))
        for event in range(count + 1)
    )
