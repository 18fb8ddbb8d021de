#include "models/parameter.hpp"

#include <cmath>

#include "support/messages.hpp"

namespace gmrf {

void check_parameter(const Parameter& parameter, double value) {
  const std::string subject = "the parameter " + parameter.name;
  const bool is_logit = parameter.scale == Scale::logit;
  if (is_logit && !std::isfinite(parameter.upper - parameter.lower)) {
    throw InvalidInput(subject + " needs finite limits for the logit scale");
  }
  if (parameter.scale == Scale::log && !(parameter.lower >= 0 && value > 0)) {
    throw InvalidInput(subject + " is " + number_text(value) +
                       ", but it must be positive, and so must its limits");
  }
  const bool is_inside = is_logit ? parameter.lower < value && value < parameter.upper
                                  : parameter.lower <= value && value <= parameter.upper;
  if (!is_inside || !std::isfinite(value)) {
    throw InvalidInput(subject + " is " + number_text(value) + ", but it must lie " +
                       (is_logit ? "strictly " : "") + "between " + number_text(parameter.lower) +
                       " and " + number_text(parameter.upper));
  }
}

std::vector<double> checked_values(const std::vector<Parameter>& parameters,
                                   const VectorView& theta) {
  if (theta.rows != 0 && (theta.rows != std::ssize(parameters) || theta.columns != 1)) {
    throw InvalidInput("there are " + std::to_string(parameters.size()) + " parameters, but " +
                       std::to_string(theta.rows * theta.columns) + " values were given");
  }
  std::vector<double> values;
  for (const Parameter& parameter : parameters) {
    values.push_back(theta.rows == 0 ? parameter.value : theta(std::ssize(values)));
    check_parameter(parameter, values.back());
  }
  return values;
}

}  // namespace gmrf
