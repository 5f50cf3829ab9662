"""`check` on large models, beside loading the same numbers into arrays and testing their sums."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse
from scipy.sparse.csgraph import connected_components

from .job import Job


def states_of(path: Path) -> float:
    return float(json.loads(path.read_text())["states"])


def load_matrix(path: Path) -> float:
    matrix = scipy.io.mmread(path).tocsr()
    assert np.allclose(matrix.sum(1), 0) and connected_components(matrix, connection="strong")[0] == 1
    return float(matrix.shape[0])


def load_tables(path: Path) -> float:
    saved = json.loads(path.read_text())
    if "hmm" in saved:
        tables = [
            np.array([row["entries"] for row in saved["hmm"][key]])[..., 1] for key in ("transitions", "emissions")
        ]
    else:
        tables = [np.array(saved[key]) for key in ("transmat_", "emissionprob_")]
    assert all(np.allclose(table.sum(1), 1, atol=1e-3) for table in tables)
    return len(tables[0])


def jobs(folder: Path, size: int, kronmark: Path) -> Iterator[Job]:
    random, states = np.random.default_rng(1), size // 20_000

    def job(name: str, file: str, peer: Any, peer_file: str) -> Job:
        return Job(name, ["check", folder / file, "--json"], lambda: peer(folder / peer_file), states_of)

    sources = np.repeat(np.arange(states), 10)
    targets = (sources + np.where(np.arange(len(sources)) % 10, random.integers(1, states, len(sources)), 1)) % states
    rates = scipy.sparse.csr_array((random.random(len(sources)), (sources, targets)))
    scipy.io.mmwrite(folder / "chain.mtx", rates - scipy.sparse.diags_array(rates.sum(1)))
    yield job("a generator in Matrix Market", "chain.mtx", load_matrix, "chain.mtx")

    states = int((size / 2000) ** 0.5)
    start, *rows = random.dirichlet(np.ones(states), 1 + 2 * states).tolist()
    fitted = {"startprob_": start, "transmat_": rows[:states], "emissionprob_": rows[states:]}
    (folder / "fitted.json").write_text(json.dumps(fitted))
    yield job("a dense HMM from hmmlearn", "fitted.json", load_tables, "fitted.json")
    for name in ("own.json", "own.km"):
        subprocess.run(
            [kronmark, "convert", folder / "fitted.json", "-o", folder / name], check=True, capture_output=True
        )
    yield job("the same in Kronmark's JSON", "own.json", load_tables, "own.json")
    yield job("the same as `.km`", "own.km", load_tables, "fitted.json")
