#pragma once

#include <array>
#include <vector>

#include "io/input_file.hpp"

namespace gmrf::io {

/// A mesh from an OFF or a Wavefront OBJ file. A face of more than three corners becomes a fan of
/// triangles from its first, and vertices that are in no face are left out.
struct MeshFile {
  std::vector<std::array<double, 3>> vertices;
  std::vector<Index> corners;  ///< Three vertices for each triangle, counted from 0.

  /// For messages: where each vertex and each triangle is in the file's text.
  std::vector<const char*> vertex_places;
  std::vector<const char*> triangle_places;
};

/// @throws InvalidInput at the line of the fault, also for two vertices at one place.
[[nodiscard]] MeshFile read_mesh(const TextFile& file);

}  // namespace gmrf::io
