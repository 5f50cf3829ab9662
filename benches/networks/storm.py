"""Asks Storm about a PRISM file, and prints the number of states and each property's value as JSON.

Usage: storm.py iterate|eliminate MODEL CONSTANTS PROPERTY…, where CONSTANTS is like `n=7,c=2`, or empty.
"""

import json
import sys

import stormpy
from stormpy import developer

# Iteration is for timing. It breaks down on some small chains, whose equations can be solved outright.
SOLVERS = {
    "iterate": ["--eqsolver", "gmm++", "--gmm++:method", "bicgstab", "--gmm++:precond", "ilu"],
    "eliminate": ["--eqsolver", "eigen", "--eigen:method", "sparselu"],
}


def main() -> None:
    solver, path, constants, *texts = sys.argv[1:]
    developer.set_log_level(developer.LogLevel.ERR)
    program = stormpy.parse_prism_program(path, prism_compatibility=True)
    asked = stormpy.parse_properties(";".join(texts), program) if texts else []
    if constants:
        program, asked = stormpy.instantiate_constants(program, constants, asked)
    chain = stormpy.build_model(program, asked) if asked else stormpy.build_model(program)
    developer.set_from_exploded_string([*SOLVERS[solver], "--lra:detmethod", "gb", "--precision", "1e-10"])
    settings = developer.EnvironmentBuilder.build_environment()
    results = [stormpy.model_checking(chain, each, only_initial_states=True, environment=settings) for each in asked]
    values = [float(result.get_value(chain.initial_states[0])) for result in results]
    print(json.dumps({"states": chain.nr_states, "values": values}))


if __name__ == "__main__":
    main()
