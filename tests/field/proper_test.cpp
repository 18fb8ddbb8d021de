// Proper fields and the fields made from them, against the covariance form.
#include <boost/test/unit_test.hpp>

#include "common/configurations.hpp"
#include "field/oracle.hpp"

namespace gmrf::testing {
namespace {

struct Trial {
  Field field;
  Oracle oracle;
  int size;
  Index channels;
};

/// Runs `test` on a random field on each assorted graph, in mean or canonical form, with one
/// channel or several.
void for_each_field(const Options& options, Random& random,
                    const std::function<void(const Trial&)>& test) {
  for (const Graph& graph : assorted_graphs(30, random)) {
    BOOST_TEST_INFO_SCOPE(graph.name);
    const Sparse precision = random_precision(graph, random);
    const Index channels = random() % 3 == 0 ? 3 : 1;
    const Matrix mean = random_matrix(graph.nodes, channels, random);
    const Field field =
        random() % 2 == 0 ? Field(precision, mean, options)
                          : Field::canonical(precision, Matrix(Matrix(precision) * mean), options);
    test({field, {mean, dense_inverse(precision)}, graph.nodes, channels});
  }
}

Matrix noise_covariance(const Vector& deviations) { return deviations.cwiseAbs2().asDiagonal(); }

Vector random_deviations(Index count, Random& random) {
  return random_matrix(count, 1, random).cwiseAbs().array() + 0.3;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(proper_fields)

BOOST_AUTO_TEST_CASE(conditionals_and_marginals_match_the_covariance_form) {
  Random random(1);
  for_each_configuration([&](const Options& options) {
    for_each_field(options, random, [&](const Trial& trial) {
      const std::vector<int> nodes =
          random_nodes(trial.size, 1 + static_cast<int>(random() % 20), random);
      const Matrix values = random_matrix(std::ssize(nodes), trial.channels, random);
      const Matrix rows = picks(nodes, trial.size);
      check_field(trial.field, trial.oracle, random);
      check_field(trial.field.condition(nodes, values), trial.oracle.given(rows, values), random);
      check_field(trial.field.marginal(nodes), trial.oracle.of(rows), random);
    });
  });
}

BOOST_AUTO_TEST_CASE(empty_and_full_index_sets_work) {
  Random random(2);
  for (const Backend backend : {Backend::native, Backend::cholmod}) {
    for_each_field({.backend = backend}, random, [&](const Trial& trial) {
      const std::vector<int> none;
      const std::vector<int> all = random_nodes(trial.size, trial.size, random);
      const Matrix values = random_matrix(trial.size, trial.channels, random);
      const Matrix rows = picks(all, trial.size);
      const Matrix nothing(0, trial.channels);
      check_field(trial.field.condition(none, nothing), trial.oracle, random);
      check_field(trial.field.observe(none, nothing, Noise::sd(1)), trial.oracle, random);
      check_field(trial.field.constrain(Sparse(0, trial.size), nothing), trial.oracle, random);
      check_field(trial.field.condition(all, values), trial.oracle.given(rows, values), random);
      check_field(trial.field.condition(all, values).sum_to_zero(),
                  trial.oracle.given(rows, values), random);
      check_field(trial.field.marginal(all), trial.oracle.of(rows), random);
      check_field(trial.field.marginal(none), {nothing, {}}, random);
    });
    check_field(Field::canonical(sparse(rows_of({{4}})), {2.0}, {.backend = backend}),
                {rows_of({{0.5}}), rows_of({{0.25}})}, random);
  }
}

BOOST_AUTO_TEST_CASE(fixes_data_and_constraints_commute) {
  Random random(3);
  for_each_field({}, random, [&](const Trial& trial) {
    const Matrix truth = random_matrix(trial.size, trial.channels, random);
    const std::vector<int> nodes = random_nodes(trial.size, 6, random);
    const Matrix values = picks(nodes, trial.size) * truth;
    const Matrix design = random_rows(9, trial.size, 3, random);
    const Matrix data = random_matrix(9, trial.channels, random);
    const Vector deviations = random_deviations(9, random);
    Matrix rows = stacked(random_rows(3, trial.size, 8, random), picks({nodes[0]}, trial.size));
    rows = stacked(rows, rows.row(0) - 2 * rows.row(1));
    const Matrix targets = rows * truth;
    const Oracle oracle = trial.oracle.given(picks(nodes, trial.size), values)
                              .given(design, data, noise_covariance(deviations))
                              .given(rows, targets);
    std::array steps{0, 1, 2};
    do {
      Field field = trial.field;
      for (const int step : steps) {
        if (step == 0) field = field.condition(nodes, values);
        if (step == 1) field = field.observe(sparse(design), data, Noise::sd(deviations));
        if (step == 2) field = field.constrain(sparse(rows), targets);
        if (random() % 2 == 0) BOOST_TEST(field.means().allFinite());
      }
      check_field(field, oracle, random);
      const std::vector<int> keep =
          random_nodes(trial.size, 1 + static_cast<int>(random() % 25), random);
      check_field(field.marginal(keep), oracle.of(picks(keep, trial.size)), random, 1e-8);
    } while (std::ranges::next_permutation(steps).found);
  });
}

BOOST_AUTO_TEST_CASE(marginal_times_conditional_is_the_joint) {
  Random random(4);
  for_each_field({}, random, [&](const Trial& trial) {
    const std::vector<int> nodes = random_nodes(trial.size, 11, random);
    const Matrix point = random_matrix(trial.size, trial.channels, random);
    const Matrix part = picks(nodes, trial.size) * point;
    check_close(trial.field.marginal(nodes).log_density(part) +
                    trial.field.condition(nodes, part).log_density(point),
                trial.oracle.log_density(point), "log density");
  });
}

BOOST_AUTO_TEST_CASE(correlated_noise_and_evidence) {
  Random random(5);
  for_each_field({}, random, [&](const Trial& trial) {
    const Matrix design = random_rows(8, trial.size, 4, random);
    const Matrix data = random_matrix(8, trial.channels, random);
    const Matrix sum = Matrix::Ones(1, trial.size);
    const Field prior = trial.field.constrain(sparse(sum), {1.0});
    const Oracle oracle = trial.oracle.given(sum, Matrix::Ones(1, trial.channels));
    for (const Graph& links : {cycle_graph(8), Graph{"none", 8, {}}}) {
      const Sparse noise = random_precision(links, random);
      Oracle seen = oracle.of(design);
      seen.covariance += dense_inverse(noise);
      check_field(prior.observe(sparse(design), data, Noise::precision(noise)),
                  oracle.given(design, data, dense_inverse(noise)), random);
      check_close(prior.log_evidence(sparse(design), data, Noise::precision(noise)),
                  seen.log_density(data), "evidence");
    }
  });
}

BOOST_AUTO_TEST_CASE(a_few_observations_reuse_the_factor) {
  Random random(6);
  for_each_field({}, random, [&](const Trial& trial) {
    Field field = trial.field;
    Oracle oracle = trial.oracle;
    check_close(field.means(), oracle.mean, "prior mean");
    int factorisations = 0;
    for (int step = 0; step < 5; ++step) {
      const Matrix design = random_rows(4, trial.size, 1 + step % 3, random);
      const Matrix data = random_matrix(4, trial.channels, random);
      const Vector deviations = random_deviations(4, random);
      field = field.observe(sparse(design), data, Noise::sd(deviations));
      oracle = oracle.given(design, data, noise_covariance(deviations));
      if (step == 2) continue;
      check_close(field.variances(counting(Phase::factor, factorisations)),
                  oracle.covariance.diagonal(), "variances");
    }
    BOOST_TEST(factorisations == 0);
    check_field(field, oracle, random);
  });
}

BOOST_AUTO_TEST_CASE(very_precise_observations_keep_their_digits) {
  const Field prior(laplacian(grid_graph(6, 6), 0.1, 0.001));
  const double before = prior.variances()(7);
  for (const double deviation : {1.0, 1e-2, 1e-5, 1e-9}) {
    const double after = prior.observe({7}, {1.0}, Noise::sd(deviation)).variances()(7);
    check_close(after * (1 / before + 1 / deviation / deviation), 1, "variance");
  }
}

BOOST_AUTO_TEST_CASE(samples_do_not_depend_on_earlier_questions) {
  const Field prior(laplacian(grid_graph(5, 4), 1, 0.5));
  const Matrix first = prior.observe({3}, {1.0}, Noise::sd(0.5)).sample(2, 9);
  BOOST_TEST(prior.mean().isZero());
  BOOST_TEST((prior.observe({3}, {1.0}, Noise::sd(0.5)).sample(2, 9) == first));
  BOOST_TEST((prior.sample(3, 9).leftCols(2) == prior.sample(2, 9)));
  BOOST_TEST((prior.sample(1, 9) != prior.sample(1, 10)));
}

BOOST_AUTO_TEST_CASE(products_over_overlapping_nodes) {
  Random random(7);
  for_each_field({}, random, [&](const Trial& trial) {
    const int size = trial.size + 2;
    std::vector<int> nodes = random_nodes(trial.size, 7, random);
    nodes.insert(nodes.begin() + 2, {trial.size + 1, trial.size});
    const Sparse precision = random_precision(cycle_graph(9), random);
    const Matrix mean = random_matrix(9, 1, random);
    const Matrix sum = Matrix::Ones(1, 9);
    const Field other = Field(precision, mean).constrain(sparse(sum), {2.0}).condition({4}, {-1.0});

    const Matrix place = picks(nodes, size);
    const Matrix own = Matrix::Identity(trial.size, size);
    const Matrix own_precision = dense_inverse(trial.oracle.covariance);
    const Oracle first =
        Oracle{own_precision * trial.oracle.mean, own_precision}.of(own.transpose());
    const Oracle second = Oracle{Matrix(precision) * mean, precision}.of(place.transpose());
    const Matrix rows = stacked(stacked(sum * place, place.row(4)), picks({nodes[0]}, size));
    const Oracle oracle = restricted(first.covariance + second.covariance,
                                     first.mean + second.mean.replicate(1, trial.channels), rows,
                                     rows_of({{2}, {-1}, {0.5}}).replicate(1, trial.channels));
    check_field(trial.field.condition({nodes[0]}, {0.5}).product(other, nodes), oracle, random);
  });
}

BOOST_AUTO_TEST_CASE(divergence_matches_the_dense_formula) {
  Random random(8);
  for_each_field({}, random, [&](const Trial& trial) {
    const Sparse precision = random_precision(random_graph(trial.size, 20, random), random);
    const Matrix mean = random_matrix(trial.size, trial.channels, random);
    const Field other(precision, mean);
    const Matrix rows = stacked(Matrix::Ones(1, trial.size), picks({3}, trial.size));
    const Matrix values = Matrix::Ones(2, trial.channels);
    const auto expected = [&](const Oracle& p, const Oracle& q) {
      const Spectrum spectrum(q.covariance);
      const double trace = spectrum.inverse.cwiseProduct(p.covariance).sum();
      return p.log_density(p.mean) - q.log_density(p.mean) +
             trial.channels * (trace - spectrum.rank) / 2;
    };
    const Oracle theirs{mean, dense_inverse(precision)};
    check_close(trial.field.kl_divergence(other), expected(trial.oracle, theirs), "divergence");
    const Field held = trial.field.constrain(sparse(rows), values);
    check_close(held.kl_divergence(other.condition({3}, {1.0}).constrain(sparse(rows), values)),
                expected(trial.oracle.given(rows, values), theirs.given(rows, values)),
                "constrained divergence");
    BOOST_TEST(std::isinf(held.kl_divergence(other)));
    BOOST_TEST(std::isinf(held.kl_divergence(other.constrain(sparse(rows), Matrix(2 * values)))));
    BOOST_TEST(std::isinf(held.kl_divergence(other.condition({3, 4}, {1.0, 1.0}))));
  });
}

BOOST_AUTO_TEST_CASE(dense_gaussians_condition_and_marginalise) {
  Random random(9);
  const Sparse precision = random_precision(grid_graph(4, 3), random);
  const Matrix mean = random_matrix(12, 1, random);
  const Oracle oracle{mean, dense_inverse(precision)};
  const std::vector<int> all{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
  const DenseGaussian joint = Field(precision, mean).joint(all);
  check_close(joint.precision(), precision, "precision");
  const Matrix point = random_matrix(12, 1, random);
  check_close(joint.log_density(point), oracle.log_density(point), "log density");
  const DenseGaussian part = joint.condition({7, 2, 7}, {1.0, -2.0, 1.0}).marginal({9, 2, 0});
  const Oracle expected =
      oracle.given(picks({7, 2}, 12), rows_of({{1}, {-2}})).of(picks({9, 2, 0}, 12));
  check_close(part.mean(), expected.mean, "mean");
  check_close(part.covariance(), expected.covariance, "covariance");
  check_refused([&] { (void)part.precision(); });

  const Sparse two_rows =
      sparse(stacked(picks({3}, 12) + picks({4}, 12), picks({3}, 12) - picks({4}, 12)));
  const DenseGaussian held =
      Field(precision, mean).constrain(two_rows, {3.0, 1.0}).joint({3, 4, 5});
  check_close(held.condition({2}, {0.0}).mean(), rows_of({{2}, {1}, {0}}), "determined nodes");
  check_invalid([&] { (void)held.condition({1}, {0.0}); }, "already determined");

  const DenseGaussian tied = Field(laplacian(path_graph(3))).sum_to_zero().joint({0, 1, 2});
  check_close(tied.condition({0, 1}, {1.0, 2.0}).mean(), rows_of({{1}, {2}, {-3}}), "tied mean");
  BOOST_TEST(tied.condition({0, 1, 2}, {1.0, 2.0, -3.0}).covariance().isZero(0));
  check_invalid([&] { (void)tied.condition({0, 1, 2}, {1.0, 2.0, 3.0}); }, "already determined");
  check_invalid([&] { (void)DenseGaussian(Vector::Zero(2), rows_of({{1, 0.5}, {0.4, 1}})); },
                "not symmetric");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace gmrf::testing
