#pragma once

#include <optional>

#include "inference/mode.hpp"

namespace gmrf {

/// The log-likelihood of the parameters, with the fields and the coefficients integrated out by
/// Laplace's method, which is exact for Gaussian data. Under Method::ml, the term in S is left out.
///
///     ℓ = log p(y | η̂) − ½ x̂ᵀΛx̂ + ½ log|Λ| − ½ log|H| − ½ log|S| + a constant.
class LaplaceLikelihood {
 public:
  LaplaceLikelihood(std::shared_ptr<const StackedModel> model, Method method);

  /// ℓ, for θ as ModeFinder::find() takes it. @throws NotPositiveDefinite, NotConverged
  double evaluate(std::vector<double> theta);

  void set_mode_tolerance(double tolerance) { finder_.set_tolerance(tolerance); }

  // The rest is about the last evaluation, which must have succeeded.

  [[nodiscard]] const Mode& mode() const { return finder_.last(); }
  [[nodiscard]] const Dispersion& dispersion();

  /// ∂ℓ/∂θ.
  [[nodiscard]] std::vector<double> gradient();

  /// The average information, which approximates −∂²ℓ and is never negative. Its coordinate c
  /// changes θ number wanted[c] by units[c]. `wanted` ascends, and has any coefficients of θ.
  [[nodiscard]] Eigen::MatrixXd information(std::span<const Index> wanted,
                                            std::span<const double> units);

 private:
  [[nodiscard]] double likelihood_gradient(Index k);
  void field_gradient(Index number, std::span<double> gradient);
  [[nodiscard]] Eigen::MatrixXd field_changes(Index number, std::span<const Index> wanted,
                                              std::span<const double> units);

  std::shared_ptr<const StackedModel> model_;
  ModeFinder finder_;
  Tasks tasks_;
  std::vector<std::unique_ptr<ModelSolver>> solvers_;
  Index likelihood_parameters_;
  double constant_;
  std::optional<Dispersion> dispersion_;
};

}  // namespace gmrf
