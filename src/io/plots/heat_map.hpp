#pragma once

#include "io/pictures/picture.hpp"

namespace gmrf::io {

/// A picture of `raster`, whose values are not negative, from black at 0 to pale yellow at a round
/// number that none exceeds. Several channels are shown by their root mean square. The raster lies
/// at the top left, pixel for pixel, and a labelled scale is added below it.
[[nodiscard]] Picture heat_map(const Raster& raster);

/// The same for one channel of either sign, on a scale of round numbers that holds [low, high]. NaN
/// is left white. The caption may have numbers and the words "mean", "sd", "at" and "time".
[[nodiscard]] Picture heat_map(const Raster& raster, double low, double high,
                               const std::string& caption);

/// Heat maps of one size, in rows of `columns`.
[[nodiscard]] Picture tile(const std::vector<Picture>& panels, Index columns);

}  // namespace gmrf::io
