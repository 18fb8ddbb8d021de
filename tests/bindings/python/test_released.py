"""A pickle that version 0.1.0 wrote, with an object of every class that pickles, still loads."""

import dataclasses
import pickle
from pathlib import Path

import gmrf
import numpy as np
import pytest
from numpy.testing import assert_allclose


@pytest.fixture(scope="module")
def stored():
    return pickle.loads((Path(__file__).parents[2] / "released/version_1.pickle").read_bytes())


def test_a_field_keeps_its_fixes_constraints_null_space_and_options(stored):
    # Random walks on nodes 0-3, 4-5 and 6-7, with x0 = 2, x4 + x5 = 6 and the third left free.
    field = stored["field"]
    assert field.rank() == 5
    assert_allclose(field.log_determinant(), np.log(4))
    proper = field.condition([6], [-1])
    assert_allclose(proper.mean(), [2, 2, 2, 2, 3, 3, -1, -1])
    assert_allclose(proper.variances(), [0, 1, 2, 3, 0.25, 0.25, 0, 1])
    options = gmrf.Options(threads=1, memory_limit=10**9, ordering="amd", expected_factorisations=3)
    assert field.options == stored["options"] == options


def test_a_dense_gaussian_and_a_graph(stored):
    # The mean is (1, 2) and the covariance [[2, 1], [1, 4]].
    assert_allclose(stored["dense"].log_density([1, 2]), -np.log(2 * np.pi * np.sqrt(7)))
    assert_allclose(stored["graph"].weights().toarray(), np.eye(4, k=1) + np.eye(4, k=-1))


def test_results_have_every_field_of_their_class(stored):
    summary = stored["prediction"].summary
    results = [stored[name] for name in ("prediction", "inpainting", "areal", "left_out")]
    for result in [*results, summary, summary.trials[0], summary.parameters["field.sd"]]:
        assert all(hasattr(result, field.name) for field in dataclasses.fields(result))
        assert repr(result)


def test_results_keep_their_values(stored):
    # sin 4x + y, kriged at (0.5, 0.5).
    assert abs(stored["prediction"].mean[0] - (np.sin(2) + 0.5)) < stored["prediction"].sd[0]
    # A ramp with a hole.
    assert_allclose(stored["inpainting"].mean, np.tile(np.arange(5), (5, 1)))
    # The risks account for all 56 cases, where each region expected 10.
    assert_allclose(10 * stored["areal"].risk.sum(), 56)
    # Each of 1, 3, 2 and 6 is predicted by the mean of the others.
    assert_allclose(stored["left_out"].means, (12 - np.array([1, 3, 2, 6])) / 3)


def test_exceptions(stored):
    error, invalid, singular, memory, diverged, cancelled = stored["errors"]
    assert (type(error), str(error)) == (gmrf.Error, "plain")
    assert (type(invalid), invalid.places) == (gmrf.InvalidInput, [1])
    assert (type(singular), singular.cause) == (gmrf.NotPositiveDefinite, "singular")
    assert type(memory) is gmrf.MemoryLimitExceeded
    assert memory.needed_bytes > 1000
    assert (type(diverged), type(cancelled)) == (gmrf.NotConverged, gmrf.Cancelled)
