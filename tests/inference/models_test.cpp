// The temporal, areal, Kronecker and linear models.
#include "common/files.hpp"
#include "gmrf/models/areal.hpp"
#include "gmrf/models/kronecker.hpp"
#include "gmrf/models/linear_model.hpp"
#include "gmrf/models/temporal.hpp"
#include "inference/oracle.hpp"

namespace gmrf::testing {
namespace {

ParameterValues span_of(const VectorXd& theta) {
  return {theta.data(), theta.data() + theta.size()};
}

/// Values that are none of the defaults.
VectorXd some_values(const Model& model) {
  VectorXd theta(model.parameters().size());
  for (Index k = 0; k < theta.size(); ++k) {
    const Parameter& own = model.parameters()[k];
    theta[k] =
        own.scale == Scale::log ? 0.3 : own.lower + (0.8 - 0.15 * k) * (own.upper - own.lower);
  }
  return theta;
}

void check_model(const Model& model) {
  const VectorXd theta = some_values(model);
  const MatrixXd precision = dense(model.precision_view(theta));
  const Pseudoinverse oracle(precision);
  BOOST_TEST(discrepancy(precision, precision.transpose()) == 0);
  if (model.traits().null_space.columns > 0) {
    const MatrixXd basis = dense(model.traits().null_space);
    BOOST_TEST((precision * basis).norm() < 1e-10);
    BOOST_TEST(Pseudoinverse(basis * basis.transpose()).rank == model.size() - oracle.rank);
  } else {
    BOOST_TEST(oracle.rank == model.size());
  }

  const auto solver = model.solver({});
  std::vector<double> slopes(theta.size());
  BOOST_TEST(std::abs(solver->log_determinant(span_of(theta), slopes) - oracle.log_determinant) <
             1e-8);
  const auto log_determinant = [&](const VectorXd& at) {
    return Pseudoinverse(dense(model.precision_view(at))).log_determinant;
  };
  const VectorXd expected = central_differences(log_determinant, theta);
  BOOST_TEST(discrepancy(slopes, expected) < 1e-6);

  const SparseView pattern = model.pattern();
  std::vector<double> weights;
  for (Index j = 0; j < model.size(); ++j) {
    for (Index e = pattern.starts[j]; e < pattern.starts[j + 1]; ++e)
      weights.push_back(oracle.inverse(pattern.indices[e], j));
  }
  model.gradient(span_of(theta), weights, slopes, {});
  BOOST_TEST(discrepancy(slopes, expected) < 1e-6);

  MatrixXd columns = MatrixXd::Identity(model.size(), model.size());
  solver->solve(span_of(theta), columns);
  BOOST_TEST(discrepancy(columns, oracle.inverse) < 1e-8);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(models)

BOOST_AUTO_TEST_CASE(null_spaces_determinants_derivatives_and_solves_match_dense_ones) {
  const std::vector<ModelPointer> models{independent(4),
                                         autoregressive(2),
                                         autoregressive(7),
                                         autoregressive(6, 3),
                                         autoregressive(11, 3),
                                         random_walk(2),
                                         random_walk(7),
                                         random_walk(8, 2),
                                         seasonal(12, 4),
                                         seasonal(11, 4),
                                         seasonal(3, 3),
                                         icar(islands()),
                                         scaled_icar(islands()),
                                         bym2(islands()),
                                         leroux(islands()),
                                         car(islands()),
                                         sar(lattice_graph(3)),
                                         kronecker(autoregressive(4), leroux(islands())),
                                         kronecker(random_walk(4, 2), icar(islands())),
                                         kronecker(autoregressive(3), bym2(islands()))};
  for (std::size_t k = 0; k < models.size(); ++k) {
    BOOST_TEST_CONTEXT("model " << k) { check_model(*models[k]); }
  }
}

BOOST_AUTO_TEST_CASE(an_autoregression_has_the_correlations_of_yule_and_walker) {
  const MatrixXd covariance = inverse(dense(autoregressive(9, 2)->precision_view({2, 0.6, -0.3})));
  std::vector<double> correlations{1, 0.6};
  for (Index lag = 2; lag < 9; ++lag)
    correlations.push_back(0.6 * 1.3 * correlations[lag - 1] - 0.3 * correlations[lag - 2]);
  for (Index i = 0; i < 9; ++i) {
    for (Index j = 0; j <= i; ++j)
      BOOST_TEST(std::abs(covariance(i, j) - 4 * correlations[i - j]) < 1e-12);
  }
}

BOOST_AUTO_TEST_CASE(walks_and_seasons_penalise_their_differences) {
  const VectorXd second = inverse(dense(random_walk(5, 2)->precision_view())).diagonal();
  BOOST_TEST(discrepancy(second, {0.36, 0.17, 0.44, 0.17, 0.36}) < 1e-12);
  const VectorXd first = inverse(dense(random_walk(3)->precision_view({3}))).diagonal();
  BOOST_TEST(discrepancy(first, {5, 2, 5}) < 1e-12);
  const VectorXd x{{1, 2, 4, 8}};
  BOOST_TEST(std::abs(x.dot(dense(seasonal(4, 3)->precision_view({7})) * x) - 5) < 1e-12);
}

BOOST_AUTO_TEST_CASE(each_island_is_scaled_by_itself) {
  constexpr double path = 0.4093368332;
  BOOST_TEST(islands().components() == 3);
  BOOST_TEST(islands().edges() == 3);
  BOOST_TEST(discrepancy(icar_scale_factors(islands()), {path, path, path, 0.25, 0.25, 1}) < 1e-10);
  const VectorXd variances = covariance_at(*bym2(islands()), {2, 0.75}, {1, 3, 5}).diagonal();
  BOOST_TEST(discrepancy(variances, {1 + 3 * (2.0 / 9) / path, 4, 4}) < 1e-9);
}

BOOST_AUTO_TEST_CASE(lambda_is_limited_by_the_extreme_eigenvalues) {
  const Parameter square = car(lattice_graph(5))->parameters()[1];
  const double limit = 1 / (2 * std::sqrt(3.0));
  BOOST_TEST(discrepancy({square.lower, square.upper}, {-limit, limit}) < 2e-7);
  const Parameter triangle =
      sar(Graph(std::vector<std::vector<Index>>{{1, 2}, {0, 2}, {0, 1}}))->parameters()[1];
  BOOST_TEST(discrepancy({triangle.lower, triangle.upper}, {-1, 0.5}) < 2e-7);
}

BOOST_AUTO_TEST_CASE(a_kronecker_product_has_one_scale_and_the_inner_index_runs_fastest) {
  const ModelPointer model = kronecker(autoregressive(3), autoregressive(4));
  BOOST_TEST(model->parameters().size() == 3);
  BOOST_TEST(model->parameters()[0].name == "time_correlation");
  const MatrixXd covariance = covariance_at(*model, {0.5, 2, 0.1}, {0, 1, 4, 9});
  BOOST_TEST(discrepancy(covariance.col(0), {4, 0.4, 2, 0.1}) < 1e-12);
}

BOOST_AUTO_TEST_CASE(a_linear_model_sums_its_terms_and_checks_them) {
  const SparseView walk = random_walk(5)->precision_view();
  const SparseView identity = independent(5)->precision_view();
  const Coefficients coefficients = [](auto theta) {
    return std::vector{std::exp(theta[0]), theta[0] * theta[1]};
  };
  ModelTraits traits{{Parameter::positive("a", 1), Parameter::positive("b", 1)}};
  const LinearModel model({identity, walk}, coefficients, traits);
  check_model(model);
  BOOST_TEST(discrepancy(dense(model.precision_view({1, 3})),
                         std::exp(1) * dense(identity) + 3 * dense(walk)) < 1e-15);

  const auto refused = [&](const std::vector<SymmetricView>& terms) {
    return refusal([&] { const LinearModel made(terms, coefficients, traits); });
  };
  BOOST_TEST(mentions(refused({walk}), "1 terms, but 2 coefficients"));
  BOOST_TEST(mentions(refused({walk, independent(4)->precision_view()}), "term 1 has 4 rows"));
  traits.null_space = random_walk(5)->traits().null_space;
  BOOST_TEST(mentions(refused({identity, walk}), "null"));
  BOOST_TEST(
      mentions(refusal([&] { static_cast<void>(model.precision_view({1, -1})); }), "b is -1"));
}

BOOST_AUTO_TEST_CASE(bad_graphs_and_sizes_are_refused) {
  using Lists = std::vector<std::vector<Index>>;
  BOOST_TEST(
      mentions(refusal([] { const Graph graph(Lists{{7}}); }), "region 7, which does not exist"));
  BOOST_TEST(mentions(refusal([] { const Graph graph(random_walk(3)->precision_view()); }),
                      "is negative"));
  BOOST_TEST(Graph(Lists{{0, 1, 1}, {0}}).weights().sum() == 2);
  BOOST_TEST(mentions(refusal([] { static_cast<void>(car(Graph(Lists{{}, {}}))); }), "an edge"));
  BOOST_TEST(mentions(refusal([] { static_cast<void>(autoregressive(5, 3)); }), "from 6"));
  BOOST_TEST(mentions(refusal([] { static_cast<void>(random_walk(2, 2)); }), "from 3"));
  BOOST_TEST(mentions(refusal([] { static_cast<void>(seasonal(5, 1)); }), "period"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace gmrf::testing
