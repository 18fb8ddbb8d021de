// Intrinsic fields that constraints make proper.
#include <boost/test/unit_test.hpp>
#include <numbers>

#include "common/configurations.hpp"
#include "field/correction.hpp"
#include "field/oracle.hpp"
#include "sparse/import.hpp"
#include "support/constants.hpp"

namespace gmrf::testing {
namespace {

/// `count` paths and cycles of one to four nodes, numbered at random.
Graph islands(int count, Random& random) {
  Graph graph;
  for (int k = 0; k < count; ++k) {
    graph = side_by_side(graph, k % 4 == 3 ? cycle_graph(4) : path_graph(1 + k % 4));
  }
  graph.name = "islands";
  return shuffled(graph, random);
}

Matrix level_and_trend(int nodes) {
  return stacked(Matrix::Ones(1, nodes), Vector::LinSpaced(nodes, 2000, 1999 + nodes).transpose());
}

}  // namespace

BOOST_AUTO_TEST_SUITE(constrained_fields)

BOOST_AUTO_TEST_CASE(sums_to_zero_match_the_pseudo_inverse) {
  Random random(11);
  for_each_configuration([&](const Options& options) {
    for (const Graph& graph : assorted_graphs(24, random)) {
      BOOST_TEST_INFO_SCOPE(graph.name);
      const Sparse precision = laplacian(graph, 0.1);
      const Matrix linear = random_matrix(graph.nodes, 2, random);
      const Matrix sigma = Spectrum(precision).inverse;
      int factorisations = 0;
      const Field field = Field::canonical(precision, linear, options).sum_to_zero();
      check_close(field.means(counting(Phase::factor, factorisations)), sigma * linear, "mean");
      BOOST_TEST(factorisations == 1);
      check_field(field, {sigma * linear, sigma}, random);
    }
  });
}

BOOST_AUTO_TEST_CASE(intrinsic_fields_with_fixes_data_and_marginals) {
  Random random(12);
  for (int trial = 0; trial < 4; ++trial) {
    for (const Graph& graph : assorted_graphs(24, random)) {
      BOOST_TEST_INFO_SCOPE(graph.name << " " << trial);
      const int size = graph.nodes;
      const Sparse precision = laplacian(graph, 0.3);
      const Matrix sums = component_rows(graph);
      const Matrix sigma = Spectrum(precision).inverse;
      const std::vector<int> nodes = random_nodes(size, 3, random);
      const Matrix values =
          picks(nodes, size) * Matrix(Matrix(precision) * random_matrix(size, 1, random));
      const Matrix design = random_rows(5, size, 2, random);
      const Matrix data = random_matrix(5, 1, random);
      Field field(precision);
      if (trial % 2 == 1) field = field.with_null_space(sparse(sums.transpose()));
      field = field.sum_to_zero();
      Oracle oracle{zeros(size), sigma};
      if (trial >= 2) {
        field = field.condition(nodes, values).observe(sparse(design), data, Noise::sd(1));
        oracle =
            oracle.given(picks(nodes, size), values).given(design, data, Matrix::Identity(5, 5));
      }
      check_field(field, oracle, random);
      for (const int count : {1, 4, size - 2, size}) {
        const std::vector<int> keep = random_nodes(size, count, random);
        check_field(field.marginal(keep), oracle.of(picks(keep, size)), random);
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(a_flat_intercept_beside_islands) {
  Random random(13);
  for (const int count : {3, 60}) {
    for (const bool is_declared : {false, true}) {
      const Graph graph = islands(count, random);
      const int size = graph.nodes + 2;
      Matrix prior = Matrix::Zero(size, size);
      prior.topLeftCorner(graph.nodes, graph.nodes) = laplacian(graph, 0.7);
      const Matrix sums = component_rows(graph) * Matrix::Identity(graph.nodes, size);
      Matrix design = picks(random_nodes(graph.nodes, 3 * graph.nodes / 4, random), size);
      design.col(size - 2).setOnes();
      design.col(size - 1) = random_matrix(design.rows(), 1, random);
      const Matrix data = random_matrix(design.rows(), 1, random);
      Field field(sparse(prior));
      if (is_declared) {
        field = field.with_null_space(
            sparse(stacked(sums, picks({size - 1, size - 2}, size)).transpose()));
      }
      field =
          field.constrain(sparse(sums), zeros(count)).observe(sparse(design), data, Noise::sd(1));
      const Matrix columns = design.transpose();
      const Oracle oracle =
          restricted(prior + Matrix(columns * design), columns * data, sums, zeros(count));
      check_field(field, oracle, random);
      const std::vector<int> keep{size - 1, 0, 2};
      check_field(field.marginal(keep), oracle.of(picks(keep, size)), random);
    }
  }
}

BOOST_AUTO_TEST_CASE(constraints_across_many_islands) {
  Random random(14);
  const Graph graph = islands(50, random);
  const Sparse precision = laplacian(graph, 0.1);
  const Matrix linear = random_matrix(graph.nodes, 1, random);
  // Two islands have no sum of their own; the rows over all islands determine their levels.
  const Matrix rows =
      stacked(component_rows(graph).topRows(48), random_matrix(3, graph.nodes, random));
  const Matrix values = random_matrix(51, 1, random);
  const Field field = Field::canonical(precision, linear);
  check_field(field.constrain(sparse(rows), values), restricted(precision, linear, rows, values),
              random, 1e-9);
  const Field loose = field.constrain(sparse(rows.topRows(49)), values.topRows(49));
  check_refused([&] { (void)loose.mean(); });
  BOOST_TEST(loose.rank() == graph.nodes - 50);
}

BOOST_AUTO_TEST_CASE(islands_share_their_columns) {
  constexpr int count = 20'000;
  Graph graph{"pairs", 2 * count + 1, {}};
  std::vector<Eigen::Triplet<double>> entries;
  for (int k = 0; k < count; ++k) {
    graph.edges.emplace_back(k, count + k);
    entries.insert(entries.end(), {{k, k, 1}, {k, 2 * count, 1}});
  }
  Sparse design(count, graph.nodes);
  design.setFromTriplets(entries.begin(), entries.end());
  // A column for each island would take 6 GB.
  const Field prior(laplacian(graph), {.memory_limit = 100'000'000});
  check_close(prior.sum_to_zero().variances().head(2 * count), Vector::Constant(2 * count, 0.25),
              "prior");

  for (int k = 0; k < count; ++k) entries[2 * k + 1] = {k, count + k, 1};
  Sparse sums(count, graph.nodes);
  sums.setFromTriplets(entries.begin(), entries.end());
  const Field posterior =
      prior.constrain(sums, zeros(count)).observe(design, Vector::Constant(count, 3), Noise::sd(1));
  check_close(posterior.mean()(2 * count), 3, "intercept");
  check_close(posterior.variances()(2 * count) * count, 1.25, "its variance");
}

BOOST_AUTO_TEST_CASE(second_order_walks_under_level_and_trend) {
  Random random(15);
  for (const int size : {3, 12, 40}) {
    const Sparse precision = second_order_walk(size, 0.1);
    const Matrix sigma = Spectrum(precision).inverse;
    const Matrix rows = level_and_trend(size);
    check_field(Field(precision).constrain(sparse(rows), zeros(2)), {zeros(size), sigma}, random,
                1e-9);
    check_field(Field(precision)
                    .with_null_space(sparse(rows.transpose()))
                    .constrain(sparse(rows), zeros(2)),
                {zeros(size), sigma}, random, 1e-9);
    check_refused([&] { (void)Field(precision).sum_to_zero().variances(); });
  }
  // The generalised determinant is n²(n² − 1)/12.
  const double size = 1000;
  const Field walk =
      Field(second_order_walk(1000, 0.1)).constrain(sparse(level_and_trend(1000)), zeros(2));
  check_close(walk.log_determinant(),
              std::log(size * size * (size * size - 1) / 12) + (size - 2) * std::log(0.1),
              "log-determinant", 1e-7);
}

BOOST_AUTO_TEST_CASE(constraints_on_widely_different_scales) {
  for (const double loose : {1e-12, 0.0}) {
    const Matrix precision = rows_of({{loose, 0, 0}, {0, 1e6, 0}, {0, 0, 1e6}});
    const Vector variances =
        Field(sparse(precision)).constrain(sparse(Matrix::Ones(1, 3)), {0.0}).variances();
    check_close(1e6 * variances, rows_of({{2}, {1}, {1}}), "variances");
  }
  Random random(16);
  const Graph grid = grid_graph(5, 4);
  for (const double shift : {1e-3, 1e-6, 1e-9, 1e-13}) {
    const Sparse precision = laplacian(grid, 0.7, shift);
    check_field(Field(precision).sum_to_zero(),
                restricted(precision, zeros(20), Matrix::Ones(1, 20), zeros(1)), random);
  }
}

// Interpolation at a point on a node of a mesh gives such rows.
BOOST_AUTO_TEST_CASE(a_tiny_coefficient_does_not_disturb_the_mean) {
  Random random(17);
  const Sparse precision = random_precision(path_graph(5), random);
  const Oracle prior{random_matrix(5, 2, random), dense_inverse(precision)};
  const Matrix values = random_matrix(2, 2, random);
  for (const double tiny : {1e-7, 1e-12, 1e-16, 1e-30}) {
    const Matrix rows = rows_of({{1, tiny, 0, 0, 0}, {-0.7, 1, 1, 0, 0}});
    const Field field = Field(precision, prior.mean).constrain(sparse(rows), values);
    const Oracle oracle = prior.given(rows, values);
    check_field(field, oracle, random);
    for (const std::vector<int>& keep : {std::vector{0, 2, 4}, {1, 3}, {2, 3}}) {
      const Oracle part = oracle.of(picks(keep, 5));
      check_close(field.marginal(keep).means(), part.mean, "marginal means", 1e-8);
      check_close(field.marginal(keep).variances(), part.covariance.diagonal(), "marginal", 1e-8);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_tiny_coefficient_counts_at_a_node_with_huge_values) {
  const Vector mean = Field(sparse(Vector{{1e-40, 1, 1}}.asDiagonal()))
                          .constrain(sparse(rows_of({{1, 0, 0}, {1e-20, 1, 1}})), {1e20, 3.0})
                          .mean();
  check_close(mean.tail(2), Vector::Ones(2), "means");
}

BOOST_AUTO_TEST_CASE(vague_nodes_that_constraints_hold_through_one_another) {
  Random random(18);
  const Matrix precision = Vector{{1e-16, 1e-16, 1, 2, 3}}.asDiagonal();
  for (const Matrix& rows :
       {rows_of({{1, -1, 0, 0, 0}, {0, 1, -1, 0, 0}}),
        rows_of({{0.5, 0.5, 1, 0, 0}, {0.5, -0.5, 0, 1, 0}}),
        rows_of({{1, 0, 0, 0, 0}, {1, 1, 0, 0, 0}, {1, 1, 1, 1, 0}}),
        rows_of({{1, 0, 1, 1, 0}, {-0.6, 0, 0, 0, 1}, {-0.6, 0, 1, 1, 1}, {0, 1, 1, 0, 0}})}) {
    const Matrix values = random_matrix(rows.rows(), 1, random);
    const Field field = Field(sparse(precision)).constrain(sparse(rows), values);
    const Oracle oracle = restricted(precision, zeros(5), rows, values);
    check_field(field, oracle, random);
    check_field(field.marginal({1, 2, 3}), oracle.of(picks({1, 2, 3}, 5)), random);
  }
}

// Rows of round numbers often cancel to rounding, and many of these fields need them to be proper.
BOOST_AUTO_TEST_CASE(constraints_and_marginals_do_not_depend_on_the_units) {
  Random random(19);
  for (int trial = 0; trial < 300; ++trial) {
    const Graph graph = islands(4, random);
    const Matrix precision = laplacian(graph, 0.3);
    const Matrix rows =
        stacked(component_rows(graph),
                (3 * random_rows(1 + trial % 4, graph.nodes, 2, random)).array().round() / 10);
    const Matrix values = rows * random_matrix(graph.nodes, 1, random);
    const std::vector<int> keep = random_nodes(graph.nodes, graph.nodes - trial % 5, random);
    const Oracle oracle =
        restricted(precision, zeros(graph.nodes), rows, values).of(picks(keep, graph.nodes));

    const Vector units = (2 * random_matrix(graph.nodes, 1, random)).array().exp().square();
    const Matrix rescaled = precision.cwiseProduct(units * units.transpose());
    const Field field =
        Field(sparse(rescaled)).constrain(sparse(rows * units.asDiagonal()), values).marginal(keep);
    const Vector kept_units = units(keep);
    BOOST_TEST_CONTEXT("trial " << trial) {
      check_close(field.mean().cwiseProduct(kept_units), oracle.mean, "means", 1e-8);
      check_close(field.variances().cwiseProduct(kept_units.cwiseAbs2()),
                  oracle.covariance.diagonal(), "variances", 1e-8);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_correction_knows_the_rounding_of_nearly_dependent_rows) {
  // For Σ = I and G = CCᵀ, it comes to ε·tr(G⁻¹ diag G).
  const Matrix rows = rows_of({{1, 1, 1, 1, 1}, {1, 1, 1, 1, 1.1}, {1, 1.01, 1, 1, 1}});
  const Matrix gram = rows * rows.transpose();
  Tasks tasks({});
  Correction correction(std::make_shared<const Partition>(Buffer<Node>(5, 0), 1),
                        {import_matrix(sparse(rows.transpose()), "rows", tasks), {0, 0, 0}, {}});
  const Columns solved({}, 5, 3, tasks);
  correction.write_rows(solved);
  BOOST_TEST(correction.absorb(solved, {}, tasks).rows.empty());
  check_close(correction.error() / epsilon, dense_inverse(gram).diagonal().dot(gram.diagonal()),
              "rounding over ε", 1e-6);
}

BOOST_AUTO_TEST_CASE(lattices_match_their_closed_form) {
  constexpr int side = 150;
  const Sparse membrane = laplacian(grid_graph(side, side));
  for (const int power : {1, 2}) {
    // The eigenvectors are products of cosines.
    double corner = 0;
    double log_determinant = 0;
    for (int k = 1; k < side * side; ++k) {
      double eigenvalue = 0;
      double weight = 1;
      for (const int wave : {k / side, k % side}) {
        const double angle = std::numbers::pi * wave / (2 * side);
        eigenvalue += 4 * std::pow(std::sin(angle), 2);
        weight *= (wave == 0 ? 1 : 2) * std::pow(std::cos(angle), 2) / side;
      }
      corner += weight / (7 * std::pow(eigenvalue, power));
      log_determinant += std::log(7 * std::pow(eigenvalue, power));
    }
    const Field prior(Sparse(7 * (power == 1 ? membrane : Sparse(membrane * membrane))));
    check_refused([&] { (void)prior.mean(); });
    const Field field = prior.sum_to_zero();
    check_close(field.variances()(0) / corner, 1, "variance", field.error_estimate());
    check_close(field.log_determinant(), log_determinant, "log-determinant");
    BOOST_TEST(field.error_estimate() < (power == 1 ? 1e-9 : 1e-5));
  }
}

BOOST_AUTO_TEST_CASE(space_time_interactions_under_all_their_sums) {
  Random random(21);
  const Matrix time = second_order_walk(7, 0.3);
  const Matrix space = laplacian(side_by_side(grid_graph(3, 2), cycle_graph(3)), 0.1);
  const auto kronecker = [](const Matrix& left, const Matrix& right) {
    Matrix product(left.rows() * right.rows(), left.cols() * right.cols());
    for (Index k = 0; k < left.size(); ++k) {
      product.block(k % left.rows() * right.rows(), k / left.rows() * right.cols(), right.rows(),
                    right.cols()) = left(k) * right;
    }
    return product;
  };
  const Matrix rows =
      stacked(kronecker(level_and_trend(7), Matrix::Identity(9, 9)),
              kronecker(Matrix::Identity(7, 7), Spectrum(space).kernel.transpose()));
  const Field field =
      Field(sparse(kronecker(time, space))).constrain(sparse(rows), zeros(rows.rows()));
  const Oracle oracle{zeros(63), kronecker(Spectrum(time).inverse, Spectrum(space).inverse)};
  check_field(field, oracle, random, 1e-9);
  const std::vector<int> keep = random_nodes(63, 10, random);
  check_field(field.marginal(keep), oracle.of(picks(keep, 63)), random, 1e-8);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace gmrf::testing
