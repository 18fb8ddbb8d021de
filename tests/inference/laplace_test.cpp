// The mode finder and the likelihood built on it, each alone, on groups with an intercept.
#include "inference/laplace.hpp"

#include "common/files.hpp"
#include "gmrf/models/temporal.hpp"
#include "inference/oracle.hpp"

namespace gmrf::testing {
namespace {

/// Four groups of three rows.
struct Groups {
  const std::vector<Index> group{0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3};
  const VectorXd values{{0, 1, 0, 4, 9, 5, 2, 2, 3, 20, 31, 12}};

  [[nodiscard]] std::shared_ptr<const StackedModel> stacked(Regression regression) const {
    regression.add("group", independent(4), group).add_intercept();
    return std::make_shared<const StackedModel>(regression.data(), Options{});
  }
};

/// A likelihood that has a parameter and is not quadratic: y ~ Poisson(exp(θη)).
class TemperedPoisson : public Likelihood {
 public:
  explicit TemperedPoisson(const VectorView& counts) : Likelihood(counts, {}, {}, [](auto...) {}) {}

  RowLikelihood at(Index row, double eta, ParameterValues theta) const override {
    const double t = theta[0];
    const double mean = std::exp(t * eta);
    return {value(row) * t * eta - mean, t * (value(row) - mean), t * t * mean, t * t * t * mean};
  }
  RowLikelihood slope(Index row, double eta, ParameterValues theta, Index /*k*/) const override {
    const double t = theta[0];
    const double mean = std::exp(t * eta);
    return {eta * (value(row) - mean), value(row) - mean - t * eta * mean,
            t * mean * (2 + t * eta)};
  }
  double constant(Index row) const override { return -log_factorial(value(row)); }
  double rough_predictor(Index /*row*/) const override { return 1; }
  std::vector<Parameter> parameters() const override { return {Parameter::positive("t", 1)}; }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(laplace, Groups)

BOOST_AUTO_TEST_CASE(the_gaussian_mode_shrinks_each_group_towards_the_mean) {
  const auto model = stacked(Regression::gaussian(values));
  const Latent point = ModeFinder(*model, Method::reml).find({2, 3}).point;
  const VectorXd deviations = values.reshaped(3, 4).colwise().mean().array() - values.mean();
  BOOST_TEST(discrepancy(point.fields, 9 / (9 + 4.0 / 3) * deviations) < 1e-12);
  BOOST_TEST(discrepancy(point.coefficients, {values.mean()}) < 1e-12);
}

// At the mode, each group's surplus of cases is x/sd². A free intercept makes those sum to zero.
BOOST_AUTO_TEST_CASE(the_mode_of_counts_solves_the_score_equations_from_any_start) {
  const auto model = stacked(Regression::poisson(values));
  const VectorXd cases = values.reshaped(3, 4).colwise().sum();
  const auto check_balance = [&](const Latent& point, double sd) {
    const VectorXd expected = 3 * (point.fields.array() + point.coefficients[0]).exp();
    BOOST_TEST(discrepancy(cases - expected, point.fields / (sd * sd)) < 1e-8);
  };
  ModeFinder joint(*model, Method::reml);
  ModeFinder held(*model, Method::ml);
  for (const double sd : {0.05, 20.0, 1.0}) {
    check_balance(joint.find({sd}).point, sd);
    BOOST_TEST(std::abs(joint.last().point.fields.sum()) < 1e-8);
    check_balance(held.find({sd, -6}).point, sd);
    BOOST_TEST(held.last().point.coefficients[0] == -6);
  }
}

// The contrasts are independent: 8 within groups of variance σ², and 3 between of σ² + 3τ².
BOOST_AUTO_TEST_CASE(the_restricted_likelihood_is_that_of_the_analysis_of_variance) {
  const VectorXd means = values.reshaped(3, 4).colwise().mean();
  const double between = 3 * (means.array() - values.mean()).square().sum();
  const double within = (values.array() - values.mean()).square().sum() - between;
  constexpr double noise = 2;
  constexpr double sd = 3;
  constexpr double small = noise * noise;
  constexpr double large = small + 3 * sd * sd;
  LaplaceLikelihood likelihood(stacked(Regression::gaussian(values)), Method::reml);
  BOOST_TEST(discrepancy({-2 * likelihood.evaluate({noise, sd})},
                         {11 * std::log(2 * M_PI) + std::log(12) + 8 * std::log(small) +
                          3 * std::log(large) + within / small + between / large}) < 1e-12);
  const VectorXd of_small{{2 * noise, 0}};  // The derivatives of the two variances.
  const VectorXd of_large{{2 * noise, 6 * sd}};
  BOOST_TEST(discrepancy(likelihood.gradient(),
                         of_small * (within / small - 8) / (2 * small) +
                             of_large * (between / large - 3) / (2 * large)) < 1e-12);
  const MatrixXd information = of_small * of_small.transpose() * within / (2 * std::pow(small, 3)) +
                               of_large * of_large.transpose() * between / (2 * std::pow(large, 3));
  BOOST_TEST(discrepancy(likelihood.information(std::vector<Index>{0, 1}, std::vector{1.0, 1.0}),
                         information) < 1e-5);
}

// Tempering by t is the Poisson model with the sd and the intercept t times as large.
BOOST_AUTO_TEST_CASE(a_new_likelihood_needs_only_its_own_derivatives) {
  const auto poisson = stacked(Regression::poisson(values));
  RegressionData data = *poisson->data;
  data.likelihood = std::make_shared<const TemperedPoisson>(values);
  data.fields[0].first_parameter = 1;
  LaplaceLikelihood tempered(
      std::make_shared<const StackedModel>(std::make_shared<const RegressionData>(data), Options{}),
      Method::ml);
  LaplaceLikelihood plain(poisson, Method::ml);
  BOOST_TEST(discrepancy({tempered.evaluate({2, 0.4, 0.5})}, {plain.evaluate({0.8, 1})}) < 1e-10);
  const std::vector<double> slopes = plain.gradient();
  BOOST_TEST(discrepancy(tempered.gradient(),
                         {0.4 * slopes[0] + 0.5 * slopes[1], 2 * slopes[0], 2 * slopes[1]}) < 1e-8);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace gmrf::testing
