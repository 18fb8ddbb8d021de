// Where krige() predicts when no places are listed: on a grid, or at the cells of a map.
#pragma once

#include "recipes/krige/fitted.hpp"

namespace gmrf::kriging {

/// The multiples of `step` that enclose `points`, at each of `times`, if there are any. Those
/// beyond a pole or off the settings' mesh are left out.
/// @throws InvalidInput if that leaves none, or more than the memory holds.
[[nodiscard]] Places grid_over(const MatrixView& points, double step, std::span<const double> times,
                               const KrigingSettings& settings);

/// The corners of the box around the places, at their first and last times. A map may fill it.
[[nodiscard]] Places corners_of(const Places& places, Domain domain);

/// KrigingResult::map, for the model's `prediction` at `places`.
[[nodiscard]] std::vector<MapLayer> map_of(const FittedModel& model, const Places& places,
                                           const Prediction& prediction,
                                           const KrigingSettings& settings);

}  // namespace gmrf::kriging
