#pragma once

#include "geometry/space.hpp"

namespace gmrf {

/// The vertices of Mesh::around.
[[nodiscard]] std::vector<Point> graded_vertices(Domain domain, std::vector<Point> points,
                                                 const MeshSettings& settings,
                                                 std::span<const Point> beyond);

}  // namespace gmrf
