"""The loops' work on the transition matrix: as a dense array, and as compressed rows that leave its zeros out."""

from dataclasses import dataclass
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
# Where each row begins, and the columns and values of the entries. Unsigned indices spare numba a test for wrapping.
Rows = tuple[NDArray[np.uint32], NDArray[np.uint32], Floats]
jit: Any = numba.njit(fastmath={"reassoc", "contract", "nsz", "arcp"}, error_model="numpy")
inline: Any = numba.njit(inline="always")


@dataclass(frozen=True)
class Layout:
    pack: Any
    multiply: Any
    advance_best: Any
    best_source: Any
    count_pairs: Any


@inline
def pack(matrix: Floats, absent: float) -> Floats:
    return matrix.copy()


@inline
def multiply(matrix: Floats, vector: Floats, product: Floats) -> None:
    for row in range(len(product)):
        total = 0.0
        for column in range(len(product)):
            total += matrix[row, column] * vector[column]
        product[row] = total


@inline
def advance_best(costs: Floats, arrivals: Floats, trellis: Floats, step: int, reach: Floats) -> None:
    for state in range(len(reach)):
        reach[state] = -np.inf
    for source in range(len(reach)):
        score = trellis[step, source]
        for state in range(len(reach)):
            reach[state] = max(reach[state], score + costs[source, state])


@inline
def best_source(arrivals: Floats, trellis: Floats, step: int, target: int) -> int:
    best, choice = -np.inf, 0
    for source in range(len(arrivals)):
        score = trellis[step, source] + arrivals[target, source]
        if score > best:
            best, choice = score, source
    return choice


@inline
def count_pairs(moves: Floats, source: int, share: float, weighed: Floats, pairs: Floats) -> None:
    for state in range(len(weighed)):
        pairs[source, state] += share * weighed[state]


@jit
def pack_rows(matrix: Floats, absent: float) -> Rows:
    rows, columns = np.nonzero(matrix != absent)
    values = matrix.flatten()[rows * len(matrix) + columns]
    return np.searchsorted(rows, np.arange(len(matrix) + 1)).astype(np.uint32), columns.astype(np.uint32), values


@inline
def multiply_rows(matrix: Rows, vector: Floats, product: Floats) -> None:
    begins, columns, values = matrix
    for row in range(len(product)):
        total = 0.0
        for entry in range(begins[row], begins[row + 1]):
            total += values[entry] * vector[columns[entry]]
        product[row] = total


@inline
def advance_best_rows(costs: Rows, arrivals: Rows, trellis: Floats, step: int, reach: Floats) -> None:
    begins, sources, values = arrivals
    for state in range(len(reach)):
        best = -np.inf
        for entry in range(begins[state], begins[state + 1]):
            best = max(best, trellis[step, sources[entry]] + values[entry])
        reach[state] = best


@inline
def best_source_rows(arrivals: Rows, trellis: Floats, step: int, target: int) -> int:
    (begins, sources, values), best, choice = arrivals, -np.inf, 0
    for entry in range(begins[target], begins[target + 1]):
        score = trellis[step, sources[entry]] + values[entry]
        if score > best:
            best, choice = score, sources[entry]
    return choice


@inline
def count_pairs_rows(moves: Rows, source: int, share: float, weighed: Floats, pairs: Floats) -> None:
    begins, targets, _ = moves
    for entry in range(begins[source], begins[source + 1]):
        pairs[source, targets[entry]] += share * weighed[targets[entry]]


DENSE = Layout(pack, multiply, advance_best, best_source, count_pairs)
COMPRESSED = Layout(pack_rows, multiply_rows, advance_best_rows, best_source_rows, count_pairs_rows)
