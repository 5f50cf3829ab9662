"""Times tensor products and chain solves beside NumPy and SciPy, on one thread, and checks that they agree."""

import os
import subprocess
import timeit
from collections.abc import Callable, Iterable
from functools import reduce
from pathlib import Path
from typing import Any

os.environ["OPENBLAS_NUM_THREADS"] = "1"
# A forced kernel would slow down the peers' linear algebra.
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)

import numpy as np
import scipy.linalg
import scipy.sparse as sparse
from scipy.sparse.linalg import expm_multiply, spsolve

# A dense or a sparse array.
Matrix = Any
Work = Callable[[], Any]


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


def walk(size: int) -> Matrix:
    return sparse.diags_array([1.001, 1.0], offsets=[-1, 1], shape=(size, size), format="csr")


def product(matrix: Matrix) -> Work:
    by_column, x = matrix.T.tocsr(), weight(np.arange(matrix.shape[0]), 0)
    return lambda: by_column @ x


def transposed_generator(rates: Matrix) -> Matrix:
    return (sparse.csr_array(rates) - sparse.diags_array(rates.sum(axis=1))).T.tocsc()


def dense_stationary(rates: Matrix) -> Work:
    system = transposed_generator(rates).toarray()
    system[0], first = 1, np.eye(1, len(system))[0]
    return lambda: np.linalg.solve(system, first)


def sparse_stationary(rates: Matrix) -> Work:
    generator = transposed_generator(rates)
    system, entering = generator[1:, 1:], -generator[1:, [0]].toarray()

    def solve() -> Any:
        shares = np.append(1, spsolve(system, entering, permc_spec="MMD_AT_PLUS_A"))
        return shares / shares.sum()

    return solve


def transient(rates: Matrix, time: float) -> Work:
    scaled, start = transposed_generator(rates) * time, np.eye(1, rates.shape[0])[0]
    if len(start) > 1000:
        return lambda: expm_multiply(scaled, start)
    dense = scaled.toarray()
    return lambda: scipy.linalg.expm(dense) @ start


STEP = np.outer([1.5, 0, 0], [0, 1, 0])
PEERS: dict[str, Callable[..., Work]] = {
    "sum of 20, 2 x 2": lambda: product(kron_sum([banded(2, 1)] * 20)),
    "sum of 6, tridiagonal 10 x 10": lambda: product(kron_sum([banded(10, 1)] * 6)),
    "product of 3, tridiagonal 100 x 100": lambda: product(kron([banded(100, 1)] * 3)),
    "product of 4, dense 8 x 8": lambda: product(kron([banded(8, 8)] * 4)),
    "functional sum of 20 in a ring": lambda: product(ring(2, 20, np.diag([1.0, 2.0]), banded(2, 1))),
    "13 events of two neighbours": lambda: product(ring(3, 13, STEP, STEP)),
    **{f"stationary, dense {n}": lambda n=n: dense_stationary(banded(n, n)) for n in (10, 100, 1000, 3000)},
    "stationary, line of 100,000": lambda: sparse_stationary(walk(100_000)),
    "stationary, grid of 316 x 316": lambda: sparse_stationary(kron_sum([walk(316)] * 2)),
    "time 10,000, line of 300": lambda: transient(walk(300), 1e4),
    "time 100, grid of 316 x 316": lambda: transient(kron_sum([walk(316)] * 2), 100),
}


def main() -> None:
    command = ["cargo", "bench", "--quiet", "--bench", "algebra"]
    ours = subprocess.run(command, cwd=Path(__file__).parent, check=True, stdout=subprocess.PIPE, text=True).stdout
    print("| Case | Kronmark, ms | Peer, ms | Ratio |\n|---|---|---|---|")
    for name, nanoseconds, check in (line.split("\t") for line in ours.splitlines()):
        work = PEERS[name]()
        result = work()
        np.testing.assert_allclose(float(check), result @ weight(np.arange(len(result)), 1), rtol=1e-8, err_msg=name)
        runs = int(np.clip(0.3 / timeit.timeit(work, number=1), 2, 1000))
        mine, peer = float(nanoseconds) / 1e6, min(timeit.repeat(work, number=1, repeat=runs)) * 1e3
        print(f"| {name} | {mine:.3g} | {peer:.3g} | {peer / mine:.1f} |", flush=True)


if __name__ == "__main__":
    main()
