// The public Analysis and Cholesky, against dense oracles and closed forms.
#include "gmrf/solver/cholesky.hpp"

#include <Eigen/Cholesky>
#include <boost/test/unit_test.hpp>
#include <limits>
#include <numeric>

#include "common/configurations.hpp"
#include "common/random_fields.hpp"
#include "common/small_stack.hpp"

using namespace gmrf;
using namespace gmrf::testing;
using Eigen::MatrixXd;
using Eigen::VectorXd;

namespace {

struct Oracle {
  Sparse precision;
  MatrixXd covariance;
  double log_determinant;

  explicit Oracle(const Sparse& matrix)
      : precision(matrix),
        covariance(dense_inverse(matrix)),
        log_determinant(2 * MatrixXd(matrix).llt().matrixLLT().diagonal().array().log().sum()) {}

  void check(const Cholesky& factor, Random& random) const {
    BOOST_TEST(std::abs(factor.log_determinant() - log_determinant) <
               1e-10 * (1 + precision.rows()));
    BOOST_TEST(difference(factor.inverse_diagonal(), covariance.diagonal()) < 1e-10);
    for (const int count : {1, 3, 50}) {
      const MatrixXd sides = random_matrix(precision.rows(), count, random);
      BOOST_TEST(difference(factor.solve(sides), covariance * sides) < 1e-10);
    }
    const MatrixXd on_pattern = (MatrixXd(precision).array() != 0).select(covariance, 0);
    BOOST_TEST(difference(factor.selected_inverse(), on_pattern) < 1e-10);
  }
};

template <class Exception, class Action>
std::string message_of(const Action& action) {
  try {
    action();
  } catch (const Exception& error) {
    return error.what();
  }
  return "nothing was thrown";
}

#define CHECK_MESSAGE(Exception, statement, expected)                       \
  do {                                                                      \
    const std::string said = message_of<Exception>([&] { statement; });     \
    BOOST_TEST(said.find(expected) != std::string::npos, "said: " << said); \
  } while (false)

Sparse sparse(std::initializer_list<std::initializer_list<double>> rows) {
  return MatrixXd(rows).sparseView(0, 0);
}

}  // namespace

BOOST_AUTO_TEST_CASE(matches_the_dense_oracle_on_assorted_graphs) {
  Random random(1);
  for (const int nodes : {1, 2, 9, 40, 150}) {
    for (const Graph& graph : assorted_graphs(nodes, random)) {
      const Oracle oracle(random_precision(graph, random));
      BOOST_TEST_CONTEXT(graph.name << " of " << graph.nodes) {
        for_each_configuration([&](const Options& options) {
          oracle.check(Cholesky(oracle.precision, options), random);
        });
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(any_ordering_gives_the_same_answers) {
  Random random(2);
  for (const Graph& graph : assorted_graphs(200, random)) {
    const Oracle oracle(random_precision(graph, random));
    const Analysis given(oracle.precision, random_nodes(graph.nodes, graph.nodes, random));
    oracle.check(Cholesky(given, oracle.precision), random);
    for (const Ordering ordering : {Ordering::dissection, Ordering::amd, Ordering::metis}) {
      oracle.check(Cholesky(oracle.precision, {.ordering = ordering}), random);
    }
  }
}

BOOST_AUTO_TEST_CASE(an_empty_matrix_has_an_empty_factor) {
  for_each_configuration([](const Options& options) {
    const Cholesky factor(Sparse(0, 0), options);
    BOOST_TEST(factor.log_determinant() == 0);
    BOOST_TEST(factor.inverse_diagonal().size() == 0);
    BOOST_TEST(factor.solve(VectorXd()).size() == 0);
  });
}

BOOST_AUTO_TEST_CASE(every_storage_of_a_matrix_refactors_alike) {
  Random random(3);
  const Graph graph = shuffled(grid_graph(7, 6), random);
  Cholesky factor(random_precision(graph, random));
  // Three rounds: the first learns the storage, and the others read it in place.
  const auto check = [&](const auto& store, Triangle triangle) {
    for (int round = 0; round < 3; ++round) {
      const Oracle oracle(random_precision(graph, random));
      const auto stored = store(oracle.precision);
      factor.refactor({stored, triangle});
      oracle.check(factor, random);
    }
  };
  using WideRows = Eigen::SparseMatrix<double, Eigen::RowMajor, std::int64_t>;
  check([](const Sparse& whole) { return whole; }, Triangle::whole);
  check([](const Sparse& whole) { return WideRows(whole); }, Triangle::whole);
  check([](const Sparse& whole) { return Sparse(whole.triangularView<Eigen::Lower>()); },
        Triangle::lower);
  check([](const Sparse& whole) { return WideRows(whole.triangularView<Eigen::Lower>()); },
        Triangle::lower);
  check(
      [](const Sparse& whole) {
        return Sparse(whole + Sparse(whole.triangularView<Eigen::StrictlyLower>()));
      },
      Triangle::upper);
  check(
      [](Sparse whole) {
        whole.reserve(Eigen::VectorXi::Constant(whole.cols(), 2));
        return whole;
      },
      Triangle::whole);
}

BOOST_AUTO_TEST_CASE(one_analysis_serves_absent_entries_but_not_new_ones) {
  const Sparse coupled = sparse({{2, -1}, {-1, 2}});
  const Sparse apart = sparse({{2, 0}, {0, 2}});
  for_each_configuration([&](const Options& options) {
    Cholesky factor(coupled, options);
    for (const bool is_coupled : {true, false, false, true}) {
      factor.refactor(is_coupled ? coupled : apart);
      BOOST_TEST(std::abs(factor.inverse_diagonal()[1] - (is_coupled ? 2.0 / 3 : 0.5)) < 1e-15);
    }
    CHECK_MESSAGE(InvalidInput, Cholesky(apart, options).refactor(coupled), "(1, 0), outside");
  });
}

BOOST_AUTO_TEST_CASE(a_refactor_in_place_checks_as_much_as_the_first) {
  const Sparse sound = laplacian(grid_graph(5, 4), 1, 0.5);
  for_each_configuration([&](const Options& options) {
    Cholesky factor(sound, options);
    const auto refactor_with = [&](int i, int j, double value, bool mirrored) {
      factor.refactor(sound);
      Sparse changed = sound;
      changed.coeffRef(i, j) = value;
      if (mirrored) changed.coeffRef(j, i) = value;
      factor.refactor(changed);
    };
    const double nan = std::numeric_limits<double>::quiet_NaN();
    const double infinity = std::numeric_limits<double>::infinity();
    CHECK_MESSAGE(InvalidInput, refactor_with(3, 4, -2, false), "not symmetric: entry (4, 3)");
    CHECK_MESSAGE(InvalidInput, refactor_with(3, 4, nan, false), "NaN at (3, 4)");
    CHECK_MESSAGE(InvalidInput, refactor_with(7, 7, nan, false), "NaN at (7, 7)");
    CHECK_MESSAGE(InvalidInput, refactor_with(7, 7, infinity, false), "infinity at (7, 7)");
    CHECK_MESSAGE(InvalidInput, refactor_with(3, 4, infinity, true), "infinity at (4, 3)");
    CHECK_MESSAGE(NotPositiveDefinite, refactor_with(7, 7, -1, false), "node 7 has a negative");
    CHECK_MESSAGE(NotPositiveDefinite, refactor_with(3, 4, -50, true), "negative curvature");
    CHECK_MESSAGE(Error, (void)factor.log_determinant(), "the last refactor failed");
    refactor_with(3, 4, -1 - 1e-15, false);
    BOOST_TEST(difference(factor.inverse_diagonal(), dense_inverse(sound).diagonal()) < 1e-12);
  });
}

BOOST_AUTO_TEST_CASE(bad_input_is_named) {
  const Sparse whole = sparse({{2, -1, 0}, {-1, 2, -1}, {0, -1, 2}});
  const Sparse below = whole.triangularView<Eigen::Lower>();
  CHECK_MESSAGE(InvalidInput, Cholesky(Sparse(2, 3)), "not square: it is 2 by 3");
  CHECK_MESSAGE(InvalidInput, Cholesky{below}, "only its lower triangle");
  CHECK_MESSAGE(InvalidInput, Cholesky{upper(below)}, "only the lower one");
  CHECK_MESSAGE(InvalidInput, (void)Cholesky(whole).solve(VectorXd::Ones(4)), "4 values, but 3");
  CHECK_MESSAGE(InvalidInput, Cholesky(whole).refactor(sparse({{1}})), "1 nodes, but the analysis");
  CHECK_MESSAGE(InvalidInput, Analysis(whole, {0, 2, 2}), "node 2 is in the ordering twice");
  CHECK_MESSAGE(InvalidInput, Analysis(whole, {0, 1, 3}), "node 3 in the ordering is out of range");
  Sparse corrupt = whole;
  corrupt.innerIndexPtr()[1] = 9;
  CHECK_MESSAGE(InvalidInput, Cholesky{corrupt}, "has an entry at (9, 0)");
  CHECK_MESSAGE(NotPositiveDefinite, Cholesky(sparse({{0, 1}, {1, 0}})), "negative curvature");
  for (const double scale : {1e-200, 1e200}) {
    const Sparse saddle = scale * sparse({{1, 1, 1}, {1, 1, -1}, {1, -1, 1}});
    CHECK_MESSAGE(NotPositiveDefinite, Cholesky{saddle}, "negative curvature");
  }
  CHECK_MESSAGE(MemoryLimitExceeded, Cholesky(whole, {.memory_limit = 100}), "limit is 100 bytes");
}

BOOST_AUTO_TEST_CASE(scales_at_the_ends_of_the_range_keep_their_digits) {
  Random random(8);
  const Oracle oracle(random_precision(grid_graph(9, 8), random));
  const VectorXd side = random_matrix(72, 1, random);
  for_each_configuration([&](const Options& options) {
    for (const double scale : {0x1p-1015, 0x1p1015}) {
      const Cholesky factor(Sparse(scale * oracle.precision), options);
      BOOST_TEST(difference(scale * factor.inverse_diagonal(), oracle.covariance.diagonal()) <
                 1e-12);
    }
    const VectorXd solved = Cholesky(oracle.precision, options).solve(0x1p-1015 * side);
    BOOST_TEST(difference(0x1p1015 * solved, oracle.covariance * side) < 1e-12);
  });
}

BOOST_AUTO_TEST_CASE(nodes_in_very_different_units_do_not_disturb_each_other) {
  // A large entry of L times an unrelated entry of the solution would overflow.
  Random random(9);
  for (const Graph& graph : assorted_graphs(150, random)) {
    const Oracle oracle(random_precision(graph, random));
    VectorXd units(graph.nodes);
    for (double& unit : units) unit = random() % 2 == 0 ? 0x1p450 : 0x1p-450;
    const Sparse precision = units.asDiagonal() * oracle.precision * units.asDiagonal();
    const VectorXd side = 0x1p400 * random_matrix(graph.nodes, 1, random);
    for_each_simd_target([&] {
      const VectorXd solved = Cholesky(precision).solve(units.cwiseProduct(side));
      BOOST_TEST(difference(units.cwiseProduct(solved), oracle.covariance * side) < 1e-10);
    });
  }
}

BOOST_AUTO_TEST_CASE(results_that_overflow_are_refused) {
  // Both pivots are in range, but the first entry of the inverse is 10³⁰⁹.
  const Sparse precision = sparse({{1e-306, 0.9995e-153}, {0.9995e-153, 1}});
  Cholesky factor(Analysis(precision, std::vector{0, 1}), precision);
  CHECK_MESSAGE(InvalidInput, (void)factor.inverse_diagonal(), "inverse at node 0 overflows");
  CHECK_MESSAGE(InvalidInput, (void)factor.selected_inverse(), "inverse at node 0 overflows");
  CHECK_MESSAGE(InvalidInput, (void)factor.solve(VectorXd::Ones(2)), "at node 0 overflows");
  CHECK_MESSAGE(InvalidInput, (void)factor.solve(MatrixXd::Ones(2, 3)), "at node 0 overflows");
  CHECK_MESSAGE(InvalidInput, factor.refactor(sparse({{1, 0}, {0, 1e308}}), Shift(1e308)),
                "shifted precision of node 1 overflows");
}

BOOST_AUTO_TEST_CASE(a_failure_names_the_free_nodes_under_any_ordering) {
  Sparse precision = laplacian(side_by_side(path_graph(3), path_graph(2)));
  precision.coeffRef(0, 0) += 1;
  std::vector<int> order{0, 1, 2, 3, 4};
  do {
    CHECK_MESSAGE(NotPositiveDefinite, Cholesky(Analysis(precision, order), precision),
                  "precision: nodes 3 and 4 can move together");
  } while (std::ranges::next_permutation(order).found);
}

BOOST_AUTO_TEST_CASE(a_factor_past_32_bits_is_counted_but_not_allocated) {
  for (const Index nodes : {70'000, 100'000}) {
    const Sparse star = laplacian(star_graph(static_cast<int>(nodes)), 1, 1);
    std::vector<int> hub_first(nodes);
    std::iota(hub_first.begin(), hub_first.end(), 0);
    const Analysis analysis(star, hub_first, {.memory_limit = 1'000'000'000});
    BOOST_TEST(analysis.factor_nonzeros() == nodes * (nodes + 1) / 2);
    BOOST_TEST(analysis.peak_memory() > 4.0 * nodes * nodes);
    BOOST_CHECK_THROW(Cholesky(analysis, star), MemoryLimitExceeded);
  }
}

BOOST_AUTO_TEST_CASE(a_deep_tree_needs_only_a_small_stack) {
  constexpr int nodes = 1'000'000;
  Sparse precision = laplacian(path_graph(nodes));
  precision.coeffRef(0, 0) += 1;
  std::vector<int> from_the_far_end(nodes);
  std::iota(from_the_far_end.rbegin(), from_the_far_end.rend(), 0);
  VectorXd variances;
  on_small_stack([&] {
    variances = Cholesky(Analysis(precision, from_the_far_end), precision).inverse_diagonal();
  });
  BOOST_TEST(difference(variances, VectorXd::LinSpaced(nodes, 1, nodes)) < 1e-12);
}

BOOST_AUTO_TEST_CASE(a_cancelled_call_leaves_the_factor_usable) {
  const Sparse precision = laplacian(grid_graph(60, 60), 1, 0.1);
  const Cholesky factor(precision);
  const VectorXd before = factor.inverse_diagonal();
  BOOST_CHECK_THROW((void)factor.inverse_diagonal([](Phase, double) { return false; }), Cancelled);
  BOOST_TEST((factor.inverse_diagonal() == before));
}
