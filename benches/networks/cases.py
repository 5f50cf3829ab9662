"""The peer of each case of benches/algebra, by the case's name."""

import re
from typing import Any

import numpy as np
import scipy.linalg
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from . import loops, shapes, solvers
from .shapes import banded, kron, kron_sum, ring, weight
from .solvers import Peer


def check(result: Any) -> float:
    """A number itself, and for an array the sum that benches/algebra takes."""
    values = np.ravel(result)
    return float(values @ weight(np.arange(len(values)), 1) if np.ndim(result) else result)


def then(peer: Peer, finish: Any) -> Peer:
    return peer[0], lambda: finish(peer[1]())


def tensor(case: str, numbers: list[int]) -> Peer:
    if case.startswith("kron"):
        factor = banded(numbers[0], numbers[0])
        return "`kron`", lambda: np.kron(factor, factor)
    if case.startswith("chain"):
        states, signals = numbers
        a, b = (np.fromfunction(weight, (states, size)) for size in numbers)
        a, b = a / a.sum(axis=1, keepdims=True), b / b.sum(axis=1, keepdims=True)
        pairs = (a[:, :, None] * b[:, None, :]).reshape(states, -1).repeat(signals, axis=0)
        total = (pairs * np.fromfunction(weight, pairs.shape)).sum()
        return then(("`csr_array` of the dense matrix", lambda: sparse.csr_array(pairs)), lambda _: total)
    if "ring" in case:
        matrix = ring(2, numbers[0], np.diag([1.0, 2.0]), banded(2, 1))
    elif "events" in case:
        matrix = ring(3, numbers[0], *[np.outer([1.5, 0, 0], [0, 1, 0])] * 2)
    else:
        factor = banded(numbers[1], numbers[1] if "dense" in case else 1)
        matrix = (kron_sum if case.startswith("sum") else kron)([factor] * numbers[0])
    by_column, x = matrix.T.tocsr(), weight(np.arange(matrix.shape[0]), 0)
    return "CSR product", lambda: by_column @ x


def chain(question: str, shape: str, size: int) -> Peer:
    rates, is_wide = shapes.chain(shape, size), shape == "random"
    states, jumps = np.arange(rates.shape[0]), sparse.csr_array(sparse.diags_array(1 / rates.sum(axis=1)) @ rates)
    starts, targets, chances = solvers.rows(jumps)
    match question.split():
        case ["stationary"]:
            return solvers.stationary(rates, is_wide)
        case ["passage" | "reward" as kind, _]:
            reward = weight(states, 2) if kind == "reward" else np.ones(len(states))
            return then(solvers.reward_until(rates, states == 0, reward, is_wide), lambda it: np.append(0, it))
        case ["absorption"]:
            ends, into_first = states % states[-1] == 0, rates[:, [0]].toarray().ravel()
            return then(solvers.reward_until(rates, ends, into_first, is_wide), lambda it: it[4])
        case ["time" | "occupancy" as kind, time]:
            return solvers.transient(rates, float(time), kind == "occupancy")
        case ["matrix", _, time]:
            scaled = solvers.generator(rates).toarray() * float(time)
            return "`expm`", lambda: scipy.linalg.expm(scaled)
        case [count, "steps"]:
            return solvers.steps(jumps, np.eye(1, int(count) + 1, int(count))[0])
        case ["classes"]:
            return "`connected_components`", lambda: connected_components(jumps, connection="strong")[0]
        case ["period"]:
            return "search loop, of one class", lambda: loops.period(starts, targets)
    thresholds = chances.cumsum()
    return "bisection loop", lambda: loops.draws(starts, targets, thresholds, 1_000_000)


def simulation(model: str, first: int, second: int) -> Peer:
    if "clients" in model:
        return "loop for this model", lambda: np.mean([loops.simulate_sharing(first, second, 300.0) for _ in range(8)])
    end = {2: 1e5, 8: 4e4, 80: 1e4}[first]
    return "loop for this model", lambda: np.mean([loops.simulate_queues(first, second - 1, end) for _ in range(8)])


def network(question: str, model: str, count: int, size: int) -> Peer:
    lengths, is_wide = np.indices([size] * count).reshape(count, -1), count > 2
    waiting, is_full = lengths.sum(axis=0).astype(float), lengths[0] == size - 1
    if "apart" in model:
        rates = kron_sum(shapes.walk(size, 1.001 + queue) for queue in range(count))
    else:
        rates = shapes.queues(count, size, 1.0 if question == "mean time" else 0.9)
    match question.split():
        case ["long", _]:
            peer = solvers.stationary(rates, is_wide, 1.0 if "apart" in model else 0.95)
        case ["two", *_]:
            first, second = (solvers.stationary(it, is_wide, 0.95) for it in (shapes.queues(count, size, 0.8), rates))
            peer = then(first, lambda _: second[1]())
        case ["mean", _]:
            return then(solvers.reward_until(rates, is_full, np.ones(len(waiting)), is_wide), lambda it: it[0])
        case ["reach", _, time]:
            stopped = sparse.diags_array(1.0 - is_full) @ rates
            return then(solvers.transient(stopped, float(time)), lambda it: it @ is_full)
        case words:
            peer = solvers.transient(rates, float(words[-1]), words[0] == "accumulated")
    return then(peer, lambda it: it @ waiting)


def peer(name: str) -> Peer:
    group, case = name.split(": ")
    if group == "tensor":
        return tensor(case, [int(number) for number in re.findall(r"\d+", case)])
    question, model = case.split(", ", 1)
    numbers = [int(number) for number in re.findall(r"\d+", model)]
    if group == "chain":
        return chain(question, model.split()[0], numbers[0])
    return simulation(model, *numbers) if question == "simulation" else network(question, model, *numbers)
