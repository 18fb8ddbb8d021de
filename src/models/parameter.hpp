#pragma once

#include <vector>

#include "gmrf/models/model.hpp"

namespace gmrf {

/// @throws InvalidInput unless the limits suit the scale and `value` lies within them.
void check_parameter(const Parameter& parameter, double value);

/// A copy of θ, or the parameters' own values if it is empty.
/// @throws InvalidInput unless it has a value within the limits of each parameter.
[[nodiscard]] std::vector<double> checked_values(const std::vector<Parameter>& parameters,
                                                 const VectorView& theta);

}  // namespace gmrf
