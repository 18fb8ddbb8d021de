// What Factor offers beyond Cholesky: chosen covariances, sampling, dropped nodes, Schur
// complements.
#include "factor/factor.hpp"

#include <boost/test/unit_test.hpp>

#include "common/configurations.hpp"
#include "common/random_fields.hpp"
#include "factor/schur.hpp"
#include "gmrf/sparse/eigen.hpp"
#include "sparse/import.hpp"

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

BOOST_AUTO_TEST_CASE(a_schur_complement_inverts_a_block_of_the_covariance) {
  for (const Graph& graph : assorted_graphs(300, random)) {
    const Sparse precision = random_precision(graph, random);
    const MatrixXd covariance = dense_inverse(precision);
    for (const int count : {0, 1, 30, graph.nodes * 2 / 3, graph.nodes}) {
      const std::vector<int> keep = random_nodes(graph.nodes, count, random);
      const Sparse schur = to_eigen(view_of(std::make_shared<const SparseMatrix>(
          schur_complement(imported(precision), keep, options, tasks))));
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
  BOOST_CHECK_EXCEPTION((void)schur_complement(islands, std::vector{1}, options, tasks),
                        NotPositiveDefinite, [](const Error& error) {
                          return error.places() == (std::vector<Index>{3, 4});
                        });
  std::vector<Node> leaves = random_nodes(199'999, 199'999, random);
  for (Node& leaf : leaves) ++leaf;
  BOOST_CHECK_THROW((void)schur_complement(imported(laplacian(star_graph(200'000), 1, 1)), leaves,
                                           {.memory_limit = 4'000'000'000}, tasks),
                    MemoryLimitExceeded);
}

BOOST_AUTO_TEST_SUITE_END()
