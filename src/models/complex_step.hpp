// Exact derivatives of analytic formulas: f′(x) = Im f(x + ih)/h, with no difference to cancel.
#pragma once

#include <vector>

#include "gmrf/models/model.hpp"

namespace gmrf {

/// Its square is far below the rounding of any parameter, and the step itself far above underflow.
constexpr double imaginary_step = 1e-100;

[[nodiscard]] inline std::vector<Number> as_numbers(ParameterValues theta) {
  return {theta.begin(), theta.end()};
}

/// Writes the derivative of formula(θ), a Number, by each of the first result.size() parameters.
template <class Formula>
void differentiate(ParameterValues theta, std::span<double> result, const Formula& formula) {
  std::vector<Number> point = as_numbers(theta);
  for (std::size_t k = 0; k < result.size(); ++k) {
    point[k].imag(imaginary_step);
    result[k] = formula(std::span<const Number>(point)).imag() / imaginary_step;
    point[k].imag(0);
  }
}

}  // namespace gmrf
