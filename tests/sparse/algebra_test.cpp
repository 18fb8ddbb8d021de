#include "sparse/algebra.hpp"

#include <boost/test/unit_test.hpp>

#include "common/random_fields.hpp"
#include "gmrf/support/errors.hpp"
#include "sparse/components.hpp"
#include "sparse/echelon.hpp"
#include "sparse/import.hpp"

namespace gmrf::testing {
namespace {

using Matrix = Eigen::MatrixXd;

SparseMatrix random_sparse(Node rows, Node columns, Index entries, Random& random) {
  std::normal_distribution<double> normal;
  std::vector<Triplet> triplets(entries);
  for (Triplet& entry : triplets) {
    entry = {static_cast<Node>(random() % rows), static_cast<Node>(random() % columns),
             normal(random)};
  }
  return from_triplets(rows, columns, triplets);
}

/// Checks on the way that the columns are sorted and without repeats.
Matrix dense(const SparseMatrix& matrix) {
  Matrix result = Matrix::Zero(matrix.rows(), matrix.columns());
  for_each_entry(matrix, [&](Node i, Node j, double value) { result(i, j) = value; });
  for (Node j = 0; j < matrix.columns(); ++j) {
    const std::span<const Node> rows = matrix.pattern->column(j);
    BOOST_REQUIRE((std::ranges::adjacent_find(rows, std::greater_equal()) == rows.end()));
  }
  return result;
}

struct Fixture {
  Random random{31};
  Tasks tasks{Options{}};
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(sparse_algebra, Fixture)

BOOST_AUTO_TEST_CASE(products_with_few_some_and_many_terms) {
  for (const auto& [rows, entries] : {std::pair{30, 60}, {20'000, 1000}, {50, 1500}}) {
    const SparseMatrix left = random_sparse(rows, 40, entries, random);
    const SparseMatrix right = random_sparse(40, 12, 150, random);
    BOOST_TEST(difference(dense(multiply(left, right, tasks)), dense(left) * dense(right)) < 1e-14);
    const Matrix gram = dense(multiply(transpose(left), left, tasks));
    BOOST_TEST((gram == gram.transpose()));
  }
}

BOOST_AUTO_TEST_CASE(a_sum_keeps_a_pattern_that_is_large_enough) {
  const SparseMatrix first = random_sparse(20, 15, 90, random);
  const SparseMatrix second = random_sparse(20, 15, 90, random);
  const SparseMatrix sum = add(first, second, tasks);
  BOOST_TEST(difference(dense(sum), dense(first) + dense(second)) == 0);
  const SparseMatrix again = add(sum, second, tasks);
  BOOST_TEST(again.pattern == sum.pattern);
  BOOST_TEST(difference(dense(again), dense(sum) + dense(second)) == 0);
}

BOOST_AUTO_TEST_CASE(rows_and_columns_in_any_order) {
  const SparseMatrix matrix = random_sparse(20, 20, 200, random);
  const std::vector<int> nodes = random_nodes(20, 9, random);
  const SparseMatrix part =
      move_rows(select_columns(matrix, nodes, tasks), positions_in(nodes, 20), 9, tasks);
  BOOST_TEST(difference(dense(part), dense(matrix)(nodes, nodes)) == 0);
}

BOOST_AUTO_TEST_CASE(elimination_finds_the_rank_and_the_dependencies) {
  for (int trial = 0; trial < 50; ++trial) {
    // The identity on top gives each factor full rank, so the product has rank 6.
    const std::vector<Node> first_six{0, 1, 2, 3, 4, 5};
    const auto tall = [&](Node rows) {
      const std::vector<Node> lower = [&] {
        std::vector<Node> places(rows - 6);
        std::iota(places.begin(), places.end(), 6);
        return places;
      }();
      return add(unit_columns(rows, first_six),
                 move_rows(random_sparse(rows - 6, 6, 2 * rows, random), lower, rows, tasks),
                 tasks);
    };
    const SparseMatrix matrix = multiply(tall(15), transpose(tall(11)), tasks);
    const Echelon echelon = echelon_form(matrix, 1e-11);
    BOOST_TEST(echelon.rank() == 6);
    BOOST_TEST(difference(dense(echelon.reduced) * dense(echelon.multipliers), dense(matrix)) <
               1e-12);
    const Matrix kernel = dense(dependencies(echelon));
    BOOST_TEST(difference(dense(matrix) * kernel / kernel.norm(), Matrix::Zero(15, 5)) < 1e-12);
  }
}

BOOST_AUTO_TEST_CASE(unit_vectors_in_a_span) {
  const std::vector<Triplet> entries{{0, 0, 1}, {1, 0, 2},  {2, 0, 1},
                                     {0, 1, 1}, {1, 1, -1}, {2, 1, 1}};
  BOOST_TEST((spanned_rows(from_triplets(3, 2, entries), 1e-11) == Buffer<Node>{1}));
}

BOOST_AUTO_TEST_CASE(components_are_numbered_by_their_first_nodes) {
  const Graph graph = shuffled(
      side_by_side(side_by_side(grid_graph(200, 200), cycle_graph(30'000)), path_graph(2)), random);
  const SparseMatrix matrix = import_symmetric(laplacian(graph), "the graph", tasks);
  const Partition parts = connected_components(matrix, tasks);
  BOOST_REQUIRE(parts.parts() == 3);
  BOOST_TEST(std::ranges::all_of(graph.edges, [&](auto edge) {
    return parts.part_of(edge.first) == parts.part_of(edge.second);
  }));
  BOOST_TEST(parts.item(parts.start(0)) == 0);
  BOOST_TEST(parts.item(parts.start(1)) < parts.item(parts.start(2)));
  // A stored zero connects nothing.
  const SparseMatrix unlinked = import_symmetric(laplacian(path_graph(4), 0), "the graph", tasks);
  BOOST_TEST(connected_components(unlinked, tasks).parts() == 4);
}

BOOST_AUTO_TEST_CASE(starts_whose_difference_overflows_are_refused) {
  const std::vector<Index> starts{2, std::numeric_limits<Index>::min()};
  SparseView view;
  view.rows = view.columns = 1;
  view.starts = starts;
  BOOST_CHECK_THROW(static_cast<void>(import_matrix(view, "it", tasks)), InvalidInput);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace gmrf::testing
