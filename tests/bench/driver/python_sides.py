"""Factors and solves from Python: python_sides.py MATRIX [ORDERING].

With an ordering it times scikit-sparse, and otherwise gmrf. "first" and "repeat" are the steps of
the C++ task `small`; "whole" is the first factorisation and a solve.
"""

import math
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from arrays import read_matrix
from scipy.sparse import csc_array

# Below this many nodes, both of CHOLMOD's kinds of factor are tried, and not only its own choice.
SMALL = 50_000
LEAST_RUNS = 3
LEAST_SECONDS, ENOUGH_SECONDS = 0.024, 1


def seconds_of(step: Callable[[], object]) -> float:
    best, total, runs = math.inf, 0.0, 0
    while (runs < LEAST_RUNS and total < ENOUGH_SECONDS) or total < LEAST_SECONDS:
        start = time.perf_counter()
        step()
        seconds = time.perf_counter() - start
        best, total, runs = min(best, seconds), total + seconds, runs + 1
    return best


def measure(matrix: csc_array, make: Callable[[csc_array], Any], refactor: str) -> None:
    side = np.sin(np.arange(matrix.shape[0]))
    whole = seconds_of(lambda: make(matrix).solve(side))
    factor = make(matrix)
    repeat = seconds_of(lambda: (getattr(factor, refactor)(matrix), factor.solve(side)))
    print("whole", whole)
    # On large inputs scikit-sparse starts again faster than it refactors.
    print("repeat", min(repeat, whole))
    print("check_sines", side @ factor.solve(side))


def main() -> None:
    matrix = read_matrix(Path(sys.argv[1]))
    if len(sys.argv) == 2:
        import gmrf

        print("first", seconds_of(lambda: gmrf.Cholesky(matrix)))
        return measure(matrix, gmrf.Cholesky, "refactor")
    from sksparse.cholmod import cho_factor

    for mode in ("simplicial", "supernodal") if matrix.shape[0] < SMALL else ("auto",):
        for lower in (False, True) if matrix.shape[0] < SMALL else (True,):
            make = partial(cho_factor, lower=lower, order=sys.argv[2], supernodal_mode=mode)
            measure(matrix, make, "factorize")


if __name__ == "__main__":
    main()
