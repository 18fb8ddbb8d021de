// Eigen's SimplicialLLT as a peer.
#include <Eigen/SparseCholesky>
#include <stdexcept>

#include "adapters.hpp"

namespace gmrf::bench {
namespace {

using Matrix = Eigen::SparseMatrix<double>;

/// An ordering method that returns a saved order. Eigen constructs it, so the order is static.
struct SavedOrdering {
  static inline std::vector<int> order;

  template <class Pattern, class Permutation>
  void operator()(const Pattern& pattern, Permutation& permutation) const {
    permutation.indices() = Eigen::VectorXi::Map(order.data(), pattern.rows());
  }
};

template <class Ordering>
using Solver = Eigen::SimplicialLLT<Matrix, Eigen::Lower, Ordering>;

template <class Ordering>
void time_repeat(const Request& request, const Matrix& lower) {
  Solver<Ordering> solver(lower);
  Eigen::VectorXd solution;
  print("repeat", best_of_many([&] {
          solver.factorize(lower);
          solution = solver.solve(as_eigen(request.right_hand_side));
        }));
  if (solver.info() != Eigen::Success) throw std::runtime_error("Eigen could not factor");
  check_solution(request, solution.data());
}

/// With Eigen's own AMD, and then in the saved order.
void small(const Request& request) {
  const Matrix lower = as_eigen(request.matrix.lower());
  Solver<Eigen::AMDOrdering<int>> solver;
  print("first", best_of_many([&] { solver.compute(lower); }));
  time_repeat<Eigen::AMDOrdering<int>>(request, lower);
  SavedOrdering::order = load_order(request.order_file);
  time_repeat<SavedOrdering>(request, lower);
}

}  // namespace
}  // namespace gmrf::bench

int main(int argc, char** argv) {
  return gmrf::bench::run_task(argc, argv, {{"small", gmrf::bench::small}});
}
