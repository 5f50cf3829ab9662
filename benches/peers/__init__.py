"""Times the peers on a case that the Rust benchmark exported."""

import importlib.util
import json
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from . import loops
from .loops import Floats, Integers

# An operation's name, the work to time, and how to get from its result the number that must agree.
Job = tuple[str, Callable[[], Any], Callable[[Any], float]]


@dataclass(frozen=True)
class Case:
    start: Floats
    transitions: Floats
    emissions: Floats
    signals: Integers

    @staticmethod
    def load(path: Path) -> "Case":
        return Case(**{name: np.array(value) for name, value in json.loads(path.read_text()).items()})

    def tenth(self) -> "Case":
        count, steps = self.signals.shape
        return replace(self, signals=self.signals[: count // 10] if count > 1 else self.signals[:, : steps // 10])

    def expected_states(self, table: Any) -> float:
        """The sum of each step's expected state, over the last sequence."""
        states = len(self.start)
        return float((np.asarray(table).reshape(-1, states)[-self.signals.shape[1] :] @ np.arange(states)).sum())


def loop_jobs(case: Case, module: ModuleType = loops) -> Iterator[Job]:
    model = (case.start, case.transitions, case.emissions.T.copy(), case.signals)
    table, paths = np.ones((case.signals.shape[1], len(case.start))), np.ones_like(case.signals)
    counts = (np.zeros_like(case.transitions), np.zeros_like(model[2]))

    def smooth() -> Floats:
        if hasattr(module, "posteriors"):
            module.posteriors(*model, table)
        else:
            module.smooth(*model, table, *counts, False)
        return table

    yield "forward", lambda: module.forward(*model), float
    yield "viterbi", lambda: module.viterbi(*model, table, paths), float
    yield "posteriors", smooth, case.expected_states


def hmmlearn_jobs(case: Case) -> Iterator[Job]:
    from hmmlearn.hmm import CategoricalHMM

    model = CategoricalHMM(len(case.start), n_features=case.emissions.shape[1], implementation="scaling")
    model.startprob_, model.transmat_, model.emissionprob_ = case.start, case.transitions, case.emissions
    data = (case.signals.reshape(-1, 1), [case.signals.shape[1]] * len(case.signals))
    yield "forward", lambda: model.score(*data), float
    yield "viterbi", lambda: model.decode(*data)[0], float
    yield "posteriors", lambda: model.predict_proba(*data), case.expected_states


def dynamax_jobs(case: Case) -> Iterator[Job]:
    import jax

    jax.config.update("jax_enable_x64", True)
    from dynamax.hidden_markov_model import hmm_filter, hmm_posterior_mode, hmm_smoother

    with np.errstate(divide="ignore"):
        start, moves, emits = np.log(case.start), np.log(case.transitions), np.log(case.emissions.T)
    on_device = [jax.numpy.asarray(array) for array in (case.start, case.transitions, emits, case.signals)]

    def compiled(infer: Callable[..., Any]) -> Callable[[], Any]:
        def one(signals: Any) -> Any:
            return infer(on_device[0], on_device[1], on_device[2][signals])

        run = jax.jit(jax.vmap(one) if len(case.signals) > 1 else lambda signals: one(signals[0])[None])
        program = run.lower(on_device[3]).compile()
        return lambda: program(on_device[3]).block_until_ready()

    def path_score(found: Any) -> float:
        paths = np.asarray(found)
        return float(start[paths[:, 0]].sum() + moves[paths[:, :-1], paths[:, 1:]].sum() + emits[case.signals, paths].sum())

    yield "forward", compiled(lambda *model: hmm_filter(*model).marginal_loglik), lambda each: float(each.sum())
    yield "viterbi", compiled(hmm_posterior_mode), path_score
    yield "posteriors", compiled(lambda *model: hmm_smoother(*model).smoothed_probs), case.expected_states


def measure(jobs: Iterator[Job], steps: int) -> dict[str, tuple[float, float]]:
    """Each operation's least time a step in nanoseconds, taken as the Rust side takes it, and its result."""
    results = {}
    for operation, work, summarize in jobs:
        times: list[float] = []
        try:
            while sum(times) < (1 if len(times) < 2 else 0.2):
                began = time.perf_counter()
                result = work()
                times.append(time.perf_counter() - began)
            results[operation] = (min(times) * 1e9 / steps, summarize(result))
        except ValueError:
            # hmmlearn refuses a sequence on which it underflows.
            pass
    return results


def load_module(path: Path) -> ModuleType:
    specification = importlib.util.spec_from_file_location(path.stem, path)
    assert specification and specification.loader, f"{path} is not a Python module"
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module


def time_peers(path: Path, more_loops: ModuleType | None) -> dict[str, dict[str, tuple[float, float]]]:
    """For each peer and operation, its time and its result."""
    case = Case.load(path)
    peers = {}
    for name, module in (("loops", loops), ("other loops", more_loops)):
        if module:
            for _, compile_on_first_use, _ in loop_jobs(replace(case, signals=case.signals[:1, :2].copy()), module):
                compile_on_first_use()
            peers[name] = measure(loop_jobs(case, module), case.signals.size)
    # The libraries need minutes and tens of gigabytes for large models, so they get a tenth, and are checked through the loops.
    part = case.tenth() if len(case.start) >= 64 else case
    on_part = {name: summarize(work()) for name, work, summarize in loop_jobs(part)} if part is not case else None
    for name, jobs in (("hmmlearn", hmmlearn_jobs), ("dynamax", dynamax_jobs)):
        peers[name] = measure(jobs(part), part.signals.size)
        for operation, (taken, result) in peers[name].items():
            if on_part:
                peers[name][operation] = (taken, result / on_part[operation] * peers["loops"][operation][1])
    return peers
