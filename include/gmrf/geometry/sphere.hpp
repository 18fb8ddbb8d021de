#pragma once

#include <vector>

#include "gmrf/sparse/views.hpp"

namespace gmrf {

/// The same longitudes, written so that a region across the date line or the prime meridian is in
/// one piece: 170 and −170 become 170 and 190, and 350 and 10 become −10 and 10. A region that
/// spans half of the globe or more is left as it is, and so is NaN.
[[nodiscard]] GMRF_API std::vector<double> unwrap_longitudes(const VectorView& longitudes);

}  // namespace gmrf
