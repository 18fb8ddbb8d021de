#pragma once

#include "cli/inpaint/source.hpp"

namespace gmrf::cli {

/// The input with its holes marked, the fill and the sd. Values that have no white are stretched
/// over their range, and bands that are not RGB are shown by the first.
[[nodiscard]] io::Picture side_by_side(const Source& source, const Mask& missing,
                                       const Inpainting& result, const io::Raster& sd);

}  // namespace gmrf::cli
