// Pieces of error messages.
#pragma once

#include <string>

#include "gmrf/support/errors.hpp"

namespace gmrf {

[[nodiscard]] std::string number_text(double value, int digits = 6);

/// "NaN" or "an infinity".
[[nodiscard]] std::string non_finite_text(double value);

/// "node {}", "nodes {} and {}" or "nodes {}, {}, {}, {}, {} and 12 others", for an Error's text.
[[nodiscard]] std::string list_of_places(const std::string& noun, std::size_t count);

}  // namespace gmrf
