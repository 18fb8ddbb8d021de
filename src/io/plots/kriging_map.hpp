#pragma once

#include "gmrf/recipes/krige.hpp"
#include "io/pictures/picture.hpp"

namespace gmrf::io {

/// The mean and the sd side by side, each with its scale and with y upwards. Several layers get a
/// row each; of more than three, only the first, the middle and the last are drawn.
/// @throws InvalidInput if there is no layer.
[[nodiscard]] Picture draw_map(const std::vector<MapLayer>& layers, bool has_dates);

}  // namespace gmrf::io
