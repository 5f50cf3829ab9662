"""Times the peers on a case that the Rust benchmark exported."""

import importlib.util
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from .case import Case
from .jobs import Job, dynamax_jobs, hmmlearn_jobs, hmmlearn_variational, loop_jobs
from .loops import SPARSE

# For each operation, nanoseconds a step and the number that must agree.
Results = dict[str, tuple[float, float]]


def least_time(work: Callable[[], Any]) -> tuple[float, Any]:
    """In nanoseconds, taken as the Rust side takes it; and the result."""
    times: list[float] = []
    while sum(times) < (1 if len(times) < 2 else 0.2):
        began = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - began)
    return min(times) * 1e9, result


def measure(jobs: Iterator[Job], steps: int) -> Results:
    results = {}
    for operation, work, summarize in jobs:
        taken, result = least_time(work)
        results[operation] = (taken / steps, summarize(result))
    return results


def load_module(path: Path) -> ModuleType:
    specification = importlib.util.spec_from_file_location(path.stem, path)
    assert specification and specification.loader, f"{path} is not a Python module"
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module


def time_peers(path: Path, other_loops: ModuleType | None) -> dict[str, Results]:
    case, peers = Case.load(path), {}
    # Dense loops are hopeless on a large sparse model, and compressed rows on a dense one.
    is_sparse = (case.transitions > 0).mean() < 0.25
    modules: dict[str, Any] = {"loops": SPARSE if is_sparse else None}
    if is_sparse and len(case.start) <= 100:
        modules["dense loops"] = None
    if other_loops and not case.is_normal and None in modules.values():
        modules["other loops"] = other_loops
    for name, module in modules.items():
        for _, compile_on_first_use, _ in loop_jobs(replace(case, signals=case.signals[:1, :2].copy()), module):
            compile_on_first_use()
        peers[name] = measure(loop_jobs(case, module), case.signals.size)

    # The libraries need minutes and many gigabytes for larger models, so they get a tenth, and are checked through the loops.
    part = case.tenth() if len(case.start) > 8 else case
    on_part = {name: summarize(work()) for name, work, summarize in loop_jobs(part, modules["loops"])}
    for name, jobs in (("hmmlearn", hmmlearn_jobs), ("dynamax", dynamax_jobs)):
        results = measure(jobs(part), part.signals.size).items()
        peers[name] = {key: (taken, result / on_part[key] * peers["loops"][key][1]) for key, (taken, result) in results}
    return peers


def time_variational(path: Path) -> float:
    """hmmlearn's nanoseconds a step for one more iteration."""
    case = Case.load(path).tenth()
    few, more = (least_time(partial(hmmlearn_variational, case, iterations))[0] for iterations in (1, 5))
    return (more - few) / 4 / case.signals.size
