#include "geometry/space.hpp"

#include "support/format.hpp"
#include "support/messages.hpp"

namespace gmrf {

std::array<Point, 2> tangents(const Point& normal) {
  const Point east = cross({0, 0, 1}, normal);
  if (length(east) == 0) return {{{1, 0, 0}, {0, 1, 0}}};
  return {unit(east), cross(normal, unit(east))};
}

Bounds::Bounds(std::span<const Point> points) {
  for (const Point& point : points) {
    for (int d = 0; d < 3; ++d) {
      low[d] = std::min(low[d], point[d]);
      high[d] = std::max(high[d], point[d]);
    }
  }
}

void check_points(const MatrixView& points, Index columns) {
  if (points.rows > 0 && points.columns != columns) {
    throw InvalidInput(
        formatted("the points have {} coordinates, not {}", points.columns, columns));
  }
  for (Index i = 0; i < points.rows; ++i) {
    for (Index d = 0; d < columns; ++d) {
      if (std::isfinite(points(i, d))) continue;
      throw InvalidInput("a coordinate of point {} is " + non_finite_text(points(i, d)), {i});
    }
  }
}

std::vector<Point> in_space(Domain domain, const MatrixView& points) {
  check_points(points, domain == Domain::surface ? 3 : 2);
  std::vector<Point> result(points.rows);
  for (Index i = 0; i < points.rows; ++i) {
    if (domain != Domain::sphere) {
      result[i] = {points(i, 0), points(i, 1), domain == Domain::surface ? points(i, 2) : 0};
      continue;
    }
    if (std::abs(points(i, 1)) > 90) {
      throw InvalidInput(
          formatted("point {{}} has the latitude {:g}, beyond the pole", points(i, 1)), {i});
    }
    const double longitude = std::remainder(points(i, 0), 360) / degrees_per_radian;
    const double latitude = points(i, 1) / degrees_per_radian;
    result[i] =
        degrees_per_radian * Point{std::cos(latitude) * std::cos(longitude),
                                   std::cos(latitude) * std::sin(longitude), std::sin(latitude)};
  }
  return result;
}

}  // namespace gmrf
