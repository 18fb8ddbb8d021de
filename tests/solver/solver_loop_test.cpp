// What an optimiser uses: normal equations, shifts, failure without exceptions, Eigen's interface.
#include <Eigen/SparseCholesky>
#include <boost/test/unit_test.hpp>
#include <limits>

#include "common/random_fields.hpp"
#include "gmrf/solver/sparse_llt.hpp"
#include "gmrf/sparse/normal_equations.hpp"

using namespace gmrf;
using namespace gmrf::testing;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// Sanitizers bring a malloc of their own, which this one must not bypass.
#if defined(__GLIBC__) && !defined(GMRF_SANITIZE_ADDRESS) && !defined(GMRF_SANITIZE_THREAD)
#define GMRF_COUNTS_ALLOCATIONS
namespace {
thread_local Index allocations = 0;
}
// NOLINTNEXTLINE(bugprone-reserved-identifier): glibc's own name for its malloc.
extern "C" void* __libc_malloc(std::size_t size);
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" GMRF_API void* malloc(std::size_t size) noexcept {
  ++allocations;
  return __libc_malloc(size);
}
#endif

namespace {

/// Variables of 1 to 4 coordinates, with a term on each, on each edge and on one triple.
struct LeastSquares {
  std::vector<Index> sizes;
  std::vector<std::vector<Index>> terms{{4, 0, 2}, {3, 3}};
  std::vector<MatrixXd> jacobians;
  std::vector<MatrixXd> weights;
  std::vector<VectorXd> residuals;

  LeastSquares(const Graph& graph, Random& random) {
    for (Index v = 0; v < graph.nodes; ++v) {
      sizes.push_back(1 + static_cast<Index>(random() % 4));
      terms.push_back({v});
    }
    for (const auto& [i, j] : graph.edges) terms.push_back({i, j});
    for (const std::vector<Index>& term : terms) {
      Index columns = 0;
      for (const Index v : term) columns += sizes[v];
      const MatrixXd root = random_matrix(5, 9, random);
      jacobians.push_back(random_matrix(5, columns, random));
      weights.emplace_back(root * root.transpose());
      residuals.emplace_back(random_matrix(5, 1, random));
    }
  }

  void assemble(NormalEquations& equations) const {
    equations.clear();
    for (Index t = 0; t < std::ssize(terms); ++t)
      equations.add(t, jacobians[t], weights[t], residuals[t]);
  }
};

}  // namespace

BOOST_AUTO_TEST_CASE(normal_equations_match_the_dense_sums) {
  Random random(7);
  const LeastSquares problem(shuffled(grid_graph(5, 4), random), random);
  NormalEquations equations(problem.sizes, problem.terms, {2, 11});
  problem.assemble(equations);
  problem.assemble(equations);

  const Index size = equations.size();
  MatrixXd hessian = MatrixXd::Zero(size, size);
  VectorXd gradient = VectorXd::Zero(size);
  double chi_squared = 0;
  for (std::size_t t = 0; t < problem.terms.size(); ++t) {
    MatrixXd whole = MatrixXd::Zero(5, size);
    Index column = 0;
    for (const Index v : problem.terms[t]) {
      const Index width = problem.sizes[v];
      if (v != 2 && v != 11)
        whole.middleCols(equations.offset(v), width) +=
            problem.jacobians[t].middleCols(column, width);
      column += width;
    }
    const VectorXd weighted = problem.weights[t] * problem.residuals[t];
    hessian += whole.transpose() * problem.weights[t] * whole;
    gradient += whole.transpose() * weighted;
    chi_squared += problem.residuals[t].dot(weighted);
  }
  BOOST_TEST(equations.offset(11) == -1);
  BOOST_TEST(difference(equations.gradient(), gradient) < 1e-13);
  BOOST_TEST(equations.chi_squared() == chi_squared, boost::test_tools::tolerance(1e-13));
  BOOST_TEST(difference(Cholesky(equations.hessian()).solve(hessian),
                        MatrixXd::Identity(size, size)) < 1e-10);
  BOOST_CHECK_THROW(equations.add(0, MatrixXd(5, 40), problem.weights[0], problem.residuals[0]),
                    InvalidInput);
  BOOST_CHECK_THROW(NormalEquations({1, 2}, {{0, 2}}), InvalidInput);
}

BOOST_AUTO_TEST_CASE(a_shift_is_added_and_a_failure_is_reported) {
  Random random(8);
  const Sparse indefinite = laplacian(grid_graph(6, 7), 1, -0.3);
  const VectorXd amounts = random_matrix(42, 1, random).cwiseAbs().array() + 0.4;
  Sparse with_nan = indefinite;
  with_nan.coeffRef(3, 3) = std::numeric_limits<double>::quiet_NaN();
  const auto variances_with = [&](const VectorXd& shift) -> VectorXd {
    return dense_inverse(MatrixXd(indefinite) + MatrixXd(shift.asDiagonal())).diagonal();
  };
  for (const Backend backend : {Backend::native, Backend::cholmod}) {
    Cholesky factor(Analysis(indefinite, {.backend = backend}));
    for (int round = 0; round < 2; ++round) {
      factor.refactor(indefinite, Shift(amounts));
      BOOST_TEST(difference(factor.inverse_diagonal(), variances_with(amounts)) < 1e-12);
      BOOST_TEST((factor.try_refactor(indefinite) == FactorStatus::not_positive_definite));
      BOOST_CHECK_THROW((void)factor.log_determinant(), Error);
      BOOST_TEST((factor.try_refactor(with_nan, Shift(1.0)) == FactorStatus::invalid_input));
      BOOST_TEST((factor.try_refactor(indefinite, Shift(0.5)) == FactorStatus::success));
      BOOST_TEST(difference(factor.inverse_diagonal(),
                            variances_with(VectorXd::Constant(42, 0.5))) < 1e-12);
    }
  }
}

#ifdef GMRF_COUNTS_ALLOCATIONS
BOOST_AUTO_TEST_CASE(a_repeated_step_allocates_nothing) {
  Random random(9);
  const LeastSquares problem(grid_graph(70, 60), random);
  NormalEquations equations(problem.sizes, problem.terms);
  VectorXd step(equations.size());
  for (const int threads : {1, 0}) {
    Cholesky factor(Analysis(equations.hessian(), {.threads = threads}));
    const auto allocations_in_a_step = [&] {
      const Index before = allocations;
      problem.assemble(equations);
      const bool fails =
          factor.try_refactor(equations.hessian(), Shift(-1e3)) != FactorStatus::success;
      factor.refactor(equations.hessian(), Shift(0.1));
      step = -equations.gradient();
      factor.solve_in_place(step);
      return fails ? allocations - before : -1;
    };
    BOOST_TEST(allocations_in_a_step() > 0);
    for (int round = 0; round < 3; ++round) BOOST_TEST(allocations_in_a_step() == 0);
  }
}
#endif

BOOST_AUTO_TEST_CASE(the_eigen_interface_agrees_with_simplicial_llt) {
  Random random(10);
  const Graph graph = shuffled(grid_graph(9, 5), random);
  const Sparse upper_half = random_precision(graph, random).triangularView<Eigen::Upper>();
  const MatrixXd sides = random_matrix(45, 3, random);
  const auto use = [&](auto& solver) {
    solver.analyzePattern(upper_half);
    solver.factorize(-upper_half);
    BOOST_TEST(solver.info() == Eigen::NumericalIssue);
    solver.setShift(0.25, 1.5).factorize(upper_half);
    BOOST_TEST(solver.info() == Eigen::Success);
    MatrixXd results = MatrixXd::Zero(45, 11);
    results.leftCols(3) = solver.solve(sides);
    results.col(3) = solver.solve(2 * sides.col(1));
    results.middleCols(4, 3) = Eigen::Matrix<double, -1, -1, Eigen::RowMajor>(solver.solve(sides));
    results.middleCols(7, 3) = Sparse(solver.solve(Sparse(sides.sparseView())));
    results(0, 10) = std::log(solver.determinant());
    return results;
  };
  Eigen::SimplicialLLT<Sparse, Eigen::Upper> theirs;
  SparseLLT<Sparse, Eigen::Upper> ours;
  BOOST_TEST(difference(use(ours), use(theirs)) < 1e-13);
  const MatrixXd inverse = theirs.solve(MatrixXd::Identity(45, 45));
  BOOST_TEST(difference(ours.selectedInverse().diagonal(), inverse.diagonal()) < 1e-13);
  BOOST_TEST(SparseLLT<Sparse>(Sparse(2, 3)).info() == Eigen::InvalidInput);
}

BOOST_AUTO_TEST_CASE(the_inverse_of_a_singular_matrix_is_refused) {
  Random random(11);
  int factored = 0;
  for (const Graph& graph : assorted_graphs(12, random)) {
    SparseLLT<Sparse> solver;
    solver.analyzePattern(laplacian(graph));
    for (int tenths = 1; tenths < 20; ++tenths) {
      BOOST_TEST_INFO_SCOPE(graph.name << " " << tenths);
      solver.setShift(1e-9).factorize(laplacian(graph, tenths / 10.0));
      BOOST_TEST(solver.inverseDiagonal().minCoeff() > 1e7);
      solver.setShift(0).factorize(laplacian(graph, tenths / 10.0));
      if (solver.info() != Eigen::Success) continue;
      ++factored;
      BOOST_CHECK_THROW((void)solver.inverseDiagonal(), NotPositiveDefinite);
      BOOST_CHECK_THROW((void)solver.selectedInverse(), NotPositiveDefinite);
    }
  }
  BOOST_TEST(factored > 10);  // Rounding left their pivots positive.
}
