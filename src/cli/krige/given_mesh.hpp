// The mesh of --mesh.
#pragma once

#include <string>
#include <vector>

#include "cli/krige/sites.hpp"

namespace gmrf::cli {

/// A planar mesh has one z. On the sphere, vertices are at one distance from the origin, or else
/// are longitudes and latitudes. @throws InvalidInput with the file and line.
[[nodiscard]] Mesh read_mesh(const std::string& path, Domain domain);

/// The sites that lie outside the mesh, in order.
[[nodiscard]] std::vector<Index> outside(const Mesh& mesh, const Sites& sites,
                                         const Options& options);

}  // namespace gmrf::cli
