// Likelihoods, gradients and predictions at given parameters, against dense covariance forms.

#include "inference/posterior.hpp"
#include "common/files.hpp"
#include "gmrf/inference/fit.hpp"
#include "gmrf/models/areal.hpp"
#include "gmrf/models/kronecker.hpp"
#include "gmrf/models/temporal.hpp"
#include "inference/oracle.hpp"

namespace gmrf::testing {
namespace {

constexpr Index rows = 30;
/// The last rows have no value.
constexpr Index known = 26;

/// Two fields, one of them constrained on islands, an intercept and a covariate far from zero.
struct Problem {
  Draws draws{5};
  ModelPointer space = bym2(islands());
  ModelPointer time = autoregressive(9, 2);
  // Regions 3 and 4 are an island without data.
  std::vector<Index> regions = [&] {
    std::vector<Index> drawn = draws.indices(rows, 4);
    std::ranges::replace(drawn, 3, 5);
    drawn.back() = 4;
    return drawn;
  }();
  std::vector<Index> times = draws.indices(rows, 9);
  MatrixXd covariates = draws.normals(rows, 2).array() + 5;
  VectorXd field_theta{{0.7, 0.6, 0.4, 0.5, -0.2}};
  MatrixXd covariance = covariance_at(*space, field_theta.head(2), regions) +
                        covariance_at(*time, field_theta.tail(3), times);

  Problem() { covariates.col(0).setOnes(); }

  [[nodiscard]] static VectorXd with_gaps(VectorXd values) {
    values.tail(rows - known).setConstant(NAN);
    return values;
  }

  [[nodiscard]] Regression completed(Regression regression) const {
    return regression.add("space", space, regions)
        .add("time", time, times)
        .add_intercept()
        .add_covariate("x", covariates.col(1));
  }
};

VectorXd joined(const VectorXd& first, const VectorXd& second) {
  VectorXd both(first.size() + second.size());
  both << first, second;
  return both;
}

/// Checks the gradient, and returns the value.
double checked_value(const Regression& regression, Method method, const VectorXd& theta) {
  MarginalLikelihood likelihood(regression, method);
  VectorXd gradient(theta.size());
  const double value = likelihood(theta, gradient);
  BOOST_TEST(discrepancy(gradient, central_differences(
                                       [&](const VectorXd& at) { return likelihood(at); }, theta)) <
             1e-6);
  return value;
}

Fit fit_at(Regression regression, const VectorXd& theta) {
  for (Index k = 0; k < theta.size(); ++k)
    regression.parameter(regression.parameters()[k].name).fix(theta[k]);
  return Fit(regression);
}

SparseView selection(const std::vector<Index>& sites, Index size) {
  const MatrixXd identity = MatrixXd::Identity(size, size);
  return MatrixXd(identity(sites, Eigen::seqN(0, size))).sparseView();
}

/// Checks a Gaussian or exact fit against universal kriging, where `noise` holds variances.
void check_gaussian(const Regression& regression, const VectorXd& theta, const MatrixXd& covariance,
                    const MatrixXd& covariates, const VectorXd& values, const VectorXd& noise,
                    const std::vector<SparseView>& projections) {
  MatrixXd total = covariance.topLeftCorner(known, known);
  total.diagonal() += noise;
  const MatrixXd seen = covariates.topRows(known);
  const GeneralisedLeastSquares oracle(total, seen, values);
  BOOST_TEST(std::abs(checked_value(regression, Method::ml, theta) - oracle.ml) < 1e-8);
  BOOST_TEST(std::abs(checked_value(regression, Method::reml, theta) - oracle.reml) < 1e-8);

  const Fit fit = fit_at(regression, theta);
  BOOST_TEST(discrepancy({fit["intercept"].estimate, fit["x"].estimate}, oracle.coefficients) <
             1e-9);
  BOOST_TEST(discrepancy({fit["intercept"].sd, fit["x"].sd},
                         oracle.coefficient_covariance.diagonal().cwiseSqrt()) < 1e-9);
  const MatrixXd cross = covariance.leftCols(known);
  const MatrixXd gain = cross * oracle.precision;
  const MatrixXd excess = covariates - gain * seen;
  const MatrixXd posterior = covariance - gain * cross.transpose() +
                             excess * oracle.coefficient_covariance * excess.transpose();
  for (const Marginals& marginals : {fit.fitted(), fit.predict(projections, covariates)}) {
    BOOST_TEST(discrepancy(marginals.means(), gain * values + excess * oracle.coefficients) < 1e-9);
    BOOST_TEST(discrepancy(marginals.variances(), posterior.diagonal()) < 1e-9);
  }

  // The density of one row given the rest is a ratio of restricted likelihoods.
  const LeaveOneOut left_out = fit.leave_one_out();
  const Index last = known - 1;
  const GeneralisedLeastSquares rest(total.topLeftCorner(last, last), seen.topRows(last),
                                     values.head(last));
  BOOST_TEST(std::abs(left_out.log_densities[last] - (oracle.reml - rest.reml)) < 1e-8);
  BOOST_TEST(std::isnan(left_out.log_densities[known]));
  const VectorXd residuals = oracle.projector * values;
  for (Index row = 0; row < known; ++row) {
    const double variance = 1 / oracle.projector(row, row);
    BOOST_TEST(std::abs(left_out.means[row] - (values[row] - variance * residuals[row])) < 1e-8);
    BOOST_TEST(std::abs(left_out.variances[row] + noise[row] - variance) < 1e-8);
  }
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(posterior, Problem)

BOOST_AUTO_TEST_CASE(gaussian_data_match_universal_kriging) {
  const VectorXd values = draws.normals(rows);
  const VectorXd weights = VectorXd::LinSpaced(rows, 0.5, 3);
  check_gaussian(completed(Regression::gaussian(with_gaps(values), weights)),
                 joined(VectorXd{{0.3}}, field_theta), covariance, covariates, values.head(known),
                 0.09 * weights.head(known).cwiseInverse(),
                 {selection(regions, 6), selection(times, 9)});
}

BOOST_AUTO_TEST_CASE(exact_data_with_gaps_match_universal_kriging) {
  const ModelPointer model = sar(lattice_graph(6));
  std::vector<Index> sites(rows);
  for (Index row = 0; row < rows; ++row) sites[row] = row * 7 % 36;
  const VectorXd values = draws.normals(rows);
  const VectorXd theta{{0.8, 0.2}};
  Regression regression = Regression::exact(with_gaps(values));
  regression.add("field", model, sites).add_intercept().add_covariate("x", covariates.col(1));
  check_gaussian(regression, theta, covariance_at(*model, theta, sites), covariates,
                 values.head(known), VectorXd::Zero(known), {selection(sites, 36)});
}

BOOST_AUTO_TEST_CASE(a_free_direction_counts_as_a_coefficient) {
  const VectorXd values = draws.normals(rows);
  const ModelPointer walk = random_walk(9, 2);
  Regression regression = Regression::gaussian(values);
  regression.add("walk", walk, times).add_intercept();
  MatrixXd trend = covariates;
  for (Index row = 0; row < rows; ++row) trend(row, 1) = (times[row] - 4) / std::sqrt(60.0);
  const MatrixXd total = covariance_at(*walk, {0.1}, times) + 0.25 * MatrixXd::Identity(rows, rows);
  const double expected = GeneralisedLeastSquares(total, trend, values).reml;
  BOOST_TEST(std::abs(checked_value(regression, Method::reml, VectorXd{{0.5, 0.1}}) - expected) <
             1e-8);
  regression.add_covariate("year", trend.col(1));
  BOOST_TEST(
      mentions(refusal([&] { const Fit fit(regression); }), "year is collinear with a direction"));
}

BOOST_AUTO_TEST_CASE(an_interaction_with_dependent_constraints_and_no_coefficients) {
  const ModelPointer model = kronecker(random_walk(4), icar(islands()));
  const std::vector<Index> sites = draws.indices(rows, 24);
  const VectorXd values = draws.normals(rows);
  const MatrixXd total =
      covariance_at(*model, {0.7}, sites) + 0.25 * MatrixXd::Identity(rows, rows);
  const double expected = GeneralisedLeastSquares(total, covariates, values).ml;
  const VectorXd residuals =
      values - covariates * GeneralisedLeastSquares(total, covariates, values).coefficients;
  const Regression regression = Regression::gaussian(residuals).add("both", model, sites);
  BOOST_TEST(std::abs(checked_value(regression, Method::reml, VectorXd{{0.5, 0.7}}) - expected) <
             1e-8);
}

// At the mode, Laplace's approximation is a Gaussian likelihood of working values, times the ratio
// of the true densities to the Gaussian ones.
BOOST_AUTO_TEST_CASE(poisson_data_match_a_dense_laplace_approximation) {
  const VectorXd expected = VectorXd::LinSpaced(rows, 1, 9);
  const VectorXd counts =
      draws.poisson(expected.cwiseProduct((0.5 * draws.normals(rows)).array().exp().matrix()));
  const MatrixXd prior = covariance.topLeftCorner(known, known);
  const MatrixXd seen = covariates.topRows(known);
  VectorXd mode = VectorXd::Zero(known);
  VectorXd mean;
  double value = 0;
  for (int step = 0; step < 30; ++step) {
    const VectorXd rates = expected.head(known).array() * mode.array().exp();
    const VectorXd working = mode + (counts.head(known) - rates).cwiseQuotient(rates);
    const MatrixXd noise = rates.cwiseInverse().asDiagonal();
    const GeneralisedLeastSquares oracle(prior + noise, seen, working);
    value = oracle.reml;
    for (Index i = 0; i < known; ++i) {
      value += counts[i] * std::log(rates[i]) - rates[i] - std::lgamma(counts[i] + 1) +
               (std::log(2 * M_PI / rates[i]) + rates[i] * std::pow(working[i] - mode[i], 2)) / 2;
    }
    const MatrixXd posterior = noise - noise * oracle.projector * noise;
    mode = working - noise * (oracle.projector * working);
    mean = mode - posterior * rates.cwiseProduct(posterior.diagonal()) / 2;
  }
  const Regression regression = completed(Regression::poisson(with_gaps(counts), expected));
  BOOST_TEST(std::abs(checked_value(regression, Method::reml, field_theta) - value) < 1e-8);
  checked_value(regression, Method::ml, joined(field_theta, VectorXd{{0.4, -0.1}}));
  const Fit fit = fit_at(regression, field_theta);
  const std::vector<double> means = fit.fitted().means();
  BOOST_TEST(discrepancy({means.data(), known, 1, known}, mean) < 1e-8);
  BOOST_TEST(
      discrepancy(fit.predict({selection(regions, 6), selection(times, 9)}, covariates).means(),
                  means) < 1e-8);

  // Leaving a row out comes close to fitting without it.
  VectorXd fewer = with_gaps(counts);
  fewer[known - 1] = NAN;
  const Fit rest = fit_at(completed(Regression::poisson(fewer, expected)), field_theta);
  const LeaveOneOut left_out = fit.leave_one_out();
  BOOST_TEST(std::abs(left_out.means[known - 1] - rest.fitted().means()[known - 1]) <
             0.1 * std::sqrt(left_out.variances[known - 1]));
  BOOST_TEST(std::abs(left_out.log_densities[known - 1] -
                      (fit.log_likelihood() - rest.log_likelihood())) < 0.05);
}

BOOST_AUTO_TEST_CASE(binomial_data_match_quadrature) {
  const VectorXd trials = VectorXd::Constant(rows, 40);
  const VectorXd successes = draws.binomial(40, draws.normals(rows).array() - 0.5);
  const Regression whole = completed(Regression::binomial(with_gaps(successes), trials));
  checked_value(whole, Method::reml, field_theta);
  checked_value(whole, Method::ml, joined(field_theta, VectorXd{{0.4, -0.1}}));

  // One row, whose posterior has the mode −1.62.
  double mass = 0;
  double moment = 0;
  for (int k = -600; k <= 600; ++k) {
    const double x = k / 100.0;
    const double density = std::exp(-x * x / 2 + 5 * x - 40 * std::log1p(std::exp(x))) * 658008 /
                           std::sqrt(2 * M_PI) / 100;
    mass += density;
    moment += x * density;
  }
  const Fit fit =
      fit_at(Regression::binomial({5}, {40}).add("effect", independent(1), std::vector{0}),
             VectorXd{{1.0}});
  BOOST_TEST(std::abs(fit.log_likelihood() - std::log(mass)) < 0.01);
  BOOST_TEST(std::abs(fit.fitted().means()[0] - moment / mass) < 0.002);
  BOOST_TEST(std::abs(fit.leave_one_out().log_score - std::log(mass)) < 1e-4);
}

// With independent effects of sd 6, the posterior is a product given the intercept, so two nested
// sums give each risk. The Gaussians' own E exp η is thousands of times too large.
BOOST_AUTO_TEST_CASE(risks_of_sparse_counts_match_quadrature) {
  constexpr Index size = 30;
  constexpr double sd = 6;
  double mass = 0;
  VectorXd moments = VectorXd::Zero(3);  // For the counts 0, 1 and 2.
  for (int k = -200; k <= 50; ++k) {
    VectorXd sums = VectorXd::Zero(4);  // Of exp(power · η) p(0 | η) p(η | intercept).
    for (int j = -500; j <= 25; ++j) {
      const double weight = std::exp(-std::exp(j / 5.0) - std::pow((j - k) / 5.0 / sd, 2) / 2);
      for (int power = 0; power < 4; ++power) sums[power] += weight * std::exp(power * j / 5.0);
    }
    const double density = std::pow(sums[0], size - 2) * sums[1] * sums[2];
    mass += density;
    moments += density * sums.tail(3).cwiseQuotient(sums.head(3));
  }
  VectorXd counts = VectorXd::Zero(size + 1);
  counts.head(3) << 0, 1, 2;
  counts[size] = NAN;
  const Eigen::VectorXi sites = Eigen::VectorXi::LinSpaced(size + 1, 0, size);
  const Fit fit = fit_at(
      Regression::poisson(counts).add("effect", independent(size + 1), sites).add_intercept(),
      VectorXd{{sd}});
  const std::vector<double> risks = fit.fitted().exponential_means();
  for (int row = 0; row < 3; ++row) {
    BOOST_TEST(std::abs(std::log2(risks[row] * mass / moments[row])) < (row == 0 ? 1 : 0.4));
  }
  BOOST_TEST(std::abs(std::log(risks[size]) - fit.fitted().quantiles(0.5)[size]) < 1e-6);
  const Marginals predicted =
      fit.predict({Eigen::SparseMatrix<double>(MatrixXd::Identity(1, size + 1).sparseView())},
                  MatrixXd::Ones(1, 1));
  BOOST_TEST(std::abs(std::log(predicted.exponential_means()[0]) - predicted.quantiles(0.5)[0]) <
             1e-6);
}

// With two equally likely values of θ, a row's density given the rest is a ratio of two evidences.
BOOST_AUTO_TEST_CASE(leaving_a_row_out_reweights_the_parameters) {
  const VectorXd values = draws.normals(rows);
  const auto model = std::make_shared<const StackedModel>(
      completed(Regression::gaussian(values)).data(), Options{});
  MixturePosterior mixture{model, Method::bayes, {}, {}};
  ModeFinder finder(*model, Method::bayes);
  constexpr Index last = rows - 1;
  double evidence = 0;
  double without_last = 0;
  for (const double noise : {0.7, 1.1}) {
    const VectorXd theta = joined(VectorXd{{noise}}, field_theta);
    const Mode& mode = finder.find({theta.begin(), theta.end()});
    mixture.parts.emplace_back(mode, Dispersion(mode));
    const MatrixXd total = covariance + noise * noise * MatrixXd::Identity(rows, rows);
    evidence += mixture.weights.emplace_back(
        std::exp(GeneralisedLeastSquares(total, covariates, values).reml));
    without_last += std::exp(GeneralisedLeastSquares(total.topLeftCorner(last, last),
                                                     covariates.topRows(last), values.head(last))
                                 .reml);
  }
  for (double& weight : mixture.weights) weight /= evidence;
  BOOST_TEST(std::abs(mixture.leave_one_out().log_densities[last] -
                      std::log(evidence / without_last)) < 1e-9);
}

BOOST_AUTO_TEST_CASE(a_mixture_has_the_quantiles_of_its_distribution) {
  const Marginals normal({{1, {1}, {4}}});
  BOOST_TEST(std::abs(normal.quantiles(0.975)[0] - (1 + 2 * 1.959963984540054)) < 1e-9);
  BOOST_TEST(std::abs(normal.exponential_means()[0] - std::exp(3)) < 1e-12);
  const Marginals mixture({{0.25, {-6, 3}, {0.01, 0}}, {0.75, {2, 3}, {4, 0}}});
  BOOST_TEST(discrepancy(mixture.variances(), {15.0025, 0}) < 1e-14);
  for (const double probability : {0.001, 0.2, 0.3, 0.975}) {
    const std::vector<double> quantiles = mixture.quantiles(probability);
    BOOST_TEST(std::abs(mixture.probabilities_above(quantiles[0])[0] - (1 - probability)) < 1e-6);
    BOOST_TEST(quantiles[1] == 3);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace gmrf::testing
