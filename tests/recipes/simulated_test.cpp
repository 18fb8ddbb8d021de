// Kriging of data drawn from dense covariance matrices, which share nothing with the library.
#include <Eigen/Cholesky>
#include <Eigen/Geometry>
#include <boost/test/unit_test.hpp>
#include <numbers>

#include "common/files.hpp"
#include "common/random_fields.hpp"
#include "gmrf/recipes/krige.hpp"
#include "recipes/scores.hpp"

using namespace gmrf;
using namespace gmrf::testing;
using boost::test_tools::tolerance;
using Eigen::MatrixXd;
using Eigen::VectorXd;

namespace {

MatrixXd uniform_points(Index count, Random& random) {
  std::uniform_real_distribution<double> uniform;
  return MatrixXd::NullaryExpr(count, 2, [&] { return uniform(random); });
}

/// The Matérn correlation of smoothness 1.
MatrixXd correlations(const MatrixXd& points, double range) {
  MatrixXd result(points.rows(), points.rows());
  for (Index j = 0; j < points.rows(); ++j) {
    for (Index i = 0; i <= j; ++i) {
      const double ranges = (points.row(i) - points.row(j)).norm() / range;
      const double x = std::sqrt(8.0) * std::min(ranges, 100.0);  // Beyond it K₁ may throw.
      result(i, j) = result(j, i) = x == 0 ? 1 : x * std::cyl_bessel_k(1.0, x);
    }
  }
  return result;
}

VectorXd draw(const MatrixXd& covariance, Random& random) {
  std::normal_distribution<double> normal;
  return covariance.llt().matrixL() *
         VectorXd::NullaryExpr(covariance.rows(), [&] { return normal(random); }).eval();
}

VectorXd noise(Index count, double sd, Random& random) {
  std::normal_distribution<double> normal(0, sd);
  return VectorXd::NullaryExpr(count, [&] { return normal(random); });
}

bool is_kept(const Kriging& kriging, const std::string& name) {
  return std::ranges::any_of(kriging.summary().trials, [&](const Trial& trial) {
    return trial.name == name && trial.is_kept();
  });
}

/// How many standard errors an estimate is from the truth.
double miss(const std::vector<Estimate>& estimates, const std::string& name, double truth) {
  const auto found = std::ranges::find(estimates, name, &Estimate::name);
  return found == estimates.end() ? HUGE_VAL : std::abs(found->estimate - truth) / found->sd;
}

/// A field measured at the first `measured` places, and to be predicted at the rest.
struct Experiment {
  Index measured;
  Index hidden;
  VectorXd field;
  VectorXd values;
  VectorXd best_errors;  ///< Of dense kriging that knows every parameter.
  VectorXd best_sds;

  Experiment(const MatrixXd& covariance, Index count, double noise_sd, Random& random)
      : measured(count),
        hidden(covariance.rows() - count),
        field(draw(covariance, random)),
        values(field + noise(field.size(), noise_sd, random)) {
    const MatrixXd data = covariance.topLeftCorner(count, count) +
                          noise_sd * noise_sd * MatrixXd::Identity(count, count);
    const MatrixXd cross = covariance.topRightCorner(count, hidden);
    const MatrixXd weights = data.llt().solve(cross);
    best_errors = weights.transpose() * values.head(count) - field.tail(hidden);
    best_sds = (covariance.diagonal().tail(hidden) -
                weights.cwiseProduct(cross).colwise().sum().transpose())
                   .cwiseSqrt();
    values.tail(hidden).setConstant(NAN);
  }

  void check(const Prediction& prediction, const VectorXd& offsets) const {
    const VectorXd errors = (as_vector(prediction.mean) - field - offsets).tail(hidden);
    const VectorXd sds = as_vector(prediction.sd).tail(hidden);
    BOOST_TEST(root_mean_square(errors) < 1.06 * root_mean_square(best_errors));
    BOOST_TEST(root_mean_square(sds.cwiseQuotient(best_sds).array().log()) < 0.15);
    BOOST_TEST(std::abs(coverage(errors, sds) - 0.95) < 0.04);
  }

  void check(const Prediction& prediction) const {
    check(prediction, VectorXd::Zero(field.size()));
  }
};

/// Small, with a smooth signal.
struct Survey {
  Random random{7};
  MatrixXd points = uniform_points(60, random);
  MatrixXd covariates = random_matrix(60, 2, random);
  VectorXd values = (5 * points.col(0)).array().sin() + (4 * points.col(1)).array().cos() +
                    noise(60, 0.2, random).array();
  KrigingSettings settings{.covariate_names = {"depth", "slope"}, .nodes = 400};

  [[nodiscard]] Kriging fit() const { return {{points, covariates}, values, settings}; }
  [[nodiscard]] std::string refused() const {
    return refusal([&] { (void)fit(); });
  }
};

}  // namespace

BOOST_AUTO_TEST_SUITE(simulated)

BOOST_AUTO_TEST_CASE(scattered_points_match_dense_kriging) {
  Random random(1);
  MatrixXd points = uniform_points(1000, random);
  points.row(999) << 30, 0.5;
  Experiment experiment(4 * correlations(points, 0.25), 600, 0.5, random);
  const VectorXd covariate = random_matrix(1000, 1, random);
  const VectorXd offsets = 10 + 3 * covariate.array();
  const Places places{points, covariate};
  const Kriging kriging(places, experiment.values + offsets, {.beyond = places, .trend = false});
  const Prediction prediction = kriging.predict(places);
  experiment.check(prediction, offsets);
  const KrigingSummary& summary = kriging.summary();
  BOOST_TEST(std::ranges::none_of(summary.trials, &Trial::is_kept));
  BOOST_TEST(miss(summary.parameters, "field.range", 0.25) < 3);
  BOOST_TEST(miss(summary.parameters, "field.sd", 2) < 3);
  BOOST_TEST(miss(summary.parameters, "noise.sd", 0.5) < 3);
  BOOST_TEST(miss(summary.coefficients, "intercept", 10) < 3);
  BOOST_TEST(miss(summary.coefficients, "covariate_1", 3) < 3);
  // Far away, where a triangle is many ranges wide, nothing is known.
  BOOST_TEST(
      prediction.sd[999] == std::hypot(summary.parameters[1].estimate, summary.coefficients[0].sd),
      tolerance(0.05));
}

BOOST_AUTO_TEST_CASE(gridded_points_use_their_lattice_and_show_their_anisotropy) {
  Random random(2);
  const std::vector<int> cells = random_nodes(40 * 40, 1500, random);
  MatrixXd points(1500, 2);
  for (Index i = 0; i < points.rows(); ++i)
    points.row(i) << cells[i] % 40, std::div(cells[i], 40).quot;
  points.bottomRows(200) += uniform_points(200, random);
  const MatrixXd turned = points * Eigen::Rotation2Dd(2 * std::numbers::pi / 3).matrix() *
                          Eigen::Vector2d(0.5, 1).asDiagonal();
  const Experiment experiment(correlations(turned, 7), 1100, 0.2, random);
  const Kriging kriging({points}, experiment.values);
  experiment.check(kriging.predict({points}));
  BOOST_TEST(kriging.summary().is_on_lattice);
  BOOST_TEST(miss(kriging.summary().parameters, "field.ratio", 2) < 3);
  BOOST_TEST(miss(kriging.summary().parameters, "field.angle", 120) < 3);
}

BOOST_AUTO_TEST_CASE(the_sphere_has_no_seam_and_no_poles) {
  Random random(3);
  MatrixXd points = uniform_points(800, random);
  points.col(0) *= 2 * std::numbers::pi;
  points.col(1) = points.col(1).array().asin();
  MatrixXd in_space(800, 3);
  in_space << points.col(0).array().cos() * points.col(1).array().cos(),
      points.col(0).array().sin() * points.col(1).array().cos(), points.col(1).array().sin();
  const Experiment experiment(correlations(in_space, 0.7), 500, 0.3, random);
  points *= 180 / std::numbers::pi;
  const Kriging kriging({points}, experiment.values, {.domain = Domain::sphere});
  experiment.check(kriging.predict({points}));
  BOOST_TEST(miss(kriging.summary().parameters, "field.range", 0.7 * 180 / std::numbers::pi) < 3);
  const Prediction same = kriging.predict({MatrixXd{{180, 20}, {-180, 20}, {0, 90}, {123, 90}}});
  BOOST_TEST(std::abs(same.mean[0] - same.mean[1]) + std::abs(same.mean[2] - same.mean[3]) < 1e-9);
}

BOOST_AUTO_TEST_CASE(space_time_matches_dense_kriging_and_forecasts) {
  Random random(4);
  const MatrixXd points = uniform_points(1000, random);
  const VectorXd times =
      VectorXd::NullaryExpr(1000, [](Index i) { return 2001.0 + 2 * (i < 900 ? i % 5 : 5); });
  const MatrixXd in_time = MatrixXd::NullaryExpr(1000, 1000, [&](Index i, Index j) {
    return std::pow(0.7, std::abs(times[i] - times[j]) / 2);
  });
  const Experiment experiment(correlations(points, 0.4).cwiseProduct(in_time), 700, 0.3, random);
  const Places places{points, {}, times};
  const Kriging kriging(places, experiment.values,
                        {.beyond = places, .nodes = 700, .trend = false});
  experiment.check(kriging.predict(places));
  BOOST_TEST(kriging.summary().times == (std::vector<double>{2001, 2003, 2005, 2007, 2009, 2011}));
  BOOST_TEST(miss(kriging.summary().parameters, "field.time_correlation", 0.7) < 3);
  BOOST_TEST(!is_kept(kriging, "lasting field"));
}

BOOST_AUTO_TEST_CASE(two_scales_get_more_than_one_range) {
  Random random(5);
  const MatrixXd points = uniform_points(1300, random);
  const Experiment experiment(correlations(points, 0.08) + 16 * correlations(points, 1), 1000, 0.2,
                              random);
  const Kriging kriging({points}, experiment.values);
  experiment.check(kriging.predict({points}));
  BOOST_TEST((is_kept(kriging, "broad field") || is_kept(kriging, "detail range")));
}

BOOST_AUTO_TEST_CASE(far_apart_sites_and_strays_match_dense_kriging) {
  Random random(9);
  const MatrixXd plot = uniform_points(400, random);
  MatrixXd sites = plot;
  for (Index i = 0; i < sites.rows(); i += 2) sites(i, 0) += 1000;
  MatrixXd strays = plot;
  strays.topRows(2) << -5e3, -5e4, 300, 20;
  for (const MatrixXd& points : {sites, strays}) {
    const Experiment experiment(correlations(points, 0.5), 200, 0.1, random);
    const Kriging kriging({points}, experiment.values, {.nodes = 6000, .trend = false});
    experiment.check(kriging.predict({points}));
    BOOST_TEST(miss(kriging.summary().parameters, "field.range", 0.5) < 3);
  }
}

BOOST_FIXTURE_TEST_CASE(a_far_origin_does_not_matter, Survey) {
  settings.nodes = 0;
  const Prediction expected = fit().predict({points, covariates});
  points = (0.01 * points).rowwise() + Eigen::RowVector2d(5e6, 4e7);
  const Prediction prediction = fit().predict({points, covariates});
  BOOST_TEST(difference(as_vector(prediction.mean), as_vector(expected.mean)) < 0.02);
  BOOST_TEST(difference(as_vector(prediction.sd), as_vector(expected.sd)) < 0.02);
}

BOOST_AUTO_TEST_CASE(pure_noise_and_noiseless_values_are_fitted) {
  Random random(6);
  const MatrixXd points = uniform_points(300, random);
  const MatrixXd targets = 0.1 + 0.8 * uniform_points(50, random).array();
  const Prediction flat =
      Kriging({points}, noise(300, 2, random), {.nodes = 1000}).predict({targets});
  BOOST_TEST(root_mean_square(as_vector(flat.mean)) < 0.4);
  BOOST_TEST(as_vector(flat.predictive_sd).mean() == 2, tolerance(0.1));
  const auto wave = [](const MatrixXd& at) -> VectorXd {
    return (4 * at.col(0) + 3 * at.col(1)).array().sin();
  };
  const Prediction smooth = Kriging({points}, wave(points)).predict({targets});
  BOOST_TEST(root_mean_square(as_vector(smooth.mean) - wave(targets)) < 0.005);
}

BOOST_FIXTURE_TEST_CASE(units_and_threads_do_not_matter, Survey) {
  const Prediction expected = fit().predict({points, covariates});
  settings.options.threads = 1;
  BOOST_TEST(fit().predict({points, covariates}).mean == expected.mean);
  for (const double scale : {1e-6, 1e6}) {
    Survey other;
    other.points = scale * (points.array() + 1000);
    other.values = (values.array() + 1000) / scale;
    other.covariates *= scale;
    const Prediction prediction = other.fit().predict({other.points, other.covariates});
    BOOST_TEST(difference(scale * as_vector(prediction.mean).array() - 1000,
                          as_vector(expected.mean)) < 0.02);
    BOOST_TEST(difference(scale * as_vector(prediction.sd), as_vector(expected.sd)) < 0.02);
  }
}

BOOST_AUTO_TEST_CASE(repeated_places_measure_the_noise) {
  Random random(8);
  const MatrixXd stations = uniform_points(20, random);
  const VectorXd levels = draw(correlations(stations, 0.3), random);
  const VectorXd values = levels.replicate(50, 1) + noise(1000, 0.5, random);
  const Prediction prediction = Kriging({stations.replicate(50, 1)}, values).predict({stations});
  BOOST_TEST(difference(as_vector(prediction.mean), values.reshaped(20, 50).rowwise().mean()) <
             0.03);
  BOOST_TEST(as_vector(prediction.sd).mean() == 0.5 / std::sqrt(50), tolerance(0.15));
  BOOST_TEST(as_vector(prediction.predictive_sd).mean() == 0.5, tolerance(0.06));
}

BOOST_FIXTURE_TEST_CASE(trends_that_cannot_be_estimated_are_left_out, Survey) {
  BOOST_TEST(fit().summary().coefficients.size() == 5);
  covariates.col(1) = points.col(0);
  BOOST_TEST(fit().summary().coefficients.back().name == "trend_y");
  points.col(1) = 2 * points.col(0);
  BOOST_TEST(fit().summary().coefficients.back().name == "slope");
}

BOOST_FIXTURE_TEST_CASE(bad_data_are_named, Survey) {
  const auto with = [&](const std::function<void(Survey&)>& change) {
    Survey changed;
    change(changed);
    return changed.refused();
  };
  BOOST_TEST(mentions(with([](Survey& s) { s.covariates.col(0).setConstant(0.1); }),
                      "\"depth\" is constant"));
  BOOST_TEST(
      mentions(with([](Survey& s) { s.covariates.col(1) = 3 - 0.1 * s.covariates.col(0).array(); }),
               "\"slope\" is a combination"));
  BOOST_TEST(with([](Survey& s) { s.covariates(4, 1) = NAN; }) ==
             "the covariate \"slope\" is missing in row 4");
  BOOST_TEST(with([](Survey& s) { s.covariates(4, 1) = s.points(4, 0) = s.values[4] = NAN; }) ==
             "accepted");
  BOOST_TEST(with([](Survey& s) { s.points(5, 1) = NAN; }) == "y is missing in row 5");
  BOOST_TEST(with([](Survey& s) { s.values[6] = HUGE_VAL; }) == "the value is infinite in row 6");
  BOOST_TEST(mentions(with([](Survey& s) { s.values.setConstant(2); }), "every value is 2"));
  BOOST_TEST(mentions(with([](Survey& s) { s.values = s.points.col(0) + s.covariates.col(0); }),
                      "linear function"));
  BOOST_TEST(mentions(with([](Survey& s) { s.values.tail(55).setConstant(NAN); }),
                      "at least 6 values, but there are 5"));
  BOOST_TEST(mentions(with([](Survey& s) { s.points.setConstant(0.3); }), "same place"));
  BOOST_TEST(
      mentions(refusal([&] { Kriging({points, {}, VectorXd::Ones(60)}, values); }), "same time"));
  const Kriging kriging = fit();
  BOOST_TEST(mentions(refusal([&] { (void)kriging.predict({points}); }),
                      "the covariates are 0 by 1, not 60 by 2"));
  points(3, 0) = 100;
  BOOST_TEST(refusal([&] { (void)kriging.predict({points, covariates}); }) ==
             "point 3 lies outside the mesh");
}

BOOST_FIXTURE_TEST_CASE(a_fit_can_be_cancelled, Survey) {
  BOOST_CHECK_THROW(
      Kriging({points}, values, {}, [](int evaluations, double) { return evaluations < 3; }),
      Cancelled);
}

BOOST_AUTO_TEST_SUITE_END()
