#pragma once

namespace gmrf::ordering {

/// What the factorisations will cost, which decides how hard to look for small separators.
struct Stakes {
  double weight = 1;  ///< How many rows of the matrix a node stands for, on average.
  double factorisations = 1;

  /// The nanoseconds of factoring, solving and inverting that a separator of so many nodes adds, as
  /// a front's pivots and as the boundary of the fronts below it.
  [[nodiscard]] double separator_time(double nodes) const {
    constexpr double per_cube = 0.35;
    constexpr double per_square = 50;
    const double rows = weight * nodes;
    return factorisations * rows * rows * (per_cube * rows + per_square);
  }
};

}  // namespace gmrf::ordering
