// What a front costs. Only ratios of these estimates matter, and they never come from a clock, so
// an analysis is the same on every machine.
#pragma once

#include "solver/dense/panels.hpp"

namespace gmrf {

/// Σ over its columns of (entries in the column)², which is how CHOLMOD counts too.
constexpr double front_flops(double pivots, double boundary) {
  return pivots * boundary * (boundary + pivots + 1) + pivots * (pivots + 1) * (2 * pivots + 1) / 6;
}

/// The time that a front takes on one core however few its pivots: calls and loop exits, and
/// writing its update matrix and adding that to the parent.
constexpr double overhead_seconds(Index boundary) {
  const auto rows = static_cast<double>(dense::padded(boundary));
  return 100e-9 + 0.1e-9 * rows * rows;
}

/// The time for its arithmetic, and for its columns' trips through memory.
constexpr double column_seconds(Index pivots, Index boundary) {
  return front_flops(pivots, dense::padded(boundary)) / 90e9 +
         0.8e-9 * dense::Front::columns_size(pivots, boundary);
}

constexpr double front_seconds(Index pivots, Index boundary) {
  return overhead_seconds(boundary) + column_seconds(pivots, boundary);
}

}  // namespace gmrf
