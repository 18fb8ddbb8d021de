#pragma once

#include <cmath>

#include "gmrf/models/model.hpp"

namespace gmrf {

/// The solver for Λ = K D⁻¹ K, which needs only the factor of K: an eighth of the work.
class RootSolver : public ModelSolver {
 public:
  /// `root` is the model K. Without `inverse_diagonal`, D is the identity. All are borrowed.
  RootSolver(const Model& model, const Model& root, std::span<const double> inverse_diagonal,
             const Options& options)
      : ModelSolver(model, options),
        root_(root.solver(options)),
        inverse_diagonal_(inverse_diagonal) {
    for (const double entry : inverse_diagonal) of_diagonal_ += std::log(entry);
  }

  double log_determinant(ParameterValues theta, std::span<double> gradient) override {
    const double of_root = root_->log_determinant(theta, gradient);
    for (double& derivative : gradient) derivative *= 2;
    return 2 * of_root + of_diagonal_;
  }

  void solve(ParameterValues theta, const MatrixSpan& columns) override {
    root_->solve(theta, columns);
    for (Index j = 0; j < columns.columns; ++j) {
      for (Index i = 0; i < std::ssize(inverse_diagonal_); ++i)
        columns(i, j) /= inverse_diagonal_[i];
    }
    root_->solve(theta, columns);
  }

 private:
  std::unique_ptr<ModelSolver> root_;
  std::span<const double> inverse_diagonal_;
  double of_diagonal_ = 0;
};

}  // namespace gmrf
