#pragma once

#include "io/picture.hpp"

namespace gmrf::io {

/// A picture of `raster`, whose values are not negative, from black at 0 to pale yellow at a round
/// number that none exceeds. Several channels are shown by their root mean square. The raster lies
/// at the top left, pixel for pixel, and a labelled scale is added below it.
[[nodiscard]] Picture heat_map(const Raster& raster);

}  // namespace gmrf::io
