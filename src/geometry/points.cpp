#include "geometry/points.hpp"

#include "gmrf/geometry/sphere.hpp"
#include "gmrf/support/errors.hpp"

namespace gmrf {

MatrixView owning_matrix(std::vector<double> columns, Index rows) {
  if (columns.empty()) return {};
  const auto stored = std::make_shared<const std::vector<double>>(std::move(columns));
  MatrixView view(stored->data(), rows, std::ssize(*stored) / rows, rows);
  view.owner = stored;
  return view;
}

MatrixView select_rows(const MatrixView& matrix, std::span<const Index> rows) {
  std::vector<double> columns;
  for (Index j = 0; matrix.rows > 0 && j < matrix.columns; ++j) {
    for (const Index i : rows) columns.push_back(matrix(i, j));
  }
  return owning_matrix(std::move(columns), std::ssize(rows));
}

void Extent::include(std::span<const double> values) {
  for (const double value : values) {
    low = std::fmin(low, value);
    high = std::fmax(high, value);
  }
}

bool looks_like_degrees(const MatrixView& points) {
  const Extent x(column_of(points, 0));
  const Extent y(column_of(points, 1));
  const bool is_on_globe = x.low >= -180 && x.high <= 360 && y.low >= -90 && y.high <= 90;
  return is_on_globe && x.width() >= 90 && y.width() >= 30;
}

std::vector<double> unwrap_longitudes(const VectorView& longitudes) {
  if (longitudes.columns != 1) throw InvalidInput("the longitudes must be one column");
  constexpr double turn = 360;
  std::vector<double> given(std::from_range, column_of(longitudes, 0));
  if (Extent(given).width() <= turn / 2) return given;
  for (const double west : {0.0, -turn / 2}) {
    std::vector<double> turned = given;
    for (double& x : turned) x -= turn * std::floor((x - west) / turn);
    if (Extent(turned).width() < turn / 2) return turned;
  }
  return given;
}

}  // namespace gmrf
