import gmrf
import numpy as np
import pytest
from oracles import PATH, TRIDIAGONAL, assert_close, lattice
from scipy import sparse, stats

PRECISION = lattice(4)
COVARIANCE = np.linalg.inv(PRECISION.toarray())
MEAN = np.sin(np.arange(16))
DESIGN = np.random.default_rng(1).normal(size=(3, 16))


@pytest.fixture
def field():
    return gmrf.Field(PRECISION, MEAN)


def test_moments_match_the_dense_inverse(field):
    assert_close(field.mean(), MEAN)
    assert_close(gmrf.Field.canonical(PRECISION, MEAN).mean(), COVARIANCE @ MEAN)
    assert_close(field.variances(), COVARIANCE.diagonal())
    assert_close(gmrf.Field(PRECISION, MEAN).moments(), [MEAN, COVARIANCE.diagonal()])
    assert_close(field.mean(DESIGN), DESIGN @ MEAN)
    assert_close(field.variances(DESIGN), (DESIGN @ COVARIANCE @ DESIGN.T).diagonal())
    assert_close(field.covariances([0, 3], [15, 2]), COVARIANCE[[0, 3], [15, 2]])
    blocks = [COVARIANCE[k : k + 2, k : k + 2] for k in range(0, 16, 2)]
    assert_close(field.covariance_blocks(2), blocks)
    first, second = field.group_covariances([[9, 1, 4], np.array([1])])
    assert_close(first, COVARIANCE[np.ix_([9, 1, 4], [9, 1, 4])])
    assert_close(second, [[COVARIANCE[1, 1]]])
    assert_close(field.selected_inverse().toarray(), COVARIANCE * (PRECISION.toarray() != 0))
    assert 0 < field.error_estimate() < 1e-12


def test_densities_match_scipy(field):
    oracle = stats.multivariate_normal(MEAN, COVARIANCE)
    assert_close(field.log_density(MEAN**2), oracle.logpdf(MEAN**2))
    assert_close(field.entropy(), oracle.entropy())
    assert_close(field.log_determinant(), -np.linalg.slogdet(COVARIANCE)[1])
    assert_close(field.kl_divergence(gmrf.Field(PRECISION)), MEAN @ PRECISION @ MEAN / 2)
    of_data = stats.multivariate_normal(DESIGN @ MEAN, DESIGN @ COVARIANCE @ DESIGN.T + np.eye(3))
    assert_close(field.log_evidence(DESIGN, [1, 2, 3], sd=1), of_data.logpdf([1, 2, 3]))


@pytest.mark.parametrize("noise", [{"sd": 0.5}, {"sd": [0.5] * 3}, {"precision": 4 * np.eye(3)}])
def test_observing_follows_the_kalman_update(field, noise):
    data = np.array([1, -2, 0.5])
    for given, design in ((DESIGN, DESIGN), ([7, 2, 7], np.eye(16)[[7, 2, 7]])):
        gain = COVARIANCE @ design.T @ np.linalg.inv(design @ COVARIANCE @ design.T + np.eye(3) / 4)
        posterior = field.observe(given, data, **noise)
        assert_close(posterior.mean(), MEAN + gain @ (data - design @ MEAN))
        assert_close(posterior.variances(), (COVARIANCE - gain @ design @ COVARIANCE).diagonal())


def test_a_marginal_differs_from_a_conditional():
    field = gmrf.Field.canonical(TRIDIAGONAL, [0, 0, 4])
    kept = field.marginal([0, 1])
    assert_close(kept.precision().toarray(), [[2, -1], [-1, 1.5]])
    assert_close(kept.mean(), [1, 2])
    for nodes in (2, [2], [False, False, True]):
        fixed = field.condition(nodes, 0)
        assert fixed.free_nodes().tolist() == [0, 1]
        assert_close(fixed.variances(), [2 / 3, 2 / 3, 0])


def test_a_product_adds_precisions():
    joined = gmrf.Field(PATH).product(gmrf.Field([[1]], [5]), [0])
    assert_close(joined.mean(), [5, 5, 5])
    assert_close(joined.variances(), [1, 2, 3])


def test_an_intrinsic_field_answers_only_what_it_determines():
    field = gmrf.Field(PATH)
    with pytest.raises(gmrf.NotPositiveDefinite) as caught:
        field.variances()
    assert (caught.value.cause, sorted(caught.value.places)) == ("singular", [0, 1, 2])
    assert (field.rank(), field.null_space().shape) == (2, (3, 1))
    assert_close(field.variances([1, 0, -1]), [2])
    assert_close(field.with_null_space(np.ones(3)).log_determinant(), np.log(3))
    for centred in (field.sum_to_zero(), field.constrain(np.ones(3), 0)):
        assert_close(centred.variances(), np.array([5, 2, 5]) / 9)


@pytest.mark.parametrize("channels", [1, 3])
def test_draws_have_the_fields_moments(channels):
    means = np.outer(MEAN, np.arange(1, channels + 1)).squeeze()
    field = gmrf.Field(PRECISION, means)
    assert_close(field.mean(), means)
    assert field.sample(0, 1).shape == (0, *means.shape)
    draws = field.sample(4000, seed=1)
    assert_close(draws.mean(axis=0), means, 0.1)
    assert np.array_equal(draws[:5], field.sample(5, seed=1))
    # With unit vectors as the last channel's noise, its outer products sum to the covariance.
    normals = np.zeros((16, 16, channels))
    normals[:, :, -1] = np.eye(16)
    deviations = (field.sample_from(normals.squeeze()) - means).reshape(normals.shape)
    assert_close(deviations[:, :, -1].T @ deviations[:, :, -1], COVARIANCE)
    assert not deviations[:, :, :-1].any()


def test_a_dense_gaussian_agrees_with_its_field(field):
    nodes = [5, 0, 9]
    joint = field.joint(nodes)
    block = COVARIANCE[np.ix_(nodes, nodes)]
    assert_close(joint.covariance(), block)
    assert_close(joint.precision(), np.linalg.inv(block))
    assert_close(joint.log_density(0), stats.multivariate_normal(MEAN[nodes], block).logpdf(0))
    given = gmrf.DenseGaussian(MEAN, COVARIANCE).condition([1, 2], [3, 4]).marginal(nodes)
    assert_close(given.mean(), field.condition([1, 2], [3, 4]).mean()[nodes])


@pytest.mark.parametrize("backend", ["native", "cholmod"])
def test_a_cholesky_factors_in_a_loop(backend):
    options = gmrf.Options(backend=backend, threads=1, expected_factorisations=4)
    analysis = gmrf.Analysis(PRECISION, order=np.arange(16)[::-1], options=options)
    assert (analysis.size, analysis.options) == (16, options)
    factor = gmrf.Cholesky(analysis=analysis)
    for shift in (None, 0.5, MEAN**2, 2):
        factor.refactor(sparse.tril(PRECISION), triangle="lower", shift=shift)
        inverse = np.linalg.inv(PRECISION + np.eye(16) * (0 if shift is None else shift))
        assert_close(factor.solve(MEAN), inverse @ MEAN)
        assert_close(factor.solve(DESIGN.T), inverse @ DESIGN.T)
        assert_close(factor.inverse_diagonal(), inverse.diagonal())
        assert_close(factor.selected_inverse()[0, 1], inverse[0, 1])
        assert_close(factor.log_determinant(), -np.linalg.slogdet(inverse)[1])
    with pytest.raises(np.linalg.LinAlgError):
        factor.refactor(-PRECISION)
    with pytest.raises(gmrf.Error, match="no factor"):
        factor.solve(MEAN)
    assert_close(
        gmrf.Field(2 * PRECISION, analysis=analysis).variances(), COVARIANCE.diagonal() / 2
    )


def test_a_matrix_formed_in_single_precision_is_symmetric_enough():
    rng = np.random.default_rng(2)
    jacobian = sparse.csr_array(rng.normal(size=(30, 6)).astype("f4"))
    weights = sparse.diags_array(rng.uniform(1, 3, 30).astype("f4"))
    normal = jacobian.T @ weights @ jacobian
    assert (normal != normal.T).nnz > 0
    expected = np.linalg.slogdet(normal.toarray().astype("f8"))[1]
    assert gmrf.Cholesky(normal).log_determinant() == pytest.approx(expected, abs=1e-5)


def test_the_inverse_of_a_singular_matrix_is_refused():
    for weight in np.arange(1, 30) / 7:
        with pytest.raises(gmrf.NotPositiveDefinite, match="singular"):
            gmrf.Cholesky(weight * np.array([[1, -1], [-1, 1]])).inverse_diagonal()
