import pickle

import gmrf
import numpy as np
import pytest
from gmrf import models
from oracles import PATH, assert_close, laplacian


def test_a_graph_has_its_models():
    graph = gmrf.Graph.from_neighbours([[1], [0, 2], [1], [4], [3], []])
    graph = pickle.loads(pickle.dumps(graph))
    assert (graph.size, graph.edges, graph.components) == (6, 3, 3)
    assert_close(models.icar_scale_factors(graph), [0.4093368332] * 3 + [0.25, 0.25, 1], 1e-9)
    assert_close(models.icar(graph).precision({"sd": 1}).toarray()[:3, :3], PATH)
    proper = np.eye(6) - 0.3 * graph.weights().toarray()
    values = {"sd": 1, "lambda": 0.3}
    assert_close(models.car(graph).precision(values).toarray(), proper)
    assert_close(models.sar(graph).precision(values).toarray(), proper @ proper)
    assert models.bym2(graph).loadings().shape == (6, 12)


def test_smoothing_beats_the_raw_rates():
    random = np.random.default_rng(0)
    graph = gmrf.Graph(laplacian(10) < 0)
    exposure = random.normal(size=100)
    truth = 0.5 * np.sin(np.arange(100) // 10 / 2) + 0.3 * exposure
    counts = random.poisson(8 * np.exp(truth)).astype(float)
    raw_error = np.mean((counts / 8 - np.exp(truth)) ** 2)
    counts[7] = np.nan
    result = gmrf.areal(graph, counts, expected=8, covariates=exposure)
    assert np.mean((result.risk - np.exp(truth)) ** 2) < raw_error / 2
    assert np.mean((result.lower < truth) & (truth < result.upper)) > 0.9
    slope = result.coefficients["covariate_1"]
    assert abs(slope.estimate - 0.3) < 3 * slope.sd < 0.2
    assert gmrf.areal(graph, counts, trials=50, model="icar", method="reml").risk is None
    with pytest.raises(TypeError, match="at most one"):
        gmrf.areal(graph, counts, expected=8, trials=50)
