"""Compiled loops, as someone who needed speed from Python would write them."""

import math
from typing import Any

import numpy as np
from numba import njit

Array = Any


@njit(cache=True, fastmath=True)
def mixture(starts: Array, sources: Array, values: Array, vector: Array, weights: Array) -> Array:
    """The weighted sum of the vector after each number of steps."""
    vector, spare, total = vector.copy(), np.empty_like(vector), weights[0] * vector
    for weight in weights[1:]:
        for state in range(len(vector)):
            mass = 0.0
            for at in range(starts[state], starts[state + 1]):
                mass += values[at] * vector[sources[at]]
            spare[state] = mass
        vector, spare = spare, vector
        if weight > 0:
            for state in range(len(vector)):
                total[state] += weight * vector[state]
    return total


@njit(cache=True, fastmath=True)
def sweeps(starts: Array, sources: Array, values: Array, exits: Array, share: float) -> Array:
    """The stationary distribution by Gauss-Seidel, until a sweep changes it by less than 1e-11."""
    vector = np.ones(len(exits))
    while True:
        change = total = 0.0
        for state in range(len(vector)):
            mass = 0.0
            for at in range(starts[state], starts[state + 1]):
                mass += values[at] * vector[sources[at]]
            mass = share * mass / exits[state] + (1 - share) * vector[state]
            change, total, vector[state] = change + abs(mass - vector[state]), total + mass, mass
        if change < 1e-11 * total:
            return vector / total


@njit(cache=True)
def period(starts: Array, targets: Array) -> int:
    """Of an irreducible chain."""
    depths, queue, end, found = np.full(len(starts) - 1, -1), np.zeros(len(starts), np.int64), 1, 0
    depths[0] = 0
    for state in queue[:-1]:
        for target in targets[starts[state] : starts[state + 1]]:
            if depths[target] < 0:
                depths[target], queue[end], end = depths[state] + 1, target, end + 1
            elif found != 1:
                found = math.gcd(found, depths[state] + 1 - depths[target])
    return found


@njit(cache=True)
def draws(starts: Array, targets: Array, thresholds: Array, count: int) -> int:
    """The sum of a path's states. A row's thresholds run from its index to the next."""
    state = total = 0
    for _ in range(count):
        first, last = starts[state], starts[state + 1] - 1
        state = targets[first + np.searchsorted(thresholds[first:last], state + np.random.random())]
        total += state
    return total


@njit(cache=True, fastmath=True)
def simulate_queues(count: int, room: int, end: float) -> float:
    """The mean number that wait in queues in series, by Gillespie's method with only the changed rates redone."""
    lengths, rates, full = np.zeros(count, np.int64), np.zeros(count + 1), 1 + np.arange(count + 1) / 20
    rates[0] = full[0] = total = 0.9
    now = area = waiting = 0.0
    while now < end:
        stay = np.random.exponential(1.0) / total
        now, area, point, event = now + stay, area + stay * waiting, np.random.random() * total, 0
        while event < count and point >= rates[event]:
            point, event = point - rates[event], event + 1
        if rates[event] == 0:
            continue
        if event > 0:
            lengths[event - 1], waiting = lengths[event - 1] - 1, waiting - 1
        if event < count:
            lengths[event], waiting = lengths[event] + 1, waiting + 1
        for near in range(max(event - 1, 0), min(event + 1, count) + 1):
            rate = full[near] * ((near == 0 or lengths[near - 1] > 0) and (near == count or lengths[near] < room))
            total, rates[near] = total + rate - rates[near], rate
    return area / now


@njit(cache=True, fastmath=True)
def simulate_sharing(clients: int, resources: int, end: float) -> float:
    """The mean number of busy clients, by Gillespie's method."""
    using, sums, busy, now, area = np.zeros(clients, np.bool_), np.zeros(clients), 0, 0.0, 0.0
    while now < end:
        total = 0.0
        for client in range(clients):
            total += 2 + client / 4 if using[client] else (1 + client / 2) * (busy < resources)
            sums[client] = total
        stay, client = np.random.exponential(1.0) / total, int(np.searchsorted(sums, np.random.random() * total))
        now, area, using[client] = now + stay, area + stay * busy, not using[client]
        busy += 1 if using[client] else -1
    return area / now
