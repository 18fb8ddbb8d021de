// Optima, standard errors, integrals and refusals.

#include <numeric>

#include "common/files.hpp"
#include "gmrf/inference/fit.hpp"
#include "gmrf/models/areal.hpp"
#include "gmrf/models/kronecker.hpp"
#include "gmrf/models/temporal.hpp"
#include "inference/oracle.hpp"

namespace gmrf::testing {
namespace {

/// 0, 1, …, size − 1, over and over.
std::vector<Index> cycle(Index count, Index size) {
  std::vector<Index> sites(count);
  for (Index row = 0; row < count; ++row) sites[row] = row % size;
  return sites;
}

/// Each parameter is within four standard errors of the truth, and those are informative.
void check_recovered(const Regression& regression, const std::vector<double>& truth) {
  for (const Method method : {Method::ml, Method::reml}) {
    const Fit fit(regression, {.method = method});
    const Fit quick(regression,
                    {.method = method, .information = Information::average, .tolerance = 0.01});
    BOOST_TEST_MESSAGE("evaluations: " << fit.evaluations() << ", quickly " << quick.evaluations());
    BOOST_TEST(quick.log_likelihood() > fit.log_likelihood() - 0.05);
    BOOST_TEST(quick.evaluations() <= 20);
    for (std::size_t k = 0; k < truth.size(); ++k) {
      const Estimate& own = fit.parameters()[k];
      BOOST_TEST_CONTEXT(own.name << " = " << own.estimate << " ± " << own.sd) {
        BOOST_TEST(std::abs(own.estimate - truth[k]) < 4 * own.sd);
        BOOST_TEST(own.sd < std::abs(truth[k]) / 2);
        BOOST_TEST(std::abs(quick.parameters()[k].sd / own.sd - 1) < 0.4);
      }
    }
  }
}

/// A balanced one-way layout, whose REML estimates are those of the analysis of variance.
struct OneWayTable {
  static constexpr Index groups = 12;
  static constexpr Index replicates = 5;
  Draws draws{3};
  MatrixXd table =
      draws.normals(groups, replicates).colwise() + VectorXd(2 * draws.normals(groups));
  VectorXd means = table.rowwise().mean();
  double within = (table.colwise() - means).squaredNorm() / (groups * (replicates - 1));
  double between = replicates * (means.array() - means.mean()).square().sum() / (groups - 1);

  [[nodiscard]] Regression regression(double scale = 1, double shift = 0) const {
    return Regression::gaussian(scale * table.reshaped().array() + shift)
        .add("group", independent(groups), cycle(table.size(), groups))
        .add_intercept();
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(fits, OneWayTable)

BOOST_AUTO_TEST_CASE(variance_components_match_the_analysis_of_variance_in_any_units) {
  const double group = std::sqrt((between - within) / replicates);
  const double group_error = std::sqrt(2 * between * between / (groups - 1) +
                                       2 * within * within / (groups * (replicates - 1))) /
                             replicates / (2 * group);
  for (const double scale : {1.0, 1e-6, 1e6}) {
    BOOST_TEST_CONTEXT("scale " << scale) {
      const Fit fit(regression(scale, 1e6 * scale), {.tolerance = 1e-11});
      BOOST_TEST(discrepancy({fit["noise.sd"].estimate, fit["group.sd"].estimate},
                             {scale * std::sqrt(within), scale * group}) < 1e-4);
      BOOST_TEST(discrepancy({fit["group.sd"].sd}, {scale * group_error}) < 1e-3);
      BOOST_TEST(!fit["group.sd"].on_boundary);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_variance_of_zero_and_a_limit_are_boundaries) {
  Regression limited = regression();
  limited.parameter("group.sd").upper = 1.1;
  const Estimate capped = Fit(limited)["group.sd"];
  BOOST_TEST(std::abs(capped.estimate - 1.1) < 1e-9);
  BOOST_TEST(capped.on_boundary);

  table.colwise() -= 0.99 * means;
  const Fit fit(regression());
  BOOST_TEST(fit["group.sd"].on_boundary);
  BOOST_TEST(fit["group.sd"].estimate < 1e-3);
  BOOST_TEST(std::isnan(fit["group.sd"].sd));
  const double pooled =
      std::sqrt((table.array() - table.mean()).square().sum() / (table.size() - 1));
  BOOST_TEST(discrepancy({fit["noise.sd"].estimate, fit["noise.sd"].sd},
                         {pooled, pooled / std::sqrt(2 * 59)}) < 1e-3);
}

BOOST_AUTO_TEST_CASE(parameters_that_the_data_cannot_tell_apart_have_no_standard_error) {
  const Fit fit(regression().add("twin", independent(groups), cycle(table.size(), groups)));
  BOOST_TEST(std::abs(fit.log_likelihood() - Fit(regression()).log_likelihood()) < 1e-6);
  BOOST_TEST(!(fit["twin.sd"].sd < 10 && fit["group.sd"].sd < 10));
  BOOST_TEST(fit["noise.sd"].sd < 1);
}

BOOST_AUTO_TEST_CASE(priors_shift_the_optimum_and_weight_the_integral) {
  Regression model = regression();
  model.parameter("noise.sd").fix(1);
  model.parameter("group.sd").prior = log_normal_prior(0.5, 0.4);
  const auto density = [&](double sd) {
    const double variance = 1 + replicates * sd * sd;
    return std::exp(-(groups - 1) * (std::log(variance) + between / variance) / 2 -
                    std::pow(std::log(2 * sd) / 0.4, 2) / 2) /
           sd;
  };
  double mode = 1;
  double mass = 0;
  double first = 0;
  double second = 0;
  for (int k = 1; k < 100000; ++k) {
    const double sd = k * 1e-4;
    if (density(sd) > density(mode)) mode = sd;
    mass += density(sd);
    first += sd * density(sd);
    second += sd * sd * density(sd);
  }
  BOOST_TEST(std::abs(Fit(model)["group.sd"].estimate - mode) < 2e-4);
  const Fit fit(model, {.method = Method::bayes});
  BOOST_TEST(discrepancy({fit["group.sd"].estimate, fit["group.sd"].sd},
                         {first / mass, std::sqrt(second / mass - std::pow(first / mass, 2))}) <
             1e-3);
  BOOST_TEST(discrepancy({fit["intercept"].sd},
                         {std::sqrt((second / mass + 1.0 / replicates) / groups)}) < 1e-3);
  BOOST_TEST(fit["noise.sd"].estimate == 1);
  BOOST_TEST(fit["noise.sd"].sd == 0);
}

BOOST_AUTO_TEST_CASE(a_handle_finds_a_parameter_by_its_field_and_role) {
  Regression model = regression().add("memory", autoregressive(groups, 2), cycle(60, groups));
  BOOST_TEST(model.parameter(ParameterHandle::noise()).name == "noise.sd");
  BOOST_TEST(model.parameter({0, Role::sd}).name == "group.sd");
  BOOST_TEST(model.parameter({1, Role::correlation}).name == "memory.correlation");
  BOOST_TEST(model.parameter({1, Role::correlation, 1}).name == "memory.partial_2");
  BOOST_CHECK_THROW(static_cast<void>(model.parameter({0, Role::range})), InvalidInput);
  for (const ParameterHandle& handle : model.handles()) {
    if (handle.field == 1) model.parameter(handle).fix(0.25 + 0.25 * handle.ordinal);
  }
  const Fit fit(model);
  BOOST_TEST((fit[{1, Role::correlation, 1}].estimate == 0.5));
  BOOST_TEST((fit[{0, Role::sd}].name == "group.sd"));
}

BOOST_AUTO_TEST_CASE(a_simulated_time_series_is_recovered) {
  constexpr Index size = 1500;
  const ModelPointer memory = autoregressive(size, 2);
  const ModelPointer seasons = seasonal(size, 4);
  const VectorXd values = draws.effects(*memory, {2, 0.8, -0.5}) + draws.effects(*seasons, {0.1}) +
                          0.5 * draws.normals(size);
  check_recovered(Regression::gaussian(values)
                      .add("memory", memory, cycle(size, size))
                      .add("seasons", seasons, cycle(size, size))
                      .add_intercept(),
                  {0.5, 2, 0.8, -0.5, 0.1});
}

// The prior of so long a walk cannot be factored in double precision, and need not be.
BOOST_AUTO_TEST_CASE(a_long_second_order_walk_is_recovered) {
  constexpr Index size = 20'000;
  VectorXd values = 0.003 * draws.normals(size);
  for (int order = 0; order < 2; ++order)
    std::partial_sum(values.begin(), values.end(), values.begin());
  const Fit fit(Regression::gaussian(values + draws.normals(size))
                    .add("trend", random_walk(size, 2), cycle(size, size))
                    .add_intercept());
  BOOST_TEST(std::abs(fit["trend.sd"].estimate / 0.003 - 1) < 0.25);
  BOOST_TEST(std::abs(fit["noise.sd"].estimate - 1) < 0.02);
}

BOOST_AUTO_TEST_CASE(a_simulated_space_time_field_is_recovered) {
  const ModelPointer model = kronecker(autoregressive(8), leroux(lattice_graph(10)));
  const VectorXd values = draws.effects(*model, {0.7, 1.5, 0.8}) + 0.4 * draws.normals(800);
  check_recovered(Regression::gaussian(values).add("field", model, cycle(800, 800)).add_intercept(),
                  {0.4, 0.7, 1.5, 0.8});
}

BOOST_AUTO_TEST_CASE(simulated_counts_are_recovered) {
  const ModelPointer model = bym2(lattice_graph(25));
  const VectorXd effects = draws.effects(*model, {0.6, 0.7});
  const VectorXd sizes = VectorXd::Constant(625, 60);
  for (Regression counts : {Regression::poisson(draws.poisson(60 * effects.array().exp()), sizes),
                            Regression::binomial(draws.binomial(60, effects), sizes)}) {
    check_recovered(counts.add("region", model, cycle(625, 625)).add_intercept(), {0.6, 0.7});
  }
}

// By quadrature, the intercept has the posterior mean −25.5, far below its mode.
BOOST_AUTO_TEST_CASE(counts_that_are_nearly_all_zero_are_not_overcorrected) {
  std::vector<double> counts(100, 0.0);
  counts[0] = 3;
  Regression rare =
      Regression::poisson(counts).add("row", independent(100), cycle(100, 100)).add_intercept();
  rare.parameter("row.sd").fix(10);
  BOOST_TEST(std::abs(Fit(rare)["intercept"].estimate + 25.5) < 7);
}

BOOST_AUTO_TEST_CASE(results_do_not_depend_on_the_thread_count) {
  const ModelPointer model = leroux(lattice_graph(70));
  const VectorXd values = draws.effects(*model, {1, 0.9}) + 0.5 * draws.normals(4900);
  const Regression large =
      Regression::gaussian(values).add("field", model, cycle(4900, 4900)).add_intercept();
  const auto means_with = [&](int threads) {
    return Fit(large, {.information = Information::average,
                       .tolerance = 0.1,
                       .options = {.threads = threads}})
        .fitted()
        .means();
  };
  BOOST_TEST((means_with(1) == means_with(2)));
}

BOOST_AUTO_TEST_CASE(a_fit_that_does_not_converge_is_an_error) {
  BOOST_CHECK_THROW(Fit(regression(100), {.most_evaluations = 3}), NotConverged);
  BOOST_CHECK_THROW(Fit(regression(), {}, [](int count, double /*value*/) { return count < 3; }),
                    Cancelled);
  table.setZero();
  table.colwise() += means;  // No noise at all.
  BOOST_CHECK_THROW(Fit{regression()}, NotConverged);
}

BOOST_AUTO_TEST_CASE(bad_data_are_refused_by_row_or_by_name) {
  const auto refused = [](const Regression& model, const FitOptions& options = {}) {
    return refusal([&] { const Fit fit(model, options); });
  };
  const VectorXd x = draws.normals(table.size());
  BOOST_TEST(mentions(refused(regression().add_covariate("c", VectorXd::Constant(60, 3))),
                      "c is constant"));
  BOOST_TEST(mentions(refused(regression().add_covariate("a", x).add_covariate("b", 2 * x)),
                      "b is collinear with a in"));
  BOOST_TEST(mentions(refused(regression(0, 7)), "no variation"));
  BOOST_TEST(mentions(refused(regression(), {.method = Method::bayes}), "noise.sd needs a prior"));
  BOOST_TEST(mentions(refused(Regression::gaussian(x)), "at least one field"));
  BOOST_TEST(mentions(refused(Regression::exact({1, 2, 3}).add("f", independent(2), cycle(3, 2))),
                      "rows 0 and 2"));
  BOOST_TEST(
      mentions(refusal([] { static_cast<void>(Regression::poisson({1, -2})); }), "row 1 is -2"));
  BOOST_TEST(
      mentions(refusal([] { static_cast<void>(Regression::poisson({1.5})); }), "whole number"));
  BOOST_TEST(mentions(refusal([] { static_cast<void>(Regression::poisson({1, 2}, {1, 0})); }),
                      "expected count in row 1 is 0"));
  BOOST_TEST(mentions(refusal([] { static_cast<void>(Regression::binomial({1, 5}, {1, 4})); }),
                      "row 1 has 5 successes"));
  BOOST_TEST(mentions(refusal([] { static_cast<void>(Regression::gaussian({NAN})); }), "no row"));
  BOOST_TEST(mentions(refusal([] { Regression::gaussian({1, 2}).add_covariate("x", {1, NAN}); }),
                      "x is NaN in row 1"));
  BOOST_TEST(mentions(refusal([&] { static_cast<void>(regression().parameter("sd")); }),
                      "noise.sd, group.sd"));
  BOOST_TEST(mentions(refusal([&] { static_cast<void>(Fit(regression()).predict({})); }),
                      "1 fields, but 0"));
  Regression zeros = Regression::poisson({0, 0, 0, 0});
  zeros.add("group", independent(2), cycle(4, 2)).add_intercept();
  BOOST_TEST(mentions(refused(zeros), "every count is 0"));
  BOOST_TEST(mentions(refused(zeros, {.method = Method::ml}), "every count is 0"));
  // One season is never seen.
  Regression gaps = Regression::gaussian({1, 2, 4, 3});
  BOOST_CHECK_THROW(Fit(gaps.add("seasons", seasonal(8, 4), std::vector{0, 1, 4, 5})),
                    NotPositiveDefinite);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace gmrf::testing
