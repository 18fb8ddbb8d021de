// Fronts large enough to be cut into blocks and shared among threads.
#include <boost/test/unit_test.hpp>
#include <numbers>
#include <numeric>

#include "common/configurations.hpp"
#include "common/random_fields.hpp"
#include "gmrf/solver/cholesky.hpp"
#include "solver/symbolic/analyse.hpp"
#include "solver/symbolic/structure.hpp"
#include "sparse/import.hpp"

using namespace gmrf;
using namespace gmrf::testing;
using Eigen::MatrixXd;
using Eigen::VectorXd;

namespace {

/// Cliques of the given sizes in a tree, children first. Each is joined to a random two thirds of
/// its parent's front, which is too little for the two to be merged.
Graph tree_of_cliques(const std::vector<int>& sizes, const std::vector<int>& parents,
                      Random& random) {
  std::vector<int> starts{0};
  std::partial_sum(sizes.begin(), sizes.end(), std::back_inserter(starts));
  Graph graph{"cliques", starts.back(), {}};
  std::vector<std::vector<int>> fronts(sizes.size());
  for (Index c = std::ssize(sizes) - 1; c >= 0; --c) {
    std::vector<int>& front = fronts[c];
    for (int i = starts[c]; i < starts[c + 1]; ++i) front.push_back(i);
    if (parents[c] >= 0) {
      const std::vector<int>& above = fronts[parents[c]];
      front.push_back(above.front());
      std::sample(above.begin() + 1, above.end(), std::back_inserter(front), above.size() * 2 / 3,
                  random);
    }
    for (const int i : std::span(front).subspan(1)) graph.edges.emplace_back(starts[c], i);
  }
  return graph;
}

/// The nodes in their own order, having checked that it makes a front of `pivots` over a boundary.
std::vector<int> order_with_front(const Sparse& precision, int pivots) {
  std::vector<int> order(precision.rows());
  std::iota(order.begin(), order.end(), 0);
  Tasks tasks({});
  const auto structure =
      analyse_in_order(import_symmetric(precision, "it", tasks).pattern, order, tasks);
  BOOST_TEST(std::ranges::any_of(structure->supernodes, [&](const Supernode& supernode) {
    return supernode.pivots == pivots && supernode.boundary() > 0;
  }));
  return order;
}

/// The squared eigenvectors of a path's Laplacian, as columns, and its eigenvalues.
std::pair<MatrixXd, VectorXd> path_spectrum(int nodes) {
  MatrixXd squares(nodes, nodes);
  VectorXd values(nodes);
  for (int k = 0; k < nodes; ++k) {
    const double angle = std::numbers::pi * k / nodes;
    values[k] = 2 - 2 * std::cos(angle);
    for (int i = 0; i < nodes; ++i) {
      squares(i, k) = std::pow(std::cos(angle * (i + 0.5)), 2) * (k == 0 ? 1 : 2) / nodes;
    }
  }
  return {squares, values};
}

/// How far the diagonal of ΛΣ is from ones, which takes Σ only on the pattern of Λ.
double inverse_error(const Sparse& precision, const Cholesky& factor) {
  const Sparse terms = precision.cwiseProduct(Sparse(factor.selected_inverse()));
  const VectorXd ones = VectorXd::Ones(precision.rows());
  return difference(terms * ones, ones);
}

}  // namespace

BOOST_AUTO_TEST_CASE(large_fronts_match_the_dense_oracle) {
  Random random(4);
  const Graph graph = tree_of_cliques({61, 150, 275, 37, 613}, {2, 2, 4, 4, -1}, random);
  const Sparse precision = random_precision(graph, random);
  const MatrixXd covariance = dense_inverse(precision);
  const MatrixXd sides = random_matrix(graph.nodes, 11, random);
  const MatrixXd solutions = covariance * sides;
  const MatrixXd on_pattern = (MatrixXd(precision).array() != 0).select(covariance, 0);
  const std::vector<int> order = order_with_front(precision, 275);
  for_each_configuration([&](const Options& options) {
    const Cholesky factor(Analysis(precision, order, options), precision);
    BOOST_TEST(difference(factor.solve(sides), solutions) < 1e-10);
    BOOST_TEST(difference(factor.solve(sides.col(0)), solutions.col(0)) < 1e-10);
    BOOST_TEST(difference(factor.selected_inverse(), on_pattern) < 1e-10);
  });
}

BOOST_AUTO_TEST_CASE(fronts_of_every_shape_solve_and_invert_alike_on_any_number_of_threads) {
  Random random(12);
  // Every remainder of a tile, on both sides of the blocks' sizes, over boundaries of many heights.
  for (const int first : {139, 252}) {
    for (int pivots = first; pivots < first + 12; ++pivots) {
      const int above = 300 + 13 * (pivots - first);
      BOOST_TEST_INFO_SCOPE(pivots << " pivots beneath " << above);
      const Graph graph =
          tree_of_cliques({60, 60, 60, pivots, 100, above}, {3, 3, 3, 5, 5, -1}, random);
      const Sparse precision = random_precision(graph, random);
      const MatrixXd sides = random_matrix(graph.nodes, 1 + pivots % 3, random);
      const std::vector<int> order = order_with_front(precision, pivots);
      const Cholesky alone(Analysis(precision, order, {.threads = 1}), precision);
      const Cholesky shared(Analysis(precision, order, {.threads = 0}), precision);
      const VectorXd solved = shared.solve(sides.col(0));
      BOOST_TEST(difference(precision * solved, sides.col(0)) < 1e-10);
      BOOST_TEST(difference(precision * shared.solve(sides), sides) < 1e-10);
      BOOST_TEST(inverse_error(precision, shared) < 1e-10);
      BOOST_TEST((alone.solve(sides.col(0)) == solved));
      BOOST_TEST((alone.inverse_diagonal() == shared.inverse_diagonal()));
    }
  }
}

BOOST_AUTO_TEST_CASE(a_lattice_matches_its_spectrum) {
  constexpr int width = 310;
  constexpr int height = 270;
  constexpr double shift = 0.003;
  const auto [across, across_values] = path_spectrum(width);
  const auto [down, down_values] = path_spectrum(height);
  const Eigen::ArrayXXd spectrum =
      (across_values.replicate(1, height).rowwise() + down_values.transpose()).array() + shift;
  const MatrixXd variances = across * spectrum.inverse().matrix() * down.transpose();
  const Sparse precision = laplacian(grid_graph(width, height), 1, shift);
  const Cholesky factor(precision);
  BOOST_TEST(inverse_error(precision, factor) < 1e-11);
  BOOST_TEST(difference(factor.inverse_diagonal(), variances.reshaped()) < 1e-11);
  BOOST_TEST(factor.log_determinant() == spectrum.log().sum(), boost::test_tools::tolerance(1e-12));
}

BOOST_AUTO_TEST_CASE(a_large_refactor_in_place_finds_one_asymmetric_entry) {
  Random random(11);
  Sparse precision = laplacian(shuffled(cycle_graph(400'000), random), 1, 1);
  Cholesky factor(precision);
  factor.refactor(precision);
  const Index entry = precision.outerIndexPtr()[7] + (precision.innerIndexPtr()[21] == 7 ? 1 : 0);
  for (const double value : {-1.0, 1.0, -2.0, -1 - 1e-9, -1 - 1e-15}) {
    precision.valuePtr()[entry] = value;
    const bool is_accepted = factor.try_refactor(precision) == FactorStatus::success;
    BOOST_TEST(is_accepted == (std::abs(value + 1) < 1e-14));
  }
}

BOOST_AUTO_TEST_CASE(results_are_the_same_to_the_bit_on_any_number_of_threads) {
  Random random(5);
  const Sparse precision = random_precision(grid_graph(30, 27, 24), random);
  const MatrixXd sides = random_matrix(precision.rows(), 5, random);
  const Cholesky alone(precision, {.threads = 1});
  const Cholesky shared(precision, {.threads = 0});
  BOOST_TEST(alone.log_determinant() == shared.log_determinant());
  BOOST_TEST((alone.inverse_diagonal() == shared.inverse_diagonal()));
  BOOST_TEST((alone.solve(sides) == shared.solve(sides)));
  BOOST_TEST((alone.solve(sides.col(0)) == shared.solve(sides.col(0))));
  BOOST_TEST(difference(precision * shared.solve(sides), sides) < 1e-11);
}

BOOST_AUTO_TEST_CASE(subnormals_are_flushed_alike_on_any_number_of_threads) {
  // Correlations fall by 10⁻⁷ a step, and the stored zeros make one dense front of the whole path.
  constexpr int nodes = 400;
  const Sparse precision =
      laplacian(path_graph(nodes), 1, 1e7) + 0 * Sparse(MatrixXd::Ones(nodes, nodes).sparseView());
  const auto is_subnormal = [](double value) { return std::fpclassify(value) == FP_SUBNORMAL; };
  const MatrixXd alone = Cholesky(precision, {.threads = 1}).selected_inverse();
  BOOST_TEST((alone == MatrixXd(Cholesky(precision, {.threads = 0}).selected_inverse())));
  BOOST_TEST(alone(200, 240) / std::pow(1e7 + 2, -41) == 1, boost::test_tools::tolerance(1e-11));
#if defined(__x86_64__) || defined(__aarch64__)
  BOOST_TEST(std::ranges::count_if(alone.reshaped(), is_subnormal) == 0);
#endif
  const volatile double smallest = std::numeric_limits<double>::min();
  BOOST_TEST(is_subnormal(smallest / 2));
}
