"""Times LAPACK's dense LU solve of 100 equations on one thread, beside `cargo bench --bench small`."""

import os
import timeit

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy
from scipy.linalg.lapack import dgesv

STATES = 100

matrix = numpy.asfortranarray(numpy.random.default_rng(1).random((STATES, STATES)))
right = numpy.ones(STATES)
seconds = min(timeit.repeat(lambda: dgesv(matrix, right), number=1, repeat=5000))
print(f"Dense LU of {STATES} states: {seconds * 1e6:.1f} µs")
