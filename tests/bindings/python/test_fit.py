import gmrf
import numpy as np
import pytest
from gmrf import models
from oracles import assert_close, laplacian
from scipy import linalg, optimize, stats

SIZE = 60
TIMES = np.arange(SIZE)
VALUES = 2 + np.sin(TIMES / 4) + np.random.default_rng(0).normal(0, 0.4, SIZE)


def regression(model=None):
    model = model or models.autoregressive(SIZE)
    return gmrf.Regression.gaussian(VALUES).add("time", model, TIMES).add_intercept()


def covariance(noise, sd, correlation):
    return sd**2 * linalg.toeplitz(correlation**TIMES) + noise**2 * np.eye(SIZE)


def profile_likelihood(theta):
    """With the intercept at its generalised least-squares estimate."""
    weights = np.linalg.solve(covariance(*theta), np.ones(SIZE))
    level = weights @ VALUES / weights.sum()
    return stats.multivariate_normal(np.full(SIZE, level), covariance(*theta)).logpdf(VALUES)


def test_models_have_their_precisions():
    series = models.autoregressive(SIZE)
    assert [parameter.name for parameter in series.parameters] == ["sd", "correlation"]
    precision = series.precision({"sd": 2, "correlation": 0.6})
    assert_close(np.linalg.inv(precision.toarray()), covariance(0, 2, 0.6))
    walk = models.random_walk(5)
    assert_close(walk.precision({"sd": 1}).toarray(), laplacian(5, 1).toarray())
    assert walk.null_space().shape == walk.constraints().shape == (5, 1)
    assert walk.loadings() is None
    both = models.kronecker(walk, models.independent(2))
    assert_close(both.precision({"sd": 1}).toarray(), np.kron(laplacian(5, 1).toarray(), np.eye(2)))
    assert models.seasonal(12, 4).null_space().shape == (12, 3)
    with pytest.raises(gmrf.InvalidInput, match="no parameter range among: sd"):
        walk.precision({"range": 1})


def test_the_likelihood_and_its_gradient_match_a_dense_one():
    likelihood = gmrf.MarginalLikelihood(regression(), method="ml")
    theta = np.array([0.5, 0.8, 0.7])
    value, gradient = likelihood.with_gradient(theta)
    assert_close([value, likelihood(theta)], [profile_likelihood(theta)] * 2)
    assert_close(gradient, optimize.approx_fprime(theta, profile_likelihood), 1e-4)


def test_a_fit_finds_the_dense_optimum_and_predicts():
    fit = gmrf.Fit(regression(), method="ml")
    theta = [estimate.estimate for estimate in fit.parameters.values()]
    best = optimize.minimize(
        lambda point: -profile_likelihood(point), [0.5, 0.5, 0.5], bounds=[(0.01, 0.99)] * 3
    )
    assert_close(theta, best.x, 1e-3)
    assert_close(fit.log_likelihood, -best.fun, 1e-7)

    level = fit.coefficients["intercept"].estimate
    smooth = level + covariance(0, *theta[1:]) @ np.linalg.solve(covariance(*theta), VALUES - level)
    fitted = fit.fitted()
    assert_close(fitted.means(), smooth, 1e-8)
    assert_close(
        fitted.quantiles(0.9), stats.norm.ppf(0.9, smooth, fitted.variances() ** 0.5), 1e-7
    )
    assert_close(fit.predict([np.eye(SIZE)[:2]], np.ones(2)).means(), smooth[:2], 1e-8)
    assert_close(fit.predict([None], np.ones(1)).means(), [level], 1e-8)
    left_out = fit.leave_one_out()
    assert_close(left_out.log_score, left_out.log_densities.mean())


def test_a_model_written_in_python_fits_like_the_built_in_one():
    own = models.linear(
        [laplacian(SIZE, 1)],
        lambda theta: [theta[0] ** -2],
        [gmrf.Parameter.positive("sd", 1)],
        null_space=np.ones(SIZE),
        constraints=np.ones(SIZE),
    )
    first = regression(own).set_parameter("time.sd", prior=lambda sd: -0.5 * (sd / 0.1) ** 2)
    second = regression(models.random_walk(SIZE))
    second.set_parameter("time.sd", prior=models.half_normal_prior(0.1))
    found, expected = (gmrf.Fit(each).parameters["time.sd"].estimate for each in (first, second))
    assert_close(found, expected, 1e-4)
    assert found < gmrf.Fit(regression(own)).parameters["time.sd"].estimate - 0.01


@pytest.mark.parametrize("family", ["poisson", "binomial"])
def test_counts_without_variation_give_the_pooled_rate(family):
    counts = np.array([3, 5, 4, np.nan])
    data = getattr(gmrf.Regression, family)(counts, 10).add_intercept()
    data.add("unit", models.independent(4), range(4)).set_parameter(
        "unit.sd", value=1e-4, fixed=True
    )
    expected = np.log(0.4 if family == "poisson" else 0.4 / 0.6)
    assert_close(gmrf.Fit(data, method="ml").coefficients["intercept"].estimate, expected, 1e-4)


def test_a_fit_can_be_stopped_and_passes_on_a_callbacks_error():
    with pytest.raises(gmrf.Cancelled):
        gmrf.Fit(regression(), progress=lambda evaluations, _: evaluations < 3)
    with pytest.raises(gmrf.NotConverged):
        gmrf.Fit(regression(), most_evaluations=2)
    with pytest.raises(ZeroDivisionError):
        gmrf.Fit(regression().set_parameter("time.sd", prior=lambda sd: sd / 0))
    with pytest.raises(TypeError):
        regression().add("other", None, TIMES)
