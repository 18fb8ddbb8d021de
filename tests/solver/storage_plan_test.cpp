// A factor that keeps only its top gives the same bits as a whole one.
#include "solver/symbolic/storage_plan.hpp"

#include <boost/test/unit_test.hpp>

#include "common/random_fields.hpp"
#include "solver/numeric/factor.hpp"
#include "sparse/algebra.hpp"
#include "sparse/import.hpp"

namespace gmrf::testing {
namespace {

/// The solution, the variances, a solution from a second pass, a draw, the pivots, and in the last
/// column the determinant and some entries that are reached by paths.
Eigen::MatrixXd answers_of(Factor& factor, const SparseMatrix& matrix, const Eigen::VectorXd& side,
                           Tasks& tasks) {
  const Node size = matrix.rows();
  Eigen::MatrixXd all = side.replicate(1, 6);
  const auto write = [&] { all.col(0) = side; };
  const FirstSolve first{all.col(0), write};
  BOOST_TEST_REQUIRE(factor.factorise(matrix.values, tasks, &first));
  factor.inverse_diagonal(std::span(&all(0, 1), size), tasks, all.col(0));
  factor.solve(all.col(2), tasks);
  factor.correlate(all.col(3), tasks);
  std::ranges::copy(factor.pivots(tasks), &all(0, 4));
  all(0, 5) = factor.log_determinant(tasks);
  const std::vector<NodePair> pairs{{0, 0}, {size / 2, size / 2}};
  factor.inverse_entries(pairs, std::span(&all(1, 5), 2), tasks);
  const std::vector<Node> nodes{1, size - 1};
  std::ranges::copy(factor.inverse_form(unit_columns(size, nodes), tasks), &all(3, 5));
  return all;
}

}  // namespace

BOOST_AUTO_TEST_CASE(dropped_subtrees_change_no_bit) {
  Random random(31);
  for (const Graph& graph : {shuffled(grid_graph(90, 80), random), grid_graph(14, 15, 16),
                             side_by_side(path_graph(9000), grid_graph(40, 50))}) {
    // At the second scale the factorisation starts again, without flushing subnormal numbers.
    for (const double scale : {1.0, 1e-100}) {
      const Options options{.threads = scale == 1 ? 3 : 1};
      Tasks tasks(options);
      const Sparse precision = scale * random_precision(graph, random);
      const SparseMatrix matrix = import_symmetric(precision, "it", tasks);
      const Eigen::VectorXd side = random_matrix(graph.nodes, 1, random);
      const auto structure = analyse(matrix.pattern, options, tasks);
      Factor whole(structure, options);
      const Eigen::MatrixXd expected = answers_of(whole, matrix, side, tasks);
      BOOST_TEST(difference(precision * expected.col(0), side) < 1e-10);
      BOOST_TEST((expected.col(0) == expected.col(2)));
      for (const Index subtrees : {1, 6}) {
        const StoragePlan plan = plan_dropping(*structure, structure->factor_size / subtrees);
        BOOST_TEST(plan.kept_size < structure->factor_size * 3 / 4);
        Factor top(structure, options, plan);
        BOOST_TEST((answers_of(top, matrix, side, tasks) == expected), graph.name);
      }
    }
  }
}

}  // namespace gmrf::testing
