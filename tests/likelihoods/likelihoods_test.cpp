// Each distribution against its textbook density.
#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/poisson.hpp>

#include "common/files.hpp"
#include "likelihoods/likelihood.hpp"

namespace gmrf::testing {
namespace {

using Density = std::function<double(double value, double size, double predictor, double sd)>;

double derivative(const std::function<double(double)>& function, double at) {
  return (function(at + 1e-5) - function(at - 1e-5)) / 2e-5;
}

void check_near(double actual, double expected, double tolerance = 1e-7) {
  BOOST_TEST(std::abs(actual - expected) < tolerance * (1 + std::abs(expected)),
             actual << " should be " << expected);
}

void check_row(const Likelihood& likelihood, Index row, const Density& density) {
  constexpr double eta = 0.4;
  constexpr double sd = 0.7;
  const auto exact = [&](double predictor, double noise) {
    return density(likelihood.value(row), likelihood.size(row), predictor, noise);
  };
  const auto at = [&](double predictor, double noise) {
    return likelihood.at(row, predictor, std::array{noise});
  };
  const std::array theta{sd};
  const RowLikelihood term = at(eta, sd);
  check_near(term.value + likelihood.constant(row) + likelihood.normaliser(theta),
             std::log(exact(eta, sd)));
  check_near(term.score, derivative([&](double x) { return std::log(exact(x, sd)); }, eta));
  check_near(term.weight, derivative([&](double x) { return -at(x, sd).score; }, eta));
  check_near(term.skewness, derivative([&](double x) { return at(x, sd).weight; }, eta));
  const RowLikelihood slope = likelihood.slope(row, eta, theta, 0);
  check_near(slope.value, derivative([&](double s) { return std::log(exact(eta, s)); }, sd));
  check_near(slope.score, derivative([&](double s) { return at(eta, s).score; }, sd));
  check_near(slope.weight, derivative([&](double s) { return at(eta, s).weight; }, sd));

  double mass = 0;
  double moment = 0;
  double highest = 0;
  double mode = 0;
  for (int k = -8000; k <= 6000; ++k) {
    const double x = k / 1000.0;
    const double height = exact(x, sd) * pdf(boost::math::normal(-0.5, 1.2), x) / 1000;
    mass += height;
    moment += height * at(x, sd).weight;
    if (height > highest) mode = x;
    highest = std::max(highest, height);
  }
  const RowIntegral integral = likelihood.integral(row, -0.5, 1.44, mode, theta);
  check_near(integral.log_density, std::log(mass), 1e-4);
  check_near(integral.weight, moment / mass, 1e-4);
}

void check_density(const LikelihoodPointer& likelihood, const Density& density) {
  BOOST_TEST((likelihood->observed() == std::vector<Index>{0, 2, 3}));
  for (const Index row : likelihood->observed()) {
    BOOST_TEST_CONTEXT("row " << row) { check_row(*likelihood, row, density); }
  }
}

}  // namespace

BOOST_AUTO_TEST_SUITE(likelihoods)

BOOST_AUTO_TEST_CASE(gaussian) {
  check_density(gaussian_likelihood({-1, NAN, 0.3, 2}, {1, 1, 4, 0.5}),
                [](double value, double weight, double predictor, double sd) {
                  return pdf(boost::math::normal(predictor, sd / std::sqrt(weight)), value);
                });
}

BOOST_AUTO_TEST_CASE(poisson) {
  check_density(poisson_likelihood({0, 0, 3, 40}, {2, 0, 0.5, 30}),
                [](double count, double expected, double predictor, double /*sd*/) {
                  return pdf(boost::math::poisson(expected * std::exp(predictor)), count);
                });
}

BOOST_AUTO_TEST_CASE(binomial) {
  check_density(binomial_likelihood({0, 0, 3, 9}, {1, 0, 10, 9}),
                [](double successes, double trials, double predictor, double /*sd*/) {
                  return pdf(boost::math::binomial(trials, 1 / (1 + std::exp(-predictor))),
                             successes);
                });
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace gmrf::testing
