// Closed forms for fields that strain double precision or memory.
#include <boost/test/unit_test.hpp>
#include <format>

#include "field/oracle.hpp"

namespace gmrf::testing {
namespace {

Sparse identity_matrix(int size) { return laplacian(Graph{"points", size, {}}, 1, 1); }

double five_digits(double value) { return std::stod(std::format("{:.5g}", value)); }
double single_precision(double value) { return static_cast<float>(value); }

}  // namespace

BOOST_AUTO_TEST_SUITE(extreme_fields)

BOOST_AUTO_TEST_CASE(means_far_from_zero_are_refined) {
  const Field walk = Field(laplacian(path_graph(700), 3e6)).observe({0}, {4e7}, Noise::sd(5));
  BOOST_TEST((walk.mean().array() - 4e7).abs().maxCoeff() < 5e-3);
  BOOST_TEST((walk.marginal({3, 650}).mean().array() - 4e7).abs().maxCoeff() < 5e-3);
  const Field twice = walk.product(walk, Eigen::VectorXi::LinSpaced(700, 0, 699));
  BOOST_TEST((twice.mean().array() - 4e7).abs().maxCoeff() < 3e-3);

  // A second-order walk continues the line through its fixed nodes.
  const Field line = Field(second_order_walk(1500, 0x1p30)).condition({0, 1}, {3e6, 3e6 + 2});
  const Vector errors = line.mean() - Vector::LinSpaced(1500, 3e6, 3e6 + 2998);
  BOOST_TEST((errors.array().abs() <= 1e-3 * line.variances().array().sqrt()).all());
}

BOOST_AUTO_TEST_CASE(a_very_tight_tie_acts_as_its_constraint) {
  Random random(31);
  const Sparse precision = random_precision(grid_graph(7, 6), random);
  const Oracle prior{random_matrix(42, 2, random), dense_inverse(precision)};
  const Matrix ties = picks({0, 9, 20}, 42) - picks({41, 10, 9}, 42);
  const Matrix gaps = random_matrix(3, 2, random);
  const Oracle tied = prior.given(ties, gaps);
  const Field field = Field(precision, prior.mean).observe(sparse(ties), gaps, Noise::sd(1e-9));
  check_close(field.means(), tied.mean, "means", 1e-8);
  check_close(field.covariance_blocks(42), tied.covariance, "covariance", 1e-8);
  check_close(Matrix(field.selected_inverse())(0, 41), tied.covariance(0, 41), "entry", 1e-8);
  check_close(1e18 * field.variances(sparse(ties)), Vector::Ones(3), "the ties' variances", 1e-6);

  const Field one = Field(precision).observe(sparse(ties), zeros(3), Noise::sd(1e-9));
  const Matrix root = one.sample_from(Matrix::Identity(42, 42));
  check_close(root * root.transpose(), tied.covariance, "samples", 1e-8);
  check_close(Field(precision, prior.mean).log_evidence(sparse(ties), gaps, Noise::sd(1e-9)),
              prior.of(ties).log_density(gaps), "evidence", 1e-6);
  // No precision in doubles can hold the tie and the prior together.
  BOOST_CHECK_THROW((void)one.marginal({0, 41}), NotPositiveDefinite);
}

BOOST_AUTO_TEST_CASE(a_very_loose_observation_sets_the_level) {
  for (const double deviation : {3e6, 5e8, 1e11}) {
    const Field field =
        Field(laplacian(path_graph(9), 2)).observe({4}, {70.0}, Noise::sd(deviation));
    check_close(field.mean(), Vector::Constant(9, 70), "mean", 1e-6);
    check_close(field.variances()(4) / deviation / deviation, 1, "variance", 1e-4);
    check_close(field.variances(sparse(picks({0}, 9) - picks({8}, 9)))(0), 4, "contrast", 1e-4);
  }
  // These rows sum to zero only within rounding, which outweighs the observation.
  const Field rounded(laplacian(grid_graph(3, 3), 0.1));
  BOOST_CHECK_THROW((void)rounded.observe({4}, {70.0}, Noise::sd(1e11)).mean(),
                    NotPositiveDefinite);
}

BOOST_AUTO_TEST_CASE(unequal_observations_leave_a_free_island_to_be_named) {
  const Field field = Field(laplacian(side_by_side(path_graph(3), path_graph(2))))
                          .observe({0}, {1.0}, Noise::sd(1e10));
  BOOST_TEST(check_refused([&] { (void)field.mean(); }) == (std::vector<Index>{3, 4}));
}

BOOST_AUTO_TEST_CASE(a_wide_observation_takes_linear_memory) {
  constexpr int size = 20'000;  // Its dense block would take 5 GB.
  const Options options{.memory_limit = 50'000'000};
  const Sparse average = sparse(Matrix::Constant(1, size, 1.0 / size));
  for (const bool is_factored : {false, true}) {
    for (const double deviation : {0.05, 1e-10}) {
      const Field prior(identity_matrix(size), options);
      if (is_factored) (void)prior.variances();
      const Field field = prior.observe(average, {2.0}, Noise::sd(deviation));
      const double gain = 1 / (1 + deviation * deviation * size);
      check_close(field.mean()(7), 2 * gain, "mean");
      check_close(field.variances()(7), 1 - gain / size, "variance");
      check_close(field.variances(average)(0) / deviation / deviation, gain, "average", 1e-6);
      check_close(Field::from_bytes(field.to_bytes()).mean(), field.mean(), "stored");
      BOOST_TEST(std::abs(field.sample(1, 3).mean() - 2 * gain) < 5 * deviation);
    }
  }
  // The average alone sets the level of a walk.
  const Field walk =
      Field(laplacian(path_graph(size)), options).observe(average, {2.0}, Noise::sd(3));
  check_close(walk.condition({0}, {2.0}).mean()(size - 1), 2, "fixed", 1e-6);
  check_close(walk.mean()(0), 2, "level", 1e-6);
  check_close(walk.variances(average)(0), 9, "its variance", 1e-5);
  BOOST_CHECK_THROW((void)walk.precision(), MemoryLimitExceeded);
}

BOOST_AUTO_TEST_CASE(wide_observations_answer_every_question) {
  Random random(32);
  constexpr int size = 324;
  const Sparse precision =
      random_precision(side_by_side(grid_graph(18, 17), path_graph(18)), random);
  const Matrix design = stacked(random_matrix(1, size, random), random_rows(2, size, 2, random));
  const Matrix data = random_matrix(3, 1, random);
  const Field field = Field(precision).observe(sparse(design), data, Noise::sd(1));
  const Oracle oracle =
      Oracle{zeros(size), dense_inverse(precision)}.given(design, data, Matrix::Identity(3, 3));
  check_close(field.precision(), Matrix(precision) + design.transpose() * design, "precision");
  check_close(field.selected_inverse(), oracle.covariance, "covariance");
  check_close(field.log_density(zeros(size)), oracle.log_density(zeros(size)), "density");
  check_close(field.marginal({5, 320}).mean(), picks({5, 320}, size) * oracle.mean, "marginal");
  check_close(field.sum_to_zero().mean(), oracle.given(Matrix::Ones(1, size), zeros(1)).mean,
              "one component");
  const Matrix root = field.sample_from(Matrix::Identity(size, size)).colwise() - field.mean();
  check_close(root * root.transpose(), oracle.covariance, "samples");
}

// Each live factor holds the analysis once, which lets its owners be counted.
BOOST_AUTO_TEST_CASE(a_chain_of_observations_keeps_a_bounded_state) {
  Field field(laplacian(path_graph(6), 3e6));
  field = field.observe({0}, {5e8}, Noise::sd(1));
  const Analysis analysis = field.analysis();
  const long without_factors = analysis.structure().use_count();
  const auto factors = [&] { return analysis.structure().use_count() - without_factors; };
  std::size_t most_bytes = 0;
  for (int count = 2; count <= 1500; ++count) {
    field = field.observe({0}, {5e8}, Noise::sd(1));
    BOOST_TEST(factors() <= 1);
    if (count % 3 == 0) BOOST_TEST(std::abs(field.mean()(5) - 5e8) < 1e-3 / std::sqrt(count));
    if (count % 50 == 0) (void)field.sample(1, 0);
    BOOST_TEST(factors() <= 2);
    if (count <= 300) most_bytes = std::max(most_bytes, field.to_bytes().size());
  }
  BOOST_TEST(field.to_bytes().size() < 1.1 * most_bytes);
  check_close(field.variances()(0) * 1500, 1, "variance", 1e-6);

  // A field that is factored before anything else is asked lets its parent's factor go.
  field = field.observe({1}, {5e8}, Noise::sd(1));
  (void)field.sample(1, 0);
  BOOST_TEST(factors() == 1);
  field = field.observe(std::vector<int>(40, 2), Vector::Constant(40, 5e8), Noise::sd(1));
  BOOST_TEST(factors() == 0);
}

BOOST_AUTO_TEST_CASE(short_entries_are_judged_by_their_own_rounding) {
  for (const double weight : {2.0 / 3, 1.0 / 3, 5.0 / 7, 40.0 / 7}) {
    BOOST_TEST_INFO_SCOPE(weight);
    const Field field(sparse(Matrix(laplacian(path_graph(3), weight)).unaryExpr(&five_digits)));
    check_close(weight * field.sum_to_zero().variances(), rows_of({{5}, {2}, {5}}) / 9, "sum",
                1e-4);
    check_refused([&] { (void)field.variances(); });
    check_close(weight * field.condition({0}, {0.0}).variances()(2), 2, "fixed", 1e-3);
    BOOST_TEST(field.with_null_space(sparse(Matrix::Ones(3, 1))).rank() == 2);
  }
  const auto single = [](const Sparse& matrix) {
    return sparse(Matrix(matrix).unaryExpr(&single_precision));
  };
  for (const double weight : {0.1, 0.3, 0.7, 1.1}) {
    check_refused([&] { (void)Field(single(laplacian(grid_graph(4, 4), weight))).variances(); });
  }
  // Printed to six places, the diagonal has more digits than the other entries.
  check_refused([&] {
    (void)Field(sparse(rows_of({{0.712345, -0.712345, 0},
                                {-0.712345, 1.535802, -0.823456},
                                {0, -0.823456, 0.823456}})))
        .variances();
  });
  // A small diagonal that the digits can show is meant.
  check_close(Field(laplacian(path_graph(2), 1, 1e-6)).variances()(0), 5e5, "nugget", 1e-5);

  const double coupling = single_precision(0.37);
  const auto pair = [&](double mirrored) {
    return sparse(rows_of({{1, mirrored}, {coupling, 1}}));
  };
  check_close(Field(pair(std::nextafter(0.37F, 1.0F))).log_determinant(), std::log(1 - 0.37 * 0.37),
              "single precision", 1e-6);
  check_invalid([&] { (void)Field(pair(single_precision(0.3701))); }, "not symmetric");
  check_invalid([&] { (void)Field(pair(coupling + 3e-8)); }, "not symmetric");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace gmrf::testing
