// Point location. Each matrix has a column for each point: its weights on the nodes around it.
#pragma once

#include "gmrf/geometry/grid.hpp"
#include "gmrf/geometry/mesh.hpp"
#include "sparse/algebra.hpp"
#include "sparse/matrix.hpp"
#include "support/tasks.hpp"

namespace gmrf {

/// @throws InvalidInput, naming the point, if one lies outside.
[[nodiscard]] SparseMatrix interpolation(const Grid& grid, const MatrixView& points, Tasks& tasks);
[[nodiscard]] SparseMatrix interpolation(const Mesh& mesh, const MatrixView& points, Tasks& tasks);

/// The transpose of interpolation(), with a row for each point, as the public classes return it.
template <class Geometry>
[[nodiscard]] SparseView projection_of(const Geometry& geometry, const MatrixView& points,
                                       const Options& options) {
  Tasks tasks(options);
  return owning_view(transpose(interpolation(geometry, points, tasks)));
}

}  // namespace gmrf
