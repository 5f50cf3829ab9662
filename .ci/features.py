"""Lints each crate with every combination of its features. Combinations that imply each other count once."""

import json
import subprocess
from itertools import combinations

Features = dict[str, list[str]]


def implied(features: Features, chosen: frozenset[str]) -> frozenset[str]:
    more = chosen.union(name for feature in chosen for name in features[feature] if name in features)
    return chosen if more == chosen else implied(features, more)


def distinct_combinations(features: Features) -> list[str]:
    names = features.keys() - {"default"}
    subsets = (frozenset(subset) for size in range(len(names) + 1) for subset in combinations(names, size))
    return sorted({",".join(sorted(implied(features, subset))) for subset in subsets})


def main() -> None:
    metadata = subprocess.check_output(["cargo", "metadata", "--no-deps", "--format-version=1"])
    for package in json.loads(metadata)["packages"]:
        for features in distinct_combinations(package["features"]) if package["features"] else []:
            print(f"{package['name']} [{features}]", flush=True)
            choice = ["--package", package["name"], "--no-default-features", "--features", features]
            subprocess.run(["cargo", "clippy", "--quiet", "--locked", *choice, "--", "-D", "warnings"], check=True)


if __name__ == "__main__":
    main()
