#pragma once

#include "geometry/space.hpp"

namespace gmrf {

/// The radius of two or more different points, without the empty space between far-apart clusters
/// or around a few strays: at most about that of a disc that holds them at their usual density.
[[nodiscard]] double occupied_radius(std::span<const Point> points);

/// The vertices of Mesh::around.
[[nodiscard]] std::vector<Point> graded_vertices(Domain domain, std::vector<Point> points,
                                                 const MeshSettings& settings,
                                                 std::span<const Point> beyond);

}  // namespace gmrf
