"""Textbook scaled recursions, compiled by numba for this processor: what a careful user would write by hand.

`moves` has a row for each state left, `emits` a row for each signal, and `signals` a row for each sequence.
"""

from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
jit: Any = numba.njit(fastmath={"reassoc", "contract", "nsz", "arcp"}, error_model="numpy")
inline: Any = numba.njit(inline="always")


@inline
def multiply(matrix: Floats, vector: Floats, product: Floats) -> None:
    for row in range(len(product)):
        total = 0.0
        for column in range(len(product)):
            total += matrix[row, column] * vector[column]
        product[row] = total


@inline
def observe(prior: Floats, emits: Floats, signal: int, belief: Floats) -> float:
    """Sets `belief` to the prior updated by a signal, and returns the signal's probability."""
    evidence = 0.0
    for state in range(len(prior)):
        prior[state] *= emits[signal, state]
        evidence += prior[state]
    for state in range(len(prior)):
        belief[state] = prior[state] / evidence
    return evidence


@jit
def forward(start: Floats, moves: Floats, emits: Floats, signals: Integers) -> float:
    arrivals, prior, belief, total = moves.T.copy(), start.copy(), start.copy(), 0.0
    for sequence in signals:
        prior[:] = start
        for signal in sequence:
            total += np.log(observe(prior, emits, signal, belief))
            multiply(arrivals, belief, prior)
    return total


@jit
def viterbi(start: Floats, moves: Floats, emits: Floats, signals: Integers, trellis: Floats, paths: Integers) -> float:
    first, costs, fits, total = np.log(start), np.log(moves), np.log(emits), 0.0
    arrivals, reach, states = costs.T.copy(), first.copy(), len(start)
    for sequence, path in zip(signals, paths):
        reach[:] = first
        for step, signal in enumerate(sequence):
            for state in range(states):
                trellis[step, state] = reach[state] + fits[signal, state]
                reach[state] = -np.inf
            for source in range(states):
                score = trellis[step, source]
                for state in range(states):
                    reach[state] = max(reach[state], score + costs[source, state])
        path[-1] = trellis[-1].argmax()
        total += trellis[-1, path[-1]]
        for step in range(len(sequence) - 1, 0, -1):
            target, best, choice = path[step], -np.inf, 0
            for source in range(states):
                score = trellis[step - 1, source] + arrivals[target, source]
                if score > best:
                    best, choice = score, source
            path[step - 1] = choice
    return total


@jit
def posteriors(start: Floats, moves: Floats, emits: Floats, signals: Integers, table: Floats) -> None:
    """Leaves the last sequence's posteriors in `table`."""
    arrivals, prior, belief, evidence = moves.T.copy(), start.copy(), start.copy(), np.empty(len(table))
    future, weighed = start.copy(), start.copy()
    for sequence in signals:
        prior[:] = start
        for step, signal in enumerate(sequence):
            evidence[step] = observe(prior, emits, signal, belief)
            for state in range(len(start)):
                table[step, state] = belief[state]
            multiply(arrivals, belief, prior)
        future[:] = 1.0
        for step in range(len(sequence) - 1, -1, -1):
            for state in range(len(start)):
                table[step, state] *= future[state]
                weighed[state] = future[state] * emits[sequence[step], state] / evidence[step]
            multiply(moves, weighed, future)
