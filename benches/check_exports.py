"""Checks that Storm and hmmlearn read what `kronmark convert` writes, and that their answers are Kronmark's."""

import argparse
import json
import math
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from hmmlearn import hmm
from networks.processes import ROOT, build_kronmark
from networks.tools import STORM

TIME = 0.5
#: Storm is asked for the long run only where it can eliminate.
LONG_RUN_STATES = 20_000
#: hmmlearn is given only HMMs whose dense tables stay small.
HIDDEN_STATES = 1_000


class Kronmark:
    def __init__(self, program: Path, folder: Path) -> None:
        self.program, self.folder = program, folder

    def __call__(self, *arguments: object) -> Any:
        done = subprocess.run(
            [self.program, *map(str, arguments), "--json"], capture_output=True, text=True, check=False
        )
        if done.returncode:
            raise ValueError(done.stderr.strip().splitlines()[0])
        return json.loads(done.stdout)


def difference(ours: list[float], theirs: list[float]) -> float:
    return max(abs(a - b) / max(abs(a), 1e-3) for a, b in zip(ours, theirs, strict=True))


def check_network(kronmark: Kronmark, model: Path) -> tuple[str, float]:
    """Compares the number of states, and each measure in the long run and at a time."""
    export = kronmark.folder / "model.sm"
    kronmark("convert", model, "-o", export)
    text, long_run = export.read_text(), kronmark("solve", model)
    renamed = {new: json.loads(old) for old, new in re.findall(r'kronmark: measure (".*") = (\w+)', text)}
    rewards = re.findall(r'^rewards "(\w+)"', text, re.MULTILINE)
    answers = {"S": long_run} if long_run["states"] <= LONG_RUN_STATES else {}
    if "kronmark: discrete" not in text:
        answers[f"I={TIME}"] = kronmark("solve", model, "--at", TIME)
    expected = {
        f'R{{"{name}"}}=? [ {when} ]': answer["measures"][renamed.get(name, name)]
        for when, answer in answers.items()
        for name in rewards
    }
    if not rewards:
        # The first state of the distribution is that in which each variable is least.
        least = " & ".join(f"{name} = {low}" for name, low in re.findall(r"(\w+) : \[(\d+)\.\.", text))
        expected[f"S=? [ {least} ]"] = next(iter(kronmark("solve", model, "--distribution")["distribution"].values()))
    found = json.loads(
        subprocess.run([*STORM, "eliminate", export, "", *expected], check=True, stdout=subprocess.PIPE).stdout
    )
    gap = difference(list(expected.values()), found["values"]) if found["states"] == long_run["states"] else math.inf
    return f"Storm, {found['states']:,} states, {len(expected)} values", gap


def load(path: Path) -> Any:
    saved = json.loads(path.read_text())
    states, kind = len(saved["startprob_"]), saved.get("covariance_type")
    if "emissionprob_" in saved:
        model = hmm.CategoricalHMM(states)
    elif "lambdas_" in saved:
        model = hmm.PoissonHMM(states)
    elif "weights_" in saved:
        model = hmm.GMMHMM(states, n_mix=len(saved["weights_"][0]), covariance_type=kind)
    else:
        model = hmm.GaussianHMM(states, covariance_type=kind)
    for name, value in saved.items():
        if name.endswith("_"):
            setattr(model, name, np.array(value))
    return model


def save(model: Any, path: Path) -> None:
    names = ["startprob_", "transmat_", "emissionprob_", "means_", "covars_", "weights_", "lambdas_"]
    saved = {name: getattr(model, name).tolist() for name in names if hasattr(model, name)}
    path.write_text(json.dumps({"covariance_type": getattr(model, "covariance_type", None), **saved}))


def our_score(kronmark: Kronmark, model: Path, data: Any, signals: list[str] | None = None) -> float:
    columns = [f"x{index}" for index in range(data.shape[1])]
    rows = [[f'"{signals[value]}"' if signals else repr(value) for value in row] for row in data.tolist()]
    table = kronmark.folder / "data.csv"
    table.write_text("".join(",".join(row) + "\n" for row in [columns, *rows]))
    options = [word for column in columns for word in ("--column", column)]
    return float(kronmark("score", model, table, *options)["sequences"][0]["log_likelihood"])


def check_hmm(kronmark: Kronmark, model: Path) -> tuple[str, float]:
    export = kronmark.folder / "model.hmmlearn.json"
    kronmark("convert", model, "-o", export)
    loaded = load(export)
    data, _ = loaded.sample(200, random_state=1)
    ours = our_score(kronmark, model, data, json.loads(export.read_text()).get("signal_names"))
    return f"hmmlearn's {type(loaded).__name__}", difference([ours], [loaded.score(data)])


def check_fitted(kronmark: Kronmark) -> list[tuple[str, str, float]]:
    """Fits each kind of model in hmmlearn, and scores it there, in Kronmark, and there again after a round trip."""
    chance, results = np.random.default_rng(1), []
    points = chance.normal(size=(400, 3)) @ chance.normal(size=(3, 3)) + 4 * chance.integers(3, size=(400, 1))
    fits: list[tuple[Any, Any]] = [
        (hmm.CategoricalHMM(3), chance.integers(5, size=(400, 1))),
        (hmm.PoissonHMM(2), chance.poisson(6, (400, 1))),
    ]
    for kind in ("spherical", "diag", "full", "tied"):
        for data in (points, points[:, :1]):
            fits += [(hmm.GaussianHMM(3, kind), data), (hmm.GMMHMM(3, n_mix=2, covariance_type=kind), data)]
    for model, data in fits:
        path, back = kronmark.folder / "fitted.json", kronmark.folder / "back.hmmlearn.json"
        save(model.set_params(random_state=1).fit(data), path)
        kronmark("convert", path, "-o", back)
        gap = difference([model.score(data)] * 2, [our_score(kronmark, path, data), load(back).score(data)])
        name = f"{type(model).__name__} {getattr(model, 'covariance_type', '')} of {data.shape[1]}"
        results.append((name, "hmmlearn, both ways", gap))
    return results


def main() -> None:
    parser = argparse.ArgumentParser(prog="benches/run exports", description=__doc__)
    parser.add_argument(
        "paths", nargs="*", type=Path, default=[ROOT / "models"], help=".km files or their folders; models/ by default"
    )
    parser.add_argument("--kronmark", type=Path, help="a command to check in place of a fresh build")
    arguments = parser.parse_args()
    models: list[Path] = []
    for path in arguments.paths:
        found = [path] if path.is_file() and path.suffix == ".km" else sorted(path.glob("*.km"))
        if not found:
            parser.error(f"{path} is neither a .km file nor a folder that has one")
        models += found
    # hmmlearn takes the logarithm of a weight of 0.
    np.seterr(divide="ignore")
    with tempfile.TemporaryDirectory() as scratch:
        kronmark = Kronmark(arguments.kronmark or build_kronmark(), Path(scratch))
        results = check_fitted(kronmark)
        for model in models:
            check = check_hmm if re.search(r"^hmm ", model.read_text(), re.MULTILINE) else check_network
            if check is check_hmm and kronmark("check", model)["states"] > HIDDEN_STATES:
                print(f"{model.name} is left out: it has more than {HIDDEN_STATES} states")
                continue
            try:
                results.append((model.name, *check(kronmark, model)))
            except ValueError as error:
                if "cannot be written in that format" not in str(error):
                    raise
                print(f"{model.name} is left out: {str(error).split('format: ')[1]}")
    print("\n| Model | Read by | Greatest relative difference |\n|---|---|--:|")
    for name, peer, gap in results:
        print(f"| {name} | {peer} | {gap:.0e}{'' if gap <= 1e-6 else ' MISSED'} |")
    sys.exit(not all(gap <= 1e-6 for *_, gap in results))


if __name__ == "__main__":
    main()
