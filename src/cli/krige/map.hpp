#pragma once

#include "cli/krige/sites.hpp"
#include "io/pictures/picture.hpp"

namespace gmrf::cli {

/// The mean and the sd side by side, each with its scale and with y upwards; with time, a row for
/// each of a few times. Gridded `sites` are drawn as their cells. For others the map is predicted
/// over their extent or, since covariates are known only at them, they are drawn as dots.
/// What lies outside a given `mesh` stays blank.
[[nodiscard]] io::Picture draw_map(const Kriging& kriging, const Sites& sites,
                                   const Prediction& prediction, const std::optional<Mesh>& mesh,
                                   const Options& options);

}  // namespace gmrf::cli
