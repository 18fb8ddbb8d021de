// A likelihood with its gradient, against one refactor. The case's matrix M makes the model
// Λ = M/sd², which is observed with noise at every node, about an intercept.
#include <numeric>

#include "adapters.hpp"
#include "gmrf/inference/fit.hpp"
#include "gmrf/models/linear_model.hpp"
#include "gmrf/solver/cholesky.hpp"

namespace gmrf::bench {
namespace {

double likelihood_seconds(const Request& request, const LogDeterminant& log_determinant) {
  const auto model = std::make_shared<const LinearModel>(
      std::vector<SymmetricView>{as_eigen(request.matrix)},
      [](auto theta) { return std::vector{1.0 / (theta[0] * theta[0])}; },
      ModelTraits{{Parameter::positive("sd", 1)}}, log_determinant);
  std::vector<int> nodes(request.matrix.size());
  std::iota(nodes.begin(), nodes.end(), 0);
  MarginalLikelihood likelihood(
      Regression::gaussian(request.right_hand_side).add("field", model, nodes).add_intercept(),
      Method::reml, options_of(request));
  std::array theta{1.0, 1.0};
  std::array gradient{0.0, 0.0};
  print("check_likelihood", likelihood(theta, gradient));
  print("check_gradient", gradient[1]);
  return best_seconds(2 * long_budget, [&] {
    theta[1] *= 1.01;
    likelihood(theta, gradient);
  });
}

void measure_likelihood(const Request& request) {
  double constant = 0;
  {
    Options options = options_of(request);
    options.expected_factorisations = 40;
    Cholesky factor(as_eigen(request.matrix), options);
    factor.refactor(as_eigen(request.matrix));
    print("refactor",
          best_seconds(long_budget, [&] { factor.refactor(as_eigen(request.matrix)); }));
    constant = factor.log_determinant();
  }
  const double size = request.matrix.size();
  print("closed", likelihood_seconds(request, [&](auto theta) {
          return constant - 2 * size * std::log(theta[0]);
        }));
  print("factored", likelihood_seconds(request, {}));
}

}  // namespace
}  // namespace gmrf::bench

int main(int argc, char** argv) {
  return gmrf::bench::run_task(argc, argv, {{"likelihood", gmrf::bench::measure_likelihood}});
}
