#pragma once

#include "cli/krige/sites.hpp"
#include "io/picture.hpp"

namespace gmrf::cli {

/// The mean and the sd side by side, each with its scale and with y upwards; with time, a row for
/// each of a few times. Gridded `sites` are drawn as their cells. For others the map is predicted
/// over their extent or, since covariates are known only at them, they are drawn as dots.
[[nodiscard]] io::Picture draw_map(const Kriging& kriging, const Sites& sites,
                                   const Prediction& prediction);

}  // namespace gmrf::cli
