"""Textbook scaled recursions, compiled by numba for this processor: what a careful user would write by hand.

`moves` has a row for each state left, and `data` a row for each sequence. For signals, `emits` has a row for each signal;
for normal emissions, its rows are the means, the reciprocals of the deviations, and the logarithms of the densities' peaks.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .matrices import COMPRESSED, DENSE, Floats, Layout, inline, jit

Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Loops:
    forward: Any
    viterbi: Any
    smooth: Any


@inline
def look_up(table: Floats, signal: int, state: int) -> float:
    return float(table[signal, state])


@inline
def count_signal(sums: Floats, signal: int, state: int, share: float) -> None:
    sums[signal, state] += share


@inline
def normal_log(emits: Floats, value: float, state: int) -> float:
    distance = (value - emits[0, state]) * emits[1, state]
    return float(emits[2, state] - 0.5 * distance * distance)


@inline
def normal(emits: Floats, value: float, state: int) -> float:
    return float(np.exp(normal_log(emits, value, state)))


@inline
def count_value(sums: Floats, value: float, state: int, share: float) -> None:
    sums[0, state] += share
    sums[1, state] += share * value
    sums[2, state] += share * value * value


def compile_loops(layout: Layout, likelihood: Any, log_likelihood: Any, count: Any, is_table: bool) -> Loops:
    pack, multiply, advance_best = layout.pack, layout.multiply, layout.advance_best
    best_source, count_pairs = layout.best_source, layout.count_pairs

    @inline
    def observe(prior: Floats, emits: Floats, seen: Any, belief: Floats) -> float:
        """Sets `belief` to the prior updated by an observation, and returns that observation's probability."""
        evidence = 0.0
        for state in range(len(prior)):
            prior[state] *= likelihood(emits, seen, state)
            evidence += prior[state]
        for state in range(len(prior)):
            belief[state] = prior[state] / evidence
        return evidence

    @jit
    def forward(start: Floats, moves: Floats, emits: Floats, data: Any) -> float:
        arrivals, prior, belief, total = pack(moves.T, 0.0), start.copy(), start.copy(), 0.0
        for sequence in data:
            prior[:] = start
            for seen in sequence:
                total += np.log(observe(prior, emits, seen, belief))
                multiply(arrivals, belief, prior)
        return total

    @jit
    def viterbi(start: Floats, moves: Floats, emits: Floats, data: Any, trellis: Floats, paths: Integers) -> float:
        first, costs, fits, total = np.log(start), np.log(moves), np.log(emits) if is_table else emits, 0.0
        departures, arrivals, reach = pack(costs, -np.inf), pack(costs.T, -np.inf), first.copy()
        for sequence, path in zip(data, paths):
            reach[:] = first
            for step, seen in enumerate(sequence):
                for state in range(len(reach)):
                    trellis[step, state] = reach[state] + log_likelihood(fits, seen, state)
                advance_best(departures, arrivals, trellis, step, reach)
            path[-1] = trellis[-1].argmax()
            total += trellis[-1, path[-1]]
            for step in range(len(sequence) - 1, 0, -1):
                path[step - 1] = best_source(arrivals, trellis, step - 1, path[step])
        return total

    @jit
    def smooth(
        start: Floats, moves: Floats, emits: Floats, data: Any, table: Floats, pairs: Floats, sums: Floats, trains: bool
    ) -> None:
        """Leaves the last sequence's posteriors in `table`; if it `trains`, adds up transitions and emissions too."""
        arrivals, prior, belief, evidence = pack(moves.T, 0.0), start.copy(), start.copy(), np.empty(len(table))
        departures, future, weighed, states = pack(moves, 0.0), start.copy(), start.copy(), len(start)
        for sequence in data:
            prior[:] = start
            for step, seen in enumerate(sequence):
                evidence[step] = observe(prior, emits, seen, belief)
                for state in range(states):
                    table[step, state] = belief[state]
                multiply(arrivals, belief, prior)
            future[:] = 1.0
            for step in range(len(sequence) - 1, -1, -1):
                for state in range(states):
                    table[step, state] *= future[state]
                    weighed[state] = future[state] * likelihood(emits, sequence[step], state) / evidence[step]
                multiply(departures, weighed, future)
                for state in range(states if trains else 0):
                    count(sums, sequence[step], state, table[step, state])
                for source in range(states if trains and step > 0 else 0):
                    count_pairs(departures, source, table[step - 1, source], weighed, pairs)
        pairs *= moves

    return Loops(forward, viterbi, smooth)


SIGNALS = compile_loops(DENSE, look_up, look_up, count_signal, True)
SPARSE = compile_loops(COMPRESSED, look_up, look_up, count_signal, True)
NORMAL = compile_loops(DENSE, normal, normal_log, count_value, False)
