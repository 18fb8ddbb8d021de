#pragma once

#include <span>
#include <vector>

#include "gmrf/recipes/krige.hpp"

namespace gmrf::cli {

/// Places that own their columns.
struct Sites {
  std::vector<double> points;  ///< Every x, then every y.
  std::vector<double> covariates;
  std::vector<double> times;

  [[nodiscard]] Index size() const { return std::ssize(points) / 2; }
  [[nodiscard]] std::span<const double> axis(int d) const {
    return std::span(points).subspan(d * size(), size());
  }
  [[nodiscard]] Places view() const;
  /// All but these rows, which are in order.
  [[nodiscard]] Sites without(const std::vector<Index>& rows) const;
  /// The same places. On the sphere, a region that straddles the seam of its longitudes is made
  /// whole: 170 and −170 become 170 and 190, and 350 and 10 become −10 and 10.
  [[nodiscard]] Sites in_one_piece(Domain domain) const;
};

/// The least and greatest of the values that are not NaN.
struct Extent {
  double low;
  double high;

  explicit Extent(std::span<const double> values);

  [[nodiscard]] double width() const { return high - low; }
};

/// Every combination, x running fastest. `times` may be empty.
[[nodiscard]] Sites all_combinations(std::span<const double> xs, std::span<const double> ys,
                                     std::span<const double> times);

}  // namespace gmrf::cli
