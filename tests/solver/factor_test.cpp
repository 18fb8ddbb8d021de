// What Factor offers beyond Cholesky: chosen covariances, sampling, dropped nodes, Schur
// complements, error estimates.
#include "solver/numeric/factor.hpp"

#include <boost/test/unit_test.hpp>

#include "common/configurations.hpp"
#include "common/random_fields.hpp"
#include "gmrf/sparse/eigen.hpp"
#include "solver/numeric/error_estimate.hpp"
#include "solver/numeric/schur.hpp"
#include "sparse/import.hpp"
#include "support/constants.hpp"

using namespace gmrf;
using namespace gmrf::testing;
using Eigen::MatrixXd;

namespace {

struct Fixture {
  Random random{6};
  Options options;
  Tasks tasks{options};

  SparseMatrix imported(const Sparse& matrix) { return import_symmetric(matrix, "it", tasks); }

  std::unique_ptr<Factor> factored(const Sparse& matrix, bool is_positive = true) {
    const SparseMatrix own = imported(matrix);
    auto factor = std::make_unique<Factor>(analyse(own.pattern, options, tasks), options);
    BOOST_TEST_REQUIRE(factor->factorise(own.values, tasks) == is_positive);
    return factor;
  }

  Sparse schur_of(const Sparse& matrix, const std::vector<int>& keep) {
    return to_eigen(view_of(std::make_shared<const SparseMatrix>(
        schur_complement(imported(matrix), keep, options, tasks))));
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(factor, Fixture)

BOOST_AUTO_TEST_CASE(chosen_covariances_match_the_dense_oracle) {
  for (const Graph& graph : assorted_graphs(500, random)) {
    const Sparse precision = random_precision(graph, random);
    const MatrixXd covariance = dense_inverse(precision);
    const std::unique_ptr<Factor> own = factored(precision);
    for (const int count : {0, 1, 7, 60, 450}) {
      const std::vector<int> nodes = random_nodes(graph.nodes, count, random);
      Sparse columns(graph.nodes, count);
      std::vector<NodePair> pairs;
      for (int k = 0; k < count; ++k) {
        columns.coeffRef(nodes[k], k) += 1;
        columns.coeffRef(nodes[k / 2], k) -= 0.5;
        for (const int other : nodes) {
          if (is_in_fill(*own->structure(), nodes[k], other)) pairs.push_back({nodes[k], other});
        }
      }
      const Buffer<double> form = own->inverse_form(import_matrix(columns, "it", tasks), tasks);
      BOOST_TEST(difference(MatrixXd::Map(form.data(), count, count),
                            columns.transpose() * (covariance * columns)) < 1e-10);
      std::vector<double> entries(pairs.size());
      own->inverse_entries(pairs, entries, tasks);
      BOOST_TEST(std::ranges::equal(entries, pairs, [&](double entry, const NodePair& pair) {
        return std::abs(entry - covariance(pair.row, pair.column)) < 1e-10;
      }));
    }
  }
}

BOOST_AUTO_TEST_CASE(correlated_unit_vectors_have_the_covariance) {
  for (const Graph& graph : assorted_graphs(110, random)) {
    const Sparse precision = random_precision(graph, random);
    MatrixXd root = MatrixXd::Identity(graph.nodes, graph.nodes);
    factored(precision)->correlate(root, tasks);
    BOOST_TEST(difference(root * root.transpose(), dense_inverse(precision)) < 1e-10);
  }
}

BOOST_AUTO_TEST_CASE(a_node_with_a_bad_pivot_is_dropped) {
  const Graph graph = grid_graph(9, 8);
  Sparse precision = random_precision(graph, random);
  MatrixXd rest = precision;
  for (const int node : {5, 40}) {
    precision.coeffRef(node, node) = 0;
    rest.row(node).setZero();
    rest.col(node).setZero();
    rest(node, node) = 1;
  }
  MatrixXd expected = dense_inverse(rest);
  expected(5, 5) = expected(40, 40) = 0;
  const std::unique_ptr<Factor> own = factored(precision, false);
  MatrixXd solved = MatrixXd::Identity(graph.nodes, graph.nodes);
  own->solve(solved, tasks);
  BOOST_TEST(difference(solved, expected) < 1e-10);
  BOOST_TEST(std::ranges::count(own->pivots(tasks), 0.0) == 2);
}

BOOST_AUTO_TEST_CASE(a_bad_pivot_is_noticed_anywhere_in_a_large_front) {
  constexpr int nodes = 330;
  const MatrixXd clique = MatrixXd::Identity(nodes, nodes).array() + 0.01;
  const SparseMatrix matrix = imported(clique.sparseView());
  Factor own(analyse(matrix.pattern, options, tasks), options);
  for (Node node = 0; node < nodes; node += 13) {
    Buffer<double> values = matrix.values;
    values[matrix.pattern->find(node, node)] = -1;
    BOOST_TEST(!own.factorise(values, tasks), "node " << node);
  }
  BOOST_TEST(own.factorise(matrix.values, tasks));
}

BOOST_AUTO_TEST_CASE(a_solve_leaves_nothing_behind_for_the_next) {
  for (const Graph& graph : assorted_graphs(100, random)) {
    const Sparse precision = random_precision(graph, random);
    const std::unique_ptr<Factor> own = factored(precision);
    for (const int count : {1, 3}) {
      MatrixXd solved = MatrixXd::Constant(graph.nodes, 8, std::nan(""));
      own->solve(solved, tasks);
      const MatrixXd sides = solved = random_matrix(graph.nodes, count, random);
      own->solve(solved, tasks);
      BOOST_TEST(difference(precision * solved, sides) < 1e-10);
    }
  }
}

BOOST_AUTO_TEST_CASE(the_error_estimate_and_its_bound_match_a_closed_form) {
  // On a cycle, D = 3Λ_ii·I and Σ's largest eigenvalue is 1/shift, which Gershgorin's bound
  // attains. That cycle comes after several tasks' worth of sound nodes.
  constexpr int sound = 40'000;
  constexpr double shift = 0x1p-20;
  Sparse precision = laplacian(side_by_side(path_graph(sound), cycle_graph(5)), 1, shift);
  for (int node = 0; node < sound; ++node) precision.coeffRef(node, node) += 1;
  const double expected = epsilon * 3 * (2 + shift) / shift;
  const SparseMatrix matrix = imported(precision);
  const std::unique_ptr<Factor> own = factored(precision);
  const auto solve = [&](const MatrixSpan& columns) { own->solve(columns, tasks); };
  const double estimate =
      estimate_error(rounding_scales(matrix, tasks), solve, nullptr, tasks).value;
  BOOST_TEST(dominance_bound(matrix, tasks) == expected, boost::test_tools::tolerance(1e-9));
  BOOST_TEST(estimate == expected, boost::test_tools::tolerance(1e-3));
}

BOOST_AUTO_TEST_CASE(the_measured_error_is_that_of_the_solves_alone) {
  // A path that is held by a tiny weight at node 0 has Σ_ij = 1/hold + min(i, j)/weight.
  constexpr int nodes = 9;
  constexpr double weight = 7;
  constexpr double hold = 3 * 0x1p-43;
  Sparse precision = laplacian(path_graph(nodes), weight);
  precision.coeffRef(0, 0) += hold;
  const SparseMatrix matrix = imported(precision);
  const Buffer<double> scales = rounding_scales(matrix, tasks);
  for (const long double error : {0.0L, 5e-5L, 2e-4L}) {
    const auto solve = [&](const MatrixSpan& columns) {
      for (Index c = 0; c < columns.columns; ++c) {
        const std::vector<long double> side(columns.column(c), columns.column(c) + nodes);
        for (int i = 0; i < nodes; ++i) {
          long double sum = 0;
          for (int j = 0; j < nodes; ++j) sum += (1.0L / hold + std::min(i, j) / weight) * side[j];
          columns(i, c) = static_cast<double>((1 + error) * sum);
        }
      }
    };
    const ErrorEstimate estimate = estimate_error(scales, solve, nullptr, tasks);
    BOOST_TEST(estimate.value > trusted_error);
    BOOST_TEST(is_accurate(estimate, matrix, scales, solve, tasks) == (error < 1e-4));
  }
}

BOOST_AUTO_TEST_CASE(a_schur_complement_may_be_one_large_clique) {
  const Sparse precision = random_precision(random_graph(400, 4000, random), random);
  const std::vector<int> keep = random_nodes(400, 330, random);
  const Sparse schur = schur_of(precision, keep);
  BOOST_TEST(schur.nonZeros() > 300 * 300);
  BOOST_TEST(difference(dense_inverse(schur), dense_inverse(precision)(keep, keep)) < 1e-10);
}

BOOST_AUTO_TEST_CASE(a_schur_complement_inverts_a_block_of_the_covariance) {
  for (const Graph& graph : assorted_graphs(300, random)) {
    const Sparse precision = random_precision(graph, random);
    const MatrixXd covariance = dense_inverse(precision);
    for (const int count : {0, 1, 30, graph.nodes * 2 / 3, graph.nodes}) {
      const std::vector<int> keep = random_nodes(graph.nodes, count, random);
      const Sparse schur = schur_of(precision, keep);
      BOOST_TEST(difference(dense_inverse(schur), covariance(keep, keep)) < 1e-10);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_schur_complement_is_as_sparse_as_it_truly_is) {
  std::vector<Node> every_third;
  for (Node node = 0; node < 300; node += 3) every_third.push_back(node);
  const SparseMatrix schur =
      schur_complement(imported(laplacian(cycle_graph(300))), every_third, options, tasks);
  BOOST_TEST(schur.pattern->entries() == 300);
  BOOST_TEST(schur.at(0, 99) == -1.0 / 3, boost::test_tools::tolerance(1e-14));
}

BOOST_AUTO_TEST_CASE(a_schur_complement_refuses_what_it_cannot_do) {
  const SparseMatrix islands = imported(laplacian(side_by_side(path_graph(3), path_graph(2))));
  BOOST_CHECK_EXCEPTION(
      (void)schur_complement(islands, std::vector{1}, options, tasks), NotPositiveDefinite,
      [](const Error& error) { return error.places() == (std::vector<Index>{3, 4}); });
  std::vector<Node> leaves = random_nodes(199'999, 199'999, random);
  for (Node& leaf : leaves) ++leaf;
  BOOST_CHECK_THROW((void)schur_complement(imported(laplacian(star_graph(200'000), 1, 1)), leaves,
                                           {.memory_limit = 4'000'000'000}, tasks),
                    MemoryLimitExceeded);
}

BOOST_AUTO_TEST_SUITE_END()
