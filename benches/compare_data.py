"""Times `kronmark score` on large files, beside a fast reader that feeds loops compiled by numba."""

import argparse
import gzip
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import needletail
import numpy as np
import polars
from networks.processes import ROOT, build_kronmark, timed
from peers.loops import NORMAL, SIGNALS

LETTERS = np.frombuffer(b"ACGT", np.uint8)
CODES = bytes.maketrans(b"ACGT", bytes(range(4)))
START, MOVES = np.array([0.5, 0.5]), np.array([[0.9998, 0.0002], [0.0002, 0.9998]])
BASES = np.array([[0.27, 0.25], [0.21, 0.25], [0.20, 0.30], [0.32, 0.20]])
DEVIATIONS = np.array([0.5, 2.0])
BELLS = np.array([[0.0, 0.0], 1 / DEVIATIONS, -np.log(DEVIATIONS * np.sqrt(2 * np.pi))])
NUMBERS = """hmm Changes {
    states { Calm, Wild } start uniform;
    transitions { Calm => [0.9998, _], Wild => [_, 0.9998] }
    emissions { Calm => normal(mean: 0, sd: 0.5), Wild => normal(mean: 0, sd: 2) }
}"""


def write_fasta(path: Path, size: int, records: int) -> None:
    random, lines = np.random.default_rng(1), np.full((size // 61 // records, 61), ord("\n"), np.uint8)
    with path.open("wb") as file:
        for record in range(records):
            lines[:, :60] = LETTERS[random.integers(0, 4, (len(lines), 60), dtype=np.uint8)]
            file.write(b">record%d\n" % record + lines.tobytes())


def files(folder: Path, size: int) -> Iterator[tuple[str, Path, list[str]]]:
    """Each file's description and options. One is there at a time."""
    fasta, packed, table = folder / "a.fa", folder / "a.fa.gz", folder / "a.csv"
    write_fasta(fasta, size, 8)
    yield "FASTA, 8 records", fasta, []
    write_fasta(fasta, size, size // 5000)
    yield "FASTA, records of 5,000", fasta, []
    with fasta.open("rb") as plain, gzip.open(packed, "wb", compresslevel=1) as file:
        shutil.copyfileobj(plain, file)
    fasta.unlink()
    yield "the same, gzipped", packed, []
    rows = np.arange(size // 25)
    columns = {"day": rows, "ticker": rows // 10_000, "change": np.random.default_rng(1).normal(0, 1.5, len(rows))}
    polars.DataFrame(columns).write_csv(table, float_precision=8)
    yield "CSV, one sequence", table, ["--column", "change"]
    yield "CSV, groups of 10,000", table, ["--column", "change", "--group", "ticker"]


def peer_sequences(path: Path, options: list[str]) -> Iterator[Any]:
    if not options:
        for record in needletail.parse_fastx_file(str(path)):
            yield np.frombuffer(record.seq.encode().translate(CODES), np.uint8)
        return
    table = polars.read_csv(path, columns=options[1::2])
    for part in table.partition_by("ticker") if "--group" in options else [table]:
        yield part["change"].to_numpy()


def peer_score(path: Path, options: list[str]) -> float:
    loops, emits = (NORMAL, BELLS) if options else (SIGNALS, BASES)
    return float(sum(loops.forward(START, MOVES, emits, it[None]) for it in peer_sequences(path, options)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000, help="the size of each file")
    parser.add_argument("--kronmark", type=Path, help="the command, if it is not to be built")
    arguments = parser.parse_args()
    kronmark = str(arguments.kronmark or build_kronmark())
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "numbers.km").write_text(NUMBERS)
        # The peer's imports and compilation are not timed.
        for _, path, options in files(folder, 100_000):
            peer_score(path, options)
        print("| File | Kronmark | Peer | Times faster |\n|---|--:|--:|--:|")
        for description, path, options in files(folder, arguments.megabytes * 10**6):
            model = folder / "numbers.km" if options else ROOT / "models" / "gc.km"
            runs = [timed([kronmark, "score", str(model), str(path), "--csv", *options], 600) for _ in range(2)]
            ours, began = min(runs, key=lambda run: run.seconds), time.perf_counter()
            wanted, seconds = peer_score(path, options), time.perf_counter() - began
            found = sum(float(row.split(",")[2]) for row in ours.output.splitlines()[1:])
            if ours.failure or abs(found / wanted - 1) > 1e-7:
                raise SystemExit(f"{description}: {ours.failure or found}, where the peer gives {wanted}")
            print(
                f"| {description} | {ours.seconds:.2f} s | {seconds:.1f} s | {seconds / ours.seconds:.1f} |", flush=True
            )


if __name__ == "__main__":
    main()
