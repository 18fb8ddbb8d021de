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


def test_one_way_and_standardised_weights_give_the_plain_graph():
    path = np.eye(4, k=1) + np.eye(4, k=-1)
    with pytest.warns(UserWarning, match="row-standardised"):
        assert_close(gmrf.Graph(path / path.sum(1)[:, None]).weights().toarray(), path)
    with pytest.warns(UserWarning, match="one way count both ways: 2 of 3"):
        nearest = gmrf.Graph.from_neighbours([[1], [0], [1], [2]])
    assert_close(nearest.weights().toarray(), path)


def test_a_population_stands_for_expected_counts():
    path = np.eye(4, k=1) + np.eye(4, k=-1)
    counts, people = [3, 5, np.nan, 12], np.array([1000, 3000, 500, 6000])
    result = gmrf.areal(path, counts, exposure=people)
    assert result.overall_rate == 0.002
    assert_close(
        result.risk, gmrf.areal(gmrf.Graph(path), counts, expected=people / 500).risk, 1e-6
    )
    with pytest.warns(UserWarning, match="500 times the cases"):
        gmrf.areal(path, counts, expected=people)


def test_rows_find_their_regions():
    neighbours = [[1], [0, 2], [1]]
    graph = pickle.loads(pickle.dumps(gmrf.Graph.from_neighbours(neighbours, ["Ayr", "Fife", 701])))
    assert list(graph.join({"y": [1, 2, 3], "where": ["0701", "ayr", "Fife"]})) == [2, 0, 1]
    assert list(graph.join([701.0, 701.0])) == [2, 2]
    with pytest.raises(gmrf.InvalidInput, match='"Perth" in row 1'):
        graph.join(["Ayr", "Perth"])
    counted, table = gmrf.Graph.from_neighbours(neighbours), {"rank": [2, 0, 1]}
    with pytest.raises(gmrf.InvalidInput, match="id=rank, or id=row"):
        counted.join(table)
    assert list(counted.join(table, "rank")) == [2, 0, 1]
    assert list(counted.join(table, "row")) == [0, 1, 2]


def test_a_category_gets_a_coefficient_for_each_level_but_the_first():
    path = gmrf.Graph(np.eye(12, k=1) + np.eye(12, k=-1))
    counts = [3, 9, 14, 5, 8, 19, 4, 11, 17, 6, 7, 21]
    land = np.array(["farm", "town", "wood"] * 4)
    typed = gmrf.areal(path, counts, expected=10, covariates={"land": land})
    indicators = {"landtown": 1.0 * (land == "town"), "landwood": 1.0 * (land == "wood")}
    plain = gmrf.areal(path, counts, expected=10, covariates=indicators)
    assert typed.coefficients == plain.coefficients
    assert list(typed.coefficients) == ["intercept", "landtown", "landwood"]
