#include "models/parameter.hpp"

#include <cmath>

#include "gmrf/support/errors.hpp"
#include "support/format.hpp"

namespace gmrf {

void check_parameter(const Parameter& parameter, double value) {
  const auto refuse = [&](const std::string& rule) {
    throw InvalidInput(
        formatted("the parameter {} is {:g}, but it must {}", parameter.name, value, rule));
  };
  const bool is_logit = parameter.scale == Scale::logit;
  if (is_logit && !std::isfinite(parameter.upper - parameter.lower)) {
    throw InvalidInput(
        formatted("the parameter {} needs finite limits for the logit scale", parameter.name));
  }
  if (parameter.scale == Scale::log && !(parameter.lower >= 0 && value > 0))
    refuse("be positive, and so must its limits");
  const bool is_inside = is_logit ? parameter.lower < value && value < parameter.upper
                                  : parameter.lower <= value && value <= parameter.upper;
  if (is_inside && std::isfinite(value)) return;
  refuse(formatted("lie {}between {:g} and {:g}", is_logit ? "strictly " : "", parameter.lower,
                   parameter.upper));
}

std::vector<double> checked_values(const std::vector<Parameter>& parameters,
                                   const VectorView& theta) {
  if (theta.rows != 0 && (theta.rows != std::ssize(parameters) || theta.columns != 1)) {
    throw InvalidInput(formatted("there are {} parameters, but {} values were given",
                                 parameters.size(), theta.rows * theta.columns));
  }
  std::vector<double> values;
  for (const Parameter& parameter : parameters) {
    values.push_back(theta.rows == 0 ? parameter.value : theta(std::ssize(values)));
    check_parameter(parameter, values.back());
  }
  return values;
}

Index find_parameter(const std::vector<Parameter>& parameters, const std::string& name) {
  std::string known;
  for (Index k = 0; k < std::ssize(parameters); ++k) {
    if (parameters[k].name == name) return k;
    known += (k == 0 ? "" : ", ") + parameters[k].name;
  }
  throw InvalidInput(formatted("there is no parameter {} among: {}", name, known));
}

}  // namespace gmrf
