#pragma once

#include "gmrf/imaging/inpaint.hpp"
#include "io/pictures/picture.hpp"

namespace gmrf::io {

/// The image with its holes marked, the fill and the sd. `white` is the value shown as white; with
/// 0 the values are stretched over their range. Bands that are not RGB are shown by the first.
[[nodiscard]] Picture side_by_side(const ImageView& image, double white, const Mask& missing,
                                   const Inpainting& result, const Raster& sd);

}  // namespace gmrf::io
