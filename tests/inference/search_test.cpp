// The search and the integrator, on functions whose answers are known in closed form.
#include "inference/search.hpp"

#include <numbers>

#include "common/files.hpp"
#include "gmrf/support/errors.hpp"
#include "inference/integration.hpp"
#include "inference/oracle.hpp"

namespace gmrf::testing {
namespace {

/// A function of (x, y) on a square about its start at the origin. Its information is the identity.
class Surface : public Objective {
 public:
  using Height = std::function<double(double, double)>;

  explicit Surface(Height height, double reach = 30)
      : height_(std::move(height)),
        box_{VectorXd::Zero(2), VectorXd::Constant(2, -reach), VectorXd::Constant(2, reach),
             VectorXd::Zero(2)} {}

  [[nodiscard]] const SearchBox& box() const override { return box_; }
  VectorXd gradient() override {
    return central_differences([&](const VectorXd& at) { return evaluate(at); }, last_point());
  }
  MatrixXd information() override { return MatrixXd::Identity(2, 2); }

 private:
  double evaluate(const VectorXd& point) override { return height_(point[0], point[1]); }

  Height height_;
  SearchBox box_;
};

/// A curved ridge with its top at (1, 1), where minus the Hessian is [42 −20; −20 10].
double ridge(double x, double y) { return -std::pow(1 - x, 2) - 5 * std::pow(y - x * x, 2); }

constexpr Stopping thorough{1e-12, 300};

}  // namespace

BOOST_AUTO_TEST_SUITE(search)

BOOST_AUTO_TEST_CASE(a_curved_ridge_is_climbed_and_its_curvature_inverted) {
  Surface surface(ridge);
  const Optimum top = maximise(surface, thorough).value();
  BOOST_TEST(discrepancy(top.point, {1, 1}) < 1e-4);
  BOOST_TEST(discrepancy(optimum_covariance(surface, top, 2), MatrixXd{{0.5, 1}, {1, 2.1}}) < 1e-2);
}

BOOST_AUTO_TEST_CASE(a_limit_holds_one_coordinate_and_leaves_the_other_free) {
  Surface surface([](double x, double y) { return x - 2 * std::pow(y - x / 2, 2); }, 3);
  const Optimum top = maximise(surface, thorough).value();
  BOOST_TEST(discrepancy(top.point, {3, 1.5}) < 1e-5);
  BOOST_TEST((top.on_boundary == std::vector{true, false}));
  const MatrixXd covariance = optimum_covariance(surface, top, 2);
  BOOST_TEST(std::isnan(covariance(0, 0)));
  BOOST_TEST(std::abs(covariance(1, 1) - 0.25) < 1e-6);
}

BOOST_AUTO_TEST_CASE(a_failure_says_why_and_where) {
  Surface slow(ridge);
  BOOST_TEST(mentions(maximise(slow, {1e-12, 3}).error().cause, "still rising after 3"));
  Surface walled([](double x, double y) {
    return x < 0.5 ? 1000 * x - y * y : throw InvalidInput("beyond the wall");
  });
  const SearchFailure failure = maximise(walled, thorough).error();
  BOOST_TEST(mentions(failure.cause, "cannot be computed"));
  BOOST_TEST(std::abs(failure.point[0] - 0.5) < 0.01);
}

// exp x is Gamma(3), so x has the mean ψ(3) and the variance ψ′(3). Given x, y is N(x, 1/4).
BOOST_AUTO_TEST_CASE(the_integrator_finds_the_moments_of_a_skewed_density) {
  Surface surface([](double x, double y) { return 3 * x - std::exp(x) - 2 * (y - x) * (y - x); });
  const Optimum mode = maximise(surface, thorough).value();
  std::vector<VectorXd> points;
  const std::vector<double> weights = integrate(surface, mode, optimum_covariance(surface, mode, 2),
                                                [&](const VectorXd& at) { points.push_back(at); });
  const double mean = 1.5 - std::numbers::egamma;
  const double variance = std::numbers::pi * std::numbers::pi / 6 - 1.25;
  VectorXd means = VectorXd::Zero(2);
  VectorXd variances = VectorXd::Zero(2);
  for (std::size_t k = 0; k < points.size(); ++k) {
    means += weights[k] * points[k];
    variances += weights[k] * (points[k].array() - mean).square().matrix();
  }
  BOOST_TEST(discrepancy(means, {mean, mean}) < 5e-3);
  BOOST_TEST(discrepancy(variances, {variance, variance + 0.25}) < 1e-2);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace gmrf::testing
