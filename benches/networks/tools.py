"""Puts a row's question to Kronmark, Storm or PRISM."""

import json
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from .processes import ROOT, timed
from .rows import Row

FOLDER = ROOT / "target" / "networks"
STORM = [sys.executable, str(Path(__file__).with_name("storm.py"))]


@dataclass
class Answer:
    seconds: float
    mebibytes: float
    failure: str | None
    value: float | None = None
    states: int | None = None
    estimate: float | None = None


def settings(row: Row) -> list[str]:
    return [word for constant in row.constants.split(",") if constant for word in ("--set", constant)]


def ask_kronmark(program: Path, row: Row, model: Path, limit: float) -> Answer:
    question = ["--property", row.question] if not row.measure else [] if row.scale else ["--until", row.measure]
    run = timed([str(program), "solve", str(model), *settings(row), *question, "--json"], limit)
    if run.failure:
        return Answer(run.seconds, run.mebibytes, run.failure)
    found = json.loads(run.output)
    value = found["measures"][row.measure or row.question] if row.scale else found["mean_time"]
    return Answer(run.seconds, run.mebibytes, None, value, found["states"], found.get("error"))


def prism_form(program: Path, row: Row, model: Path) -> tuple[str, str]:
    """The file that the peers read, and the constants that it leaves open."""
    if model.suffix != ".km":
        return str(model), row.constants
    exported = str(FOLDER / f"{row.name}.sm")
    subprocess.run([program, "convert", model, *settings(row), "-o", exported], check=True, stdout=subprocess.DEVNULL)
    return exported, ""


def ask_storm(row: Row, file: str, constants: str, limit: float) -> Answer:
    run = timed([*STORM, "iterate", file, constants, row.question], limit)
    if run.failure:
        return Answer(run.seconds, run.mebibytes, run.failure)
    found = json.loads(run.output.splitlines()[-1])
    return Answer(run.seconds, run.mebibytes, None, found["values"][0], found["states"])


def ask_prism(prism: Path, row: Row, file: str, constants: str, limit: float) -> Answer:
    options = [*row.prism.split(), "-epsilon", "1e-6", "-maxiters", "1000000", "-cuddmaxmem", "4g"]
    run = timed([str(prism), file, "-pf", row.question, *options, *(["-const", constants] if constants else [])], limit)
    result = re.search(r"^Result: (\S+)", run.output, re.MULTILINE)
    if run.failure or not result:
        return Answer(run.seconds, run.mebibytes, run.failure or run.output.strip().splitlines()[-1])
    return Answer(run.seconds, run.mebibytes, None, float(result[1]))
