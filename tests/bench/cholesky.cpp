// Measures Analysis and Cholesky, the level for callers that factor in a loop.
#include "gmrf/solver/cholesky.hpp"

#include "adapters.hpp"
#include "solver/symbolic/structure.hpp"

namespace gmrf::bench {
namespace {

/// Each step on its own. Saves the order.
void phases(const Request& request) {
  const auto precision = as_eigen(request.matrix);
  const Options options = options_of(request);
  print("analyse", best_seconds(long_budget, [&] { const Analysis fresh(precision, options); }));

  const Analysis analysis(precision, options);
  Cholesky factor(analysis, precision);
  Eigen::VectorXd solution(analysis.size());
  Eigen::VectorXd variances(analysis.size());
  print("refactor", best_seconds(2 * long_budget, [&] { factor.refactor(precision); }));
  print("variances", best_seconds(2 * long_budget, [&] { factor.inverse_diagonal(variances); }));
  print("solve", best_seconds(long_budget / 2, [&] {
          solution = as_eigen(request.right_hand_side);
          factor.solve_in_place(solution);
        }));
  check_solution(request, solution.data());
  check_variances(variances);

  const auto& order = analysis.structure()->order;
  save_order(std::vector<int>(order.begin(), order.end()), request.order_file);
}

void small(const Request& request) {
  const auto precision = as_eigen(request.matrix);
  const Options options = options_of(request);
  print("first", best_of_many([&] { const Cholesky fresh(precision, options); }));

  Cholesky factor(precision, options);
  Eigen::VectorXd solution;
  print("repeat", best_of_many([&] {
          factor.refactor(precision);
          solution = factor.solve(as_eigen(request.right_hand_side));
        }));
  check_solution(request, solution.data());
  print("nodes", request.matrix.size());
}

}  // namespace
}  // namespace gmrf::bench

int main(int argc, char** argv) {
  using namespace gmrf::bench;
  return run_task(argc, argv, {{"phases", phases}, {"small", small}});
}
