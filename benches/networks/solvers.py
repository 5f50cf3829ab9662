"""The peers' ways to solve a chain. Each is given its matrices ready made, and returns its name and the work to time."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.linalg
from scipy import sparse, stats
from scipy.sparse.linalg import bicgstab, spsolve

from . import loops
from .shapes import Matrix

Work = Callable[[], Any]
Peer = tuple[str, Work]


def generator(rates: Matrix) -> Matrix:
    return sparse.csr_array(rates - sparse.diags_array(rates.sum(axis=1)))


def rows(matrix: Matrix) -> tuple[Any, Any, Any]:
    """Compressed rows, with indices that need no check for being negative."""
    matrix = sparse.csr_array(matrix)
    return matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32), matrix.data


def is_dense(matrix: Matrix) -> bool:
    return bool(matrix.shape[0] <= 300 or matrix.nnz > matrix.shape[0] ** 2 / 4)


def linear(system: Matrix, right: Any, is_wide: bool) -> Peer:
    """`is_wide` says that elimination would fill the matrix."""
    if is_dense(system):
        dense = system.toarray()
        return "`solve`", lambda: np.linalg.solve(dense, right)
    if is_wide:
        scale = 1 / system.diagonal()
        scaled = sparse.csr_array(sparse.diags_array(scale) @ system)
        return "`bicgstab`", lambda: bicgstab(scaled, right * scale, rtol=1e-10)[0]
    by_column = system.tocsc()
    return "`spsolve`", lambda: spsolve(by_column, right, permc_spec="MMD_AT_PLUS_A")


def stationary(rates: Matrix, is_wide: bool, share: float = 1.0) -> Peer:
    """`share` damps the sweeps, which go round for ever on queues in series."""
    if is_wide and not is_dense(rates):
        entering, exits = rows(rates.T), rates.sum(axis=1)
        return "Gauss-Seidel loop", lambda: loops.sweeps(*entering, exits, share)
    balance = generator(rates).T.tocsr()
    first = sparse.eye_array(1, rates.shape[0])
    name, solve = linear(sparse.vstack([first, balance[1:]], format="csr"), first.toarray()[0], False)
    return name, lambda: (shares := solve()) / shares.sum()


def reward_until(rates: Matrix, is_goal: Any, reward: Any, is_wide: bool) -> Peer:
    """From each state that is not a goal."""
    return linear(-generator(rates)[~is_goal][:, ~is_goal], reward[~is_goal], is_wide)


def steps(matrix: Matrix, weights: Any) -> Peer:
    entering, start = rows(matrix.T), np.eye(1, matrix.shape[0])[0]
    return "sparse loop", lambda: loops.mixture(*entering, start, weights)


def transient(rates: Matrix, time: float, is_accumulated: bool = False) -> Peer:
    """From state 0."""
    whole, fastest = generator(rates), rates.sum(axis=1).max()
    if rates.shape[0] <= 300 and fastest * time > 1e4 and not is_accumulated:
        scaled = whole.toarray() * time
        return "`expm`", lambda: scipy.linalg.expm(scaled)[0]
    counts = stats.poisson(fastest * time)
    jumps = np.arange(counts.isf(1e-14) + 1)
    weights = counts.sf(jumps) / fastest if is_accumulated else counts.pmf(jumps)
    return steps(sparse.eye_array(rates.shape[0]) + whole / fastest, weights)
