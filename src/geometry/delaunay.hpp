#pragma once

#include "geometry/space.hpp"

namespace gmrf {

/// The Delaunay triangles of points in the plane or on the sphere.
/// @throws InvalidInput if two coincide, if all lie on a line or if all lie on one hemisphere.
[[nodiscard]] std::vector<Mesh::Triangle> delaunay(Domain domain, std::span<const Point> points);

}  // namespace gmrf
