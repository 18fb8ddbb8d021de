#pragma once

#include <optional>
#include <span>

#include "gmrf/support/types.hpp"

namespace gmrf::io {

/// The first row whose value is a customary code for a missing one, such as -9999 or 1e20, and lies
/// far from all the others. Values that are not finite are ignored.
[[nodiscard]] std::optional<Index> find_missing_code(std::span<const double> values);

}  // namespace gmrf::io
