#pragma once

#include "gmrf/models/linear_model.hpp"
#include "models/complex_step.hpp"

namespace gmrf {

/// The solver of a model whose log-determinant is a formula.
class ClosedFormSolver : public ModelSolver {
 public:
  ClosedFormSolver(const Model& model, const Options& options, LogDeterminant formula)
      : ModelSolver(model, options), formula_(std::move(formula)) {}

  double log_determinant(ParameterValues theta, std::span<double> gradient) override {
    differentiate(theta, gradient, formula_);
    return formula_(as_numbers(theta)).real();
  }

 private:
  LogDeterminant formula_;
};

}  // namespace gmrf
