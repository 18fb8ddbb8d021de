// Small cases whose answers are known in closed form, and published ones.
#include <boost/test/unit_test.hpp>
#include <filesystem>
#include <fstream>

#include "common/files.hpp"
#include "field/oracle.hpp"

namespace gmrf::testing {
namespace {

const Matrix path = rows_of({{1, -1, 0}, {-1, 2, -1}, {0, -1, 1}});
const Matrix walk = rows_of({{2, -1, 0}, {-1, 2, -1}, {0, -1, 1}});
const Matrix bridge = rows_of({{2, -1, 0}, {-1, 2, -1}, {0, -1, 2}});

Matrix column(const std::vector<double>& values) { return rows_of({values}).transpose(); }

double geometric_mean(const Vector& values) { return std::exp(values.array().log().mean()); }

/// A graph in INLA's format, counted from 1.
Graph read_graph(const std::filesystem::path& file) {
  std::ifstream stream(file);
  Graph graph;
  stream >> graph.nodes;
  for (int node = 0, count = 0; stream >> node >> count;) {
    for (int other = 0; count-- > 0 && stream >> other;) {
      if (other < node) graph.edges.emplace_back(other - 1, node - 1);
    }
  }
  return graph;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(known_values)

BOOST_AUTO_TEST_CASE(an_intrinsic_path) {
  const Field field = Field(sparse(path)).sum_to_zero();
  check_close(field.variances(), column({5, 2, 5}) / 9, "variances");
  check_close(field.log_density({-1.0, 0.0, 1.0}), -2.2885709221, "log density");
  BOOST_TEST(field.log_density({-1.0, 0.0, 1.001}) == -std::numeric_limits<double>::infinity());
  check_close(Field(laplacian(path_graph(1000))).sum_to_zero().variances().mean(), 166.6665,
              "long path");
}

BOOST_AUTO_TEST_CASE(islands_and_a_lone_node) {
  const Sparse precision = laplacian({"islands", 6, {{0, 1}, {1, 2}, {3, 4}}});
  BOOST_TEST(Field(precision).rank() == 3);
  const Field field =
      Field::canonical(Sparse(precision.pruned()), Vector::Constant(6, 0.3)).sum_to_zero();
  BOOST_TEST(field.rank() == 3);
  const Vector variances = field.variances();
  check_close(geometric_mean(variances.head(3)), 0.4093368332, "path");
  check_close(geometric_mean(variances.segment(3, 2)), 0.25, "edge");
  BOOST_TEST((variances(5) == 0 && field.mean()(5) == 0 && field.sample(1, 1)(5) == 0));
}

BOOST_AUTO_TEST_CASE(a_second_order_walk) {
  const Matrix differences = rows_of({{1, -2, 1, 0, 0}, {0, 1, -2, 1, 0}, {0, 0, 1, -2, 1}});
  const Field field =
      Field(sparse(Matrix(differences.transpose()) * differences))
          .constrain(sparse(rows_of({{1, 1, 1, 1, 1}, {0, 1, 2, 3, 4}})), {0.0, 0.0});
  check_close(field.variances(), column({0.36, 0.17, 0.44, 0.17, 0.36}), "variances");
  check_close(field.log_determinant(), std::log(50), "log-determinant");
}

BOOST_AUTO_TEST_CASE(dependent_constraints) {
  Matrix precision(6, 6);
  precision << path, -path, -path, path;
  const Sparse rows = sparse(rows_of({{1, 1, 1, 0, 0, 0},
                                      {0, 0, 0, 1, 1, 1},
                                      {1, 0, 0, 1, 0, 0},
                                      {0, 1, 0, 0, 1, 0},
                                      {0, 0, 1, 0, 0, 1}}));
  const Field field(sparse(precision));
  check_close(field.constrain(rows, Vector::Zero(5)).variances(), column({5, 2, 5, 5, 2, 5}) / 36,
              "variances");
  check_invalid([&] { (void)field.constrain(rows, {0.0, 0.0, 0.0, 1.0, 0.0}); },
                "constraint 1 contradicts constraints 0, 2, 3 and 4 by 1");
  check_invalid([&] { (void)field.constrain(rows, Vector::Zero(5)).condition({0, 3}, {1.0, 1.0}); },
                "with node 0 fixed, constraint 2 has no free node");
}

BOOST_AUTO_TEST_CASE(a_contradiction_does_not_depend_on_the_mean) {
  const Sparse sum = sparse(rows_of({{1, 1, 0}}));
  const Sparse identity = sparse(Matrix::Identity(3, 3));
  for (const double level : {0.0, 1e10, 1e20}) {
    const Field prior(identity, Vector::Constant(3, level));
    const Field field = prior.constrain(sum, {0.0});
    check_invalid([&] { (void)field.constrain(sum, {1.0}); }, "contradicts constraint 0 by 1");
    check_invalid([&] { (void)field.condition({0, 1}, {0.0, 1.0}); }, "miss it by 1");
    check_invalid([&] { (void)field.product(prior.constrain(sum, {1.0}), {0, 1, 2}); }, "by 1");
    check_invalid([&] { (void)field.marginal({1, 0}).condition({0, 1}, {0.0, 1.0}); }, "by 1");
    check_invalid([&] { (void)Field::from_bytes(field.to_bytes()).constrain(sum, {1.0}); }, "by 1");
    BOOST_TEST(field.condition({0, 1}, {-1.0, 1.0}).mean()[2] == level);
  }
  const DenseGaussian fixed = Field(identity).condition({0}, {1e7}).joint({0, 1});
  check_invalid([&] { (void)fixed.condition({0}, {1e7 + 1}); }, "already determined");
}

BOOST_AUTO_TEST_CASE(gauge_freedom) {
  const Field field(sparse(path));
  check_close(field.variances(sparse(rows_of({{1, 0, -1}}))), column({2}), "contrast");
  check_refused([&] { (void)field.variances(sparse(rows_of({{1, 0, 0}}))); });
  check_close(field.condition({0}, {0.0}).variances(), column({0, 1, 2}), "fixed");
}

BOOST_AUTO_TEST_CASE(a_failure_names_the_free_nodes_in_the_users_numbering) {
  Sparse precision = laplacian({"two parts", 5, {{0, 1}, {1, 2}, {3, 4}}}, 0.1);
  precision.coeffRef(0, 0) += 1;
  const std::vector<Index> expected{3, 4};
  for (const Backend backend : {Backend::native, Backend::cholmod}) {
    std::vector<int> order{0, 1, 2, 3, 4};
    do {
      const Field field(Analysis(precision, order, {.backend = backend}), precision);
      BOOST_TEST(check_refused([&] { (void)field.mean(); }) == expected);
    } while (std::ranges::next_permutation(order).found);
  }
  const Field fixed = Field(precision).condition({1}, {2.0});
  BOOST_TEST(check_refused([&] { (void)fixed.mean(); }) == expected);
  BOOST_TEST(check_refused([&] { (void)fixed.joint({0, 4}); }) == expected);
  check_close(fixed.joint({2}).covariance(), column({10}), "the sound part");
}

BOOST_AUTO_TEST_CASE(indefinite_or_not_a_number) {
  for (const Backend backend : {Backend::native, Backend::cholmod}) {
    const Field field(sparse(rows_of({{1, 2}, {2, 1}})), {.backend = backend});
    check_refused([&] { (void)field.mean(); }, NotPositiveDefinite::Cause::indefinite);
    check_refused([&] { (void)field.rank(); }, NotPositiveDefinite::Cause::indefinite);
    Sparse broken = sparse(bridge);
    broken.coeffRef(1, 1) = std::nan("");
    check_invalid([&] { (void)Field(broken, {.backend = backend}); }, "NaN at (1, 1)");
  }
}

BOOST_AUTO_TEST_CASE(singularity_does_not_depend_on_scale) {
  const Matrix triangle =
      rows_of({{0.1 + 0.2, -0.1, -0.2}, {-0.1, 0.1 + 0.3, -0.3}, {-0.2, -0.3, 0.2 + 0.3}});
  for (const double scale : {1e-8, 1.0, 1e8}) {
    BOOST_TEST(check_refused([&] { (void)Field(sparse(scale * triangle)).variances(); }).size() ==
               3U);
  }
  const Vector variances = Field(sparse(rows_of({{1e-12, 0}, {0, 1e12}}))).variances();
  check_close(variances.cwiseProduct(column({1e-12, 1e12})), column({1, 1}), "variances");
}

BOOST_AUTO_TEST_CASE(samples_are_in_the_users_order) {
  const Matrix star = rows_of({{4, -1, -1, -1}, {-1, 1, 0, 0}, {-1, 0, 2, 0}, {-1, 0, 0, 3}});
  const Matrix root = Field(sparse(star)).sample_from(Matrix::Identity(4, 4));
  check_close(root * Matrix(root.transpose()),
              rows_of({{6, 6, 3, 2}, {6, 19, 3, 2}, {3, 3, 8, 1}, {2, 2, 1, 5}}) / 13,
              "covariance");
}

BOOST_AUTO_TEST_CASE(either_triangle_or_both) {
  const Sparse below = sparse(bridge.triangularView<Eigen::Lower>());
  const Sparse above = below.transpose();
  const Sparse whole = sparse(bridge);
  for (const SymmetricView& view : {lower(below), upper(above), SymmetricView(whole)}) {
    check_close(Field::canonical(view, {0.0, 0.0, 4.0}).mean(), column({1, 2, 3}), "mean");
  }
  check_invalid([&] { (void)Field(below); }, "only its lower triangle");
}

BOOST_AUTO_TEST_CASE(one_analysis_serves_smaller_patterns) {
  const Sparse linked = sparse(rows_of({{2, -1}, {-1, 2}}));
  const Sparse apart = sparse(rows_of({{2, 0}, {0, 2}}));
  const Analysis analysis(linked);
  int analyses = 0;
  check_close(Field(analysis, linked).variances(counting(Phase::analyse, analyses))(0), 2.0 / 3,
              "linked");
  check_close(Field(analysis, apart, {1.0, 2.0}).variances()(0), 0.5, "apart");
  check_close(Field::canonical(analysis, linked, {1.0, 1.0}).variances()(0), 2.0 / 3,
              "linked again");
  BOOST_TEST(analyses == 0);
  check_invalid([&] { (void)Field(Analysis(apart), linked); }, "outside the analysed pattern");
}

BOOST_AUTO_TEST_CASE(a_joint_is_in_the_order_asked) {
  check_close(Field(sparse(walk)).joint({2, 0}).covariance(), rows_of({{3, 1}, {1, 1}}), "joint");
}

BOOST_AUTO_TEST_CASE(gradients_and_combinations_with_fill) {
  const Field field(laplacian(cycle_graph(4), 1, 1));
  check_close(Matrix(field.selected_inverse()).trace(), 28.0 / 15, "gradient");
  check_close(field.variances(sparse(rows_of({{0.5, 0, 0.5, 0}, {0, 0.5, 0, 0.5}}))),
              column({0.3, 0.3}), "outside the fill");
}

BOOST_AUTO_TEST_CASE(repeated_data) {
  const Field prior(sparse(rows_of({{1}})));
  const Field posterior = prior.observe({0, 0}, {1.0, 3.0}, Noise::sd(1));
  check_close(posterior.mean()(0), 4.0 / 3, "mean");
  check_close(posterior.variances()(0), 1.0 / 3, "variance");
  BOOST_TEST(prior.condition({0, 0}, {2.0, 2.0}).condition({0}, {2.0}).mean()(0) == 2);
  check_invalid([&] { (void)prior.condition({0, 0}, {1.0, 3.0}); },
                "node 0 is fixed at both 1 and 3");
  check_invalid([&] { (void)prior.condition({0}, {1.0}).condition({0}, {3.0}); }, "both 1 and 3");
}

BOOST_AUTO_TEST_CASE(a_marginal_is_not_a_conditional) {
  const Field field = Field::canonical(sparse(bridge), {0.0, 0.0, 4.0});
  check_close(field.marginal({0, 1}).precision(), rows_of({{2, -1}, {-1, 1.5}}), "marginal");
  check_close(field.marginal({0, 1}).mean(), column({1, 2}), "its mean");
  const Field conditional = field.condition({2}, {0.0});
  check_close(conditional.precision(), rows_of({{2, -1}, {-1, 2}}), "conditional");
  check_close(conditional.mean(), column({0, 0, 0}), "its mean");
  BOOST_TEST(conditional.free_nodes() == (std::vector<Index>{0, 1}));
  check_close(Field(sparse(path)).marginal({0, 2}).precision(), rows_of({{0.5, -0.5}, {-0.5, 0.5}}),
              "edge");
}

BOOST_AUTO_TEST_CASE(holes) {
  const std::vector<int> rim{0, 1, 2, 3, 4, 5, 9, 10, 14, 15, 19, 20, 21, 22, 23, 24};
  const Field membrane = Field(laplacian(grid_graph(5, 5))).condition(rim, Vector::Constant(16, 7));
  check_close(membrane.mean(), Vector::Constant(25, 7), "constant");
  check_close(membrane.variances()(12), 0.375, "centre");

  Matrix differences = Matrix::Zero(5, 7);
  for (int k = 0; k < 5; ++k) differences.block(k, k, 1, 3) = rows_of({{1, -2, 1}});
  const Field plate = Field(sparse(Matrix(differences.transpose()) * differences))
                          .condition({0, 1, 5, 6}, {0.0, 5.0, 5.0, 0.0});
  check_close(plate.mean(), column({0, 5, 8, 9, 8, 5, 0}), "overshoot");
  check_close(plate.variances(), column({0, 0, 0.4, 0.7, 0.4, 0, 0}), "variances");
}

BOOST_AUTO_TEST_CASE(scale_factors_of_real_maps, *boost::unit_test::precondition(has_real_data)) {
  const std::filesystem::path folder = data_path("graphs");
  for (const auto& [name, factor] : {std::pair{"scotland.graph", 0.4853177364},
                                     {"nyc1921.graph", 0.7136768180},
                                     {"germany.graph", 0.5611337338}}) {
    check_close(
        geometric_mean(Field(laplacian(read_graph(folder / name))).sum_to_zero().variances()),
        factor, name, 1e-9);
  }
  const Graph houses = read_graph(folder / "lucas_house.graph");
  BOOST_TEST(Field(laplacian(houses, 0.1), {.memory_limit = 30'000'000}).sum_to_zero().rank() ==
             houses.nodes - 1481);
}

BOOST_AUTO_TEST_CASE(a_stored_count_of_channels_is_checked_against_the_bytes) {
  const Eigen::SparseMatrix<double> identity = Eigen::MatrixXd::Identity(2, 2).sparseView();
  std::string bytes = Field(identity).sum_to_zero().to_bytes();
  constexpr std::int64_t claim = 2'000'000'000;
  constexpr std::size_t offset = 8 * sizeof claim;
  bytes.replace(offset, sizeof claim, reinterpret_cast<const char*>(&claim), sizeof claim);
  check_invalid([&] { (void)Field::from_bytes(bytes); }, "damaged");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace gmrf::testing
