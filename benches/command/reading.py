"""`score` on large files, beside needletail or polars feeding loops compiled by numba."""

import gzip
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import needletail
import numpy as np
import polars
from peers.loops import NORMAL, SIGNALS

from .job import MODELS, Job, column_sum

LETTERS = np.frombuffer(b"ACGT", np.uint8)
CODES = bytes.maketrans(b"ACGT", bytes(range(4)))
DRINKS = polars.Enum(["Cola", "Tea", "Fanta"])
START, MOVES = np.array([0.5, 0.5]), np.array([[0.9998, 0.0002], [0.0002, 0.9998]])
GC = START, MOVES, np.array([[0.27, 0.25], [0.21, 0.25], [0.20, 0.30], [0.32, 0.20]])
SODA = np.array([1.0, 0.0]), np.array([[0.7, 0.3], [0.5, 0.5]]), np.array([[0.6, 0.1], [0.1, 0.7], [0.3, 0.2]])
DEVIATIONS = np.array([0.5, 2.0])
BELLS = START, MOVES, np.array([[0.0, 0.0], 1 / DEVIATIONS, -np.log(DEVIATIONS * np.sqrt(2 * np.pi))])
NUMBERS = """hmm Changes {
    states { Calm, Wild } start uniform;
    transitions { Calm => [0.9998, _], Wild => [_, 0.9998] }
    emissions { Calm => normal(mean: 0, sd: 0.5), Wild => normal(mean: 0, sd: 2) }
}"""
#: The steps on a line of text.
LINE = 100


def write_fasta(path: Path, size: int, records: int) -> None:
    random, lines = np.random.default_rng(1), np.full((size // 61 // records, 61), ord("\n"), np.uint8)
    with path.open("wb") as file:
        for record in range(records):
            lines[:, :60] = LETTERS[random.integers(0, 4, (len(lines), 60), dtype=np.uint8)]
            file.write(b">record%d\n" % record + lines.tobytes())


def named(codes: Any, names: list[str]) -> Any:
    return polars.Series(names, dtype=polars.Enum(names)).gather(codes)


def write_drinks(path: Path, size: int) -> None:
    codes = np.random.default_rng(1).integers(0, 3, (LINE, size // 5 // LINE), dtype=np.uint8)
    columns = {str(step): named(row, DRINKS.categories.to_list()) for step, row in enumerate(codes)}
    polars.DataFrame(columns).write_csv(path, separator=" ", include_header=False)


def records(path: Path) -> Iterator[Any]:
    for record in needletail.parse_fastx_file(str(path)):
        yield np.frombuffer(record.seq.encode().translate(CODES), np.uint8)


def lines(path: Path, kind: Any) -> Any:
    """A row for each line. The peer is told that they have one length."""
    table = polars.read_csv(path, separator=" ", has_header=False, schema={str(step): kind for step in range(LINE)})
    return table.select(polars.all().to_physical()).to_numpy(order="c")


def score_fasta(path: Path) -> float:
    return float(sum(SIGNALS.forward(*GC, record[None]) for record in records(path)))


def score_table(path: Path, options: list[str]) -> float:
    table = polars.read_csv(path, columns=options[1::2])
    parts = table.partition_by("ticker") if "--group" in options else [table]
    return float(sum(NORMAL.forward(*BELLS, part["change"].to_numpy()[None]) for part in parts))


def jobs(folder: Path, size: int) -> Iterator[Job]:
    """The files take turns in one place."""
    data, numbers, random = folder / "data", folder / "numbers.km", np.random.default_rng(1)
    numbers.write_text(NUMBERS)

    def job(name: str, model: Path, peer: Any, *options: str) -> Job:
        return Job(name, ["score", model, data, "--csv", *options], peer, column_sum("log_likelihood"))

    write_fasta(data, size, 8)
    yield job("FASTA, 8 records", MODELS / "gc.km", partial(score_fasta, data))
    write_fasta(data, size, size // 5000)
    yield job("FASTA, records of 5,000", MODELS / "gc.km", partial(score_fasta, data))
    with data.open("rb") as plain, gzip.open(folder / "packed", "wb", compresslevel=1) as file:
        shutil.copyfileobj(plain, file)
    (folder / "packed").replace(data)
    yield job("the same, gzipped", MODELS / "gc.km", partial(score_fasta, data))

    write_drinks(data, size)
    yield job("text, 100 words a line", MODELS / "soda.km", lambda: SIGNALS.forward(*SODA, lines(data, DRINKS)))
    changes = polars.from_numpy(random.normal(0, 1.5, (size * 2 // 23 // LINE, LINE)))
    changes.write_csv(data, separator=" ", include_header=False, float_precision=8)
    yield job("text, 100 numbers a line", numbers, lambda: NORMAL.forward(*BELLS, lines(data, polars.Float64)))

    rows, whole = np.arange(size // 25), ["--column", "change"]
    table = polars.DataFrame({"day": rows, "ticker": rows // 10_000, "change": random.normal(0, 1.5, len(rows))})
    table.write_csv(data, float_precision=8)
    yield job("CSV, one sequence", numbers, partial(score_table, data, whole), *whole)
    grouped = [*whole, "--group", "ticker"]
    yield job("CSV, groups of 10,000", numbers, partial(score_table, data, grouped), *grouped)
    table.with_columns(polars.col("ticker").cast(polars.String)).write_csv(
        data, float_precision=8, quote_style="non_numeric"
    )
    yield job("the same, with quoted names", numbers, partial(score_table, data, grouped), *grouped)
