// Matrices that have a row for each point.
#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "gmrf/sparse/views.hpp"

namespace gmrf {

[[nodiscard]] inline std::span<const double> column_of(const MatrixView& matrix, Index column) {
  return {matrix.column(column), static_cast<std::size_t>(matrix.rows)};
}

/// A view that keeps `columns`, which lie one after another. It is empty if they are.
[[nodiscard]] MatrixView owning_matrix(std::vector<double> columns, Index rows);

/// A copy of these rows. An empty matrix stays empty.
[[nodiscard]] MatrixView select_rows(const MatrixView& matrix, std::span<const Index> rows);

/// The least and the greatest of some values, NaN aside.
struct Extent {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;

  Extent() = default;
  explicit Extent(std::span<const double> values) { include(values); }

  void include(std::span<const double> values);
  [[nodiscard]] double width() const { return high - low; }
};

/// Whether planar points could be degrees of longitude and latitude, over so much of the globe that
/// taking it for flat would matter.
[[nodiscard]] bool looks_like_degrees(const MatrixView& points);

}  // namespace gmrf
