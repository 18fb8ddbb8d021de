// Points and vectors in three dimensions.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "gmrf/geometry/mesh.hpp"

namespace gmrf {

using Point = Mesh::Vertex;

/// Also the sphere's radius, so that its lengths are degrees of arc.
constexpr double degrees_per_radian = 180 / std::numbers::pi;

[[nodiscard]] inline Point operator+(const Point& a, const Point& b) {
  return {a[0] + b[0], a[1] + b[1], a[2] + b[2]};
}
[[nodiscard]] inline Point operator-(const Point& a, const Point& b) {
  return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}
[[nodiscard]] inline Point operator*(double scale, const Point& a) {
  return {scale * a[0], scale * a[1], scale * a[2]};
}
[[nodiscard]] inline double dot(const Point& a, const Point& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}
[[nodiscard]] inline Point cross(const Point& a, const Point& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}
[[nodiscard]] inline double length(const Point& a) { return std::sqrt(dot(a, a)); }
[[nodiscard]] inline Point unit(const Point& a) { return (1 / length(a)) * a; }

/// East and north on the plane that has this outward unit normal; x and y if it is level.
[[nodiscard]] std::array<Point, 2> tangents(const Point& normal);

/// A triangle in space.
struct Corners : std::array<Point, 3> {
  Corners(std::span<const Point> vertices, const Mesh::Triangle& triangle)
      : array{vertices[triangle[0]], vertices[triangle[1]], vertices[triangle[2]]} {}

  /// The edge opposite corner k. The three add up to zero.
  [[nodiscard]] Point edge(int k) const { return (*this)[(k + 2) % 3] - (*this)[(k + 1) % 3]; }
  /// Its length is twice the area.
  [[nodiscard]] Point normal() const { return cross(edge(0), edge(1)); }
  [[nodiscard]] double area() const { return length(normal()) / 2; }
  [[nodiscard]] Point centre() const { return (1.0 / 3) * ((*this)[0] + (*this)[1] + (*this)[2]); }
  [[nodiscard]] double longest_edge() const {
    return std::max({length(edge(0)), length(edge(1)), length(edge(2))});
  }
};

/// The smallest box around some points.
struct Bounds {
  Point low{HUGE_VAL, HUGE_VAL, HUGE_VAL};
  Point high{-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};

  explicit Bounds(std::span<const Point> points);

  [[nodiscard]] Point centre() const { return 0.5 * (low + high); }
  [[nodiscard]] double diagonal() const { return length(high - low); }
};

/// @throws InvalidInput unless `points` has this many columns, all finite.
void check_points(const MatrixView& points, Index columns);

/// The rows of `points` in space. @throws InvalidInput also for a latitude beyond a pole.
[[nodiscard]] std::vector<Point> in_space(Domain domain, const MatrixView& points);

}  // namespace gmrf
