// Checks on parameters, and exact derivatives by them.
#pragma once

#include "gmrf/models/model.hpp"

namespace gmrf {

/// @throws InvalidInput unless the limits suit the scale and `value` lies within them.
void check_parameter(const Parameter& parameter, double value);

/// A copy of θ, or the parameters' own values if it is empty.
/// @throws InvalidInput unless it has a value within the limits of each parameter.
[[nodiscard]] std::vector<double> checked_values(const std::vector<Parameter>& parameters,
                                                 const VectorView& theta);

/// The number of the parameter of that name. @throws InvalidInput, listing the names, if none has
/// it.
[[nodiscard]] Index find_parameter(const std::vector<Parameter>& parameters,
                                   const std::string& name);

/// An analytic formula has the derivative Im f(x + ih)/h, with no difference to cancel. This h is
/// far above underflow, and its square far below the rounding of any parameter.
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
