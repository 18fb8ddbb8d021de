"""The work of interfaces.cpp, from Python: interface_sides.py TASK VALUES [MATRIX]."""

import math
import sys
import time
from collections.abc import Callable
from pathlib import Path

import gmrf
import numpy as np
from arrays import read_array, read_matrix
from scipy.sparse import csc_array

BUDGET = 0.08
DRAWS, CONSTRAINTS, JOINT_NODES = 20, 20, 300


def measure(name: str, work: Callable[[], np.ndarray | float | None]) -> None:
    best, total = math.inf, 0.0
    while total < BUDGET:
        start = time.perf_counter()
        result = work()
        seconds = time.perf_counter() - start
        best, total = min(best, seconds), total + seconds
    print(name, best)
    if result is not None:
        print(f"check_{name}", np.sum(np.square(result, dtype=float)))


def field(values: np.ndarray, precision: csc_array) -> None:
    nodes = np.arange(len(values))
    tenth, rest = nodes[nodes % 10 == 0], nodes[nodes % 10 != 0]
    sums = csc_array((np.ones(len(nodes)), (nodes % CONSTRAINTS, nodes)))
    data = values[: len(tenth)]

    def make() -> gmrf.Field:
        return gmrf.Field.canonical(precision, values)

    def moments(field: gmrf.Field) -> np.ndarray:
        return field.mean() + field.variances()

    measure("mean", lambda: make().mean())
    measure("variances", lambda: moments(make()))
    measure("samples", lambda: moments(field := make()) + field.sample(DRAWS, seed=1)[0])
    measure("condition", lambda: moments(make().condition(tenth, data)))
    measure("observe", lambda: moments(make().observe(tenth, data, sd=0.5)))
    measure("sum_to_zero", lambda: moments(make().sum_to_zero()))
    measure("constrain", lambda: moments(make().constrain(sums, data[:CONSTRAINTS])))
    measure("marginal", lambda: make().marginal(rest).size)

    factored = make()
    factored.mean()
    scattered = np.arange(JOINT_NODES) * (len(nodes) // JOINT_NODES)
    measure("joint", lambda: factored.joint(scattered).covariance()[0])
    measure("combinations", lambda: factored.variances(precision))
    measure("log_density", lambda: factored.log_density(values))

    factor = gmrf.Cholesky(precision)
    measure("refactor", lambda: factor.refactor(precision))
    measure("solve", lambda: factor.solve(values))
    measure("selected_inverse", lambda: factor.selected_inverse().data)


def regions(counts: np.ndarray, weights: csc_array) -> None:
    def fit() -> np.ndarray:
        regression = gmrf.Regression.gaussian(counts).add_intercept()
        regression.add("region", gmrf.models.leroux(gmrf.Graph(weights)), np.arange(len(counts)))
        return gmrf.Fit(regression).fitted().means()

    measure("model", lambda: gmrf.models.bym2(gmrf.Graph(weights)).precision().data)
    measure("fit", fit)
    measure("areal", lambda: gmrf.areal(gmrf.Graph(weights), counts, expected=1).risk)


def points(values: np.ndarray) -> None:
    table = values.reshape(3, -1).T
    measure("krige", lambda: gmrf.krige(table[:, :2], table[:, 2]).sd)


def pixels(values: np.ndarray) -> None:
    image = values.reshape(math.isqrt(len(values)), -1)
    measure("inpaint", lambda: gmrf.inpaint(image, sd=True).sd)


if __name__ == "__main__":
    with open(sys.argv[2], "rb") as stream:
        given = read_array(stream, float)
    task = {"field": field, "regions": regions, "points": points, "pixels": pixels}[sys.argv[1]]
    task(given, *(read_matrix(Path(file)) for file in sys.argv[3:]))
