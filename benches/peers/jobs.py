"""Each peer's way of doing each operation."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from . import loops
from .case import Case
from .matrices import Floats

# An operation's name, the work to time, and how to get from its result the number that must agree.
Job = tuple[str, Callable[[], Any], Callable[[Any], float]]


def loop_jobs(case: Case, other: Any = None) -> Iterator[Job]:
    """`other` has the same three functions as `loops.Loops`."""
    compiled, emits = other or loops.SIGNALS, case.emissions.T.copy()
    if case.is_normal:
        compiled, emits = loops.NORMAL, np.array([emits[0], 1 / emits[1], -np.log(emits[1] * np.sqrt(2 * np.pi))])
    model = (case.start, case.transitions, emits, case.signals)
    table, paths = np.ones((case.signals.shape[1], len(case.start))), np.ones(case.signals.shape, dtype=np.int64)

    def smooth(trains: bool) -> Floats:
        pairs = np.zeros_like(case.transitions)
        compiled.smooth(*model, table, pairs, np.zeros_like(emits), trains)
        return pairs if trains else table

    yield "forward", lambda: compiled.forward(*model), float
    yield "viterbi", lambda: compiled.viterbi(*model, table, paths), float
    yield "posteriors", lambda: smooth(False), case.expected_states
    yield "baum-welch", lambda: smooth(True), case.mean_target


def hmmlearn_data(case: Case) -> tuple[Any, list[int]]:
    return case.signals.reshape(-1, 1), [case.signals.shape[1]] * len(case.signals)


def hmmlearn_jobs(case: Case) -> Iterator[Job]:
    from hmmlearn.hmm import CategoricalHMM, GaussianHMM

    def model() -> Any:
        settings = {"implementation": "scaling", "init_params": "", "n_iter": 1}
        if case.is_normal:
            made = GaussianHMM(len(case.start), covars_prior=0, **settings)
            made.means_, made.covars_ = case.emissions[:, :1], case.emissions[:, 1:] ** 2
        else:
            made = CategoricalHMM(len(case.start), n_features=case.emissions.shape[1], **settings)
            made.emissionprob_ = case.emissions
        made.startprob_, made.transmat_ = case.start, case.transitions
        return made

    data = hmmlearn_data(case)
    yield "forward", lambda: model().score(*data), float
    yield "viterbi", lambda: model().decode(*data)[0], float
    yield "posteriors", lambda: model().predict_proba(*data), case.expected_states
    yield "baum-welch", lambda: model().fit(*data).transmat_, case.mean_target


def hmmlearn_variational(case: Case, iterations: int) -> None:
    from hmmlearn.vhmm import VariationalCategoricalHMM, VariationalGaussianHMM

    kind = VariationalGaussianHMM if case.is_normal else VariationalCategoricalHMM
    kind(len(case.start), implementation="scaling", n_iter=iterations, tol=-np.inf, random_state=0).fit(
        *hmmlearn_data(case)
    )


def dynamax_jobs(case: Case) -> Iterator[Job]:
    import jax

    jax.config.update("jax_enable_x64", True)
    from dynamax.hidden_markov_model import hmm_filter, hmm_posterior_mode, hmm_smoother

    start, moves, emits, data = map(jax.numpy.asarray, (case.start, case.transitions, case.emissions.T, case.signals))

    def logs(seen: Any) -> Any:
        return jax.scipy.stats.norm.logpdf(seen[..., None], *emits) if case.is_normal else jax.numpy.log(emits)[seen]

    def compiled(infer: Callable[..., Any]) -> Callable[[], Any]:
        def one(seen: Any) -> Any:
            return infer(start, moves, logs(seen))

        program = jax.jit(jax.vmap(one) if len(data) > 1 else lambda data: one(data[0])[None]).lower(data).compile()
        return lambda: program(data).block_until_ready()

    def path_score(found: Any) -> float:
        paths = np.asarray(found)
        emitted = np.take_along_axis(np.asarray(logs(data)), paths[..., None], axis=-1).sum()
        return float(
            emitted
            + np.log(case.start[paths[:, 0]]).sum()
            + np.log(case.transitions[paths[:, :-1], paths[:, 1:]]).sum()
        )

    yield "forward", compiled(lambda *model: hmm_filter(*model).marginal_loglik), lambda each: float(each.sum())
    yield "viterbi", compiled(hmm_posterior_mode), path_score
    yield "posteriors", compiled(lambda *model: hmm_smoother(*model).smoothed_probs), case.expected_states
    # Only the counting of transitions, so this flatters it.
    yield (
        "baum-welch",
        compiled(lambda *model: hmm_smoother(*model).trans_probs),
        lambda each: case.mean_target(each.sum(0)),
    )
