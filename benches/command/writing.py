"""`decode` and `sample`, beside loops compiled by numba whose results polars or orjson writes."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import polars
from peers.loops import SIGNALS
from peers.matrices import Floats, jit

from .job import MODELS, Job, column_sum
from .reading import (
    DEVIATIONS,
    DRINKS,
    GC,
    LETTERS,
    MOVES,
    NUMBERS,
    SODA,
    lines,
    named,
    records,
    write_drinks,
    write_fasta,
)


def best_path(model: tuple[Floats, Floats, Floats], data: Any) -> Any:
    paths = np.empty(data.shape, np.int64)
    SIGNALS.viterbi(*model, data, np.empty((data.shape[1], 2)), paths)
    return paths


def smoothed(path: Path) -> tuple[Any, Any, Floats]:
    """The bases of the only record, their best path and their posteriors."""
    (bases,) = records(path)
    table = np.empty((len(bases), 2))
    SIGNALS.smooth(*GC, bases[None], table, np.zeros((2, 2)), np.zeros((4, 2)), False)
    return bases, best_path(GC, bases[None])[0], table


def write_steps(data: Path, out: Path, places: int | None) -> Path:
    bases, path, table = smoothed(data)
    columns = {"step": np.arange(1, len(bases) + 1), "signal": named(bases, list("ACGT"))}
    columns |= {"state": named(path, ["AtRich", "GcRich"]), "P(AtRich)": table[:, 0], "P(GcRich)": table[:, 1]}
    polars.DataFrame({"sequence": "record0", **columns}).write_csv(out, float_precision=places)
    return out


def write_json(data: Path, out: Path) -> Path:
    _, path, table = smoothed(data)
    sequence = {"states": named(path, ["AtRich", "GcRich"]).to_list(), "posteriors": table}
    out.write_bytes(orjson.dumps({"sequences": [sequence]}, option=orjson.OPT_SERIALIZE_NUMPY))
    return out


def write_runs(data: Path, out: Path) -> Path:
    paths = best_path(SODA, lines(data, DRINKS))
    line, start = np.nonzero(np.diff(paths, prepend=-1))
    end = np.append(np.where(start[1:] > 0, start[1:], paths.shape[1]), paths.shape[1])
    runs = {"line": line + 1, "start": start, "end": end, "state": named(paths[line, start], ["Cola", "Tea"])}
    polars.DataFrame(runs).write_csv(out, separator="\t", include_header=False)
    return out


@jit
def draw_states(moves: Floats, chances: Floats) -> Any:
    states, state = np.empty(len(chances), np.uint8), 0
    for step, chance in enumerate(chances):
        states[step], state = state, int(chance >= moves[state, 0])
    return states


@jit
def draw_letters(states: Any, bounds: Floats, chances: Floats) -> Any:
    letters = np.empty(len(states), np.uint8)
    for step, state in enumerate(states):
        chance = chances[step]
        letters[step] = LETTERS[
            (chance >= bounds[0, state]) + (chance >= bounds[1, state]) + (chance >= bounds[2, state])
        ]
    return letters


def write_sample(out: Path, steps: int, has_numbers: bool) -> Path:
    random = np.random.default_rng(1)
    states = draw_states(MOVES, random.random(steps))
    if has_numbers:
        values = polars.DataFrame({"value": random.standard_normal(steps) * DEVIATIONS[states]})
        values.write_csv(out, include_header=False, line_terminator=" ")
    else:
        out.write_bytes(draw_letters(states, GC[2].cumsum(0), random.random(steps)))
    return out


def size_of(path: Path) -> float:
    return path.stat().st_size


def json_sum(path: Path) -> float:
    return float(sum(row[0] for row in orjson.loads(path.read_bytes())["sequences"][0]["posteriors"]))


def jobs(folder: Path, size: int) -> Iterator[Job]:
    data, out, numbers, steps = folder / "data", folder / "peer", folder / "numbers.km", size // 100
    write_fasta(data, steps, 1)
    decode: list[str | Path] = ["decode", MODELS / "gc.km", data, "--posteriors"]
    yield Job("posteriors as CSV", [*decode, "--csv"], lambda: write_steps(data, out, None), column_sum("P(AtRich)"))
    yield Job("posteriors as JSON", [*decode, "--json"], lambda: write_json(data, out), json_sum)
    # The layouts differ, so only their sizes are compared.
    yield Job("posteriors as a table", decode, lambda: write_steps(data, out, 6), size_of, 0.5)

    write_drinks(data, 5 * steps)
    ends = column_sum("end", separator="\t", has_header=False, new_columns=["line", "start", "end", "state"])
    # Paths that tie may differ.
    yield Job(
        "short runs as BED", ["decode", MODELS / "soda.km", data, "--bed"], lambda: write_runs(data, out), ends, 0.1
    )

    numbers.write_text(NUMBERS)
    letters: list[str | Path] = ["sample", MODELS / "gc.km", "--steps", str(10 * steps)]
    yield Job("a sample of letters", letters, lambda: write_sample(out, 10 * steps, False), size_of, 1e-3)
    values: list[str | Path] = ["sample", numbers, "--steps", str(steps)]
    yield Job("a sample of numbers", values, lambda: write_sample(out, steps, True), size_of, 0.1)
