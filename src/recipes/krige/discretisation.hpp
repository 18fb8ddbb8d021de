// The nodes on which the fields live, chosen from the data's places.
#pragma once

#include <optional>
#include <variant>

#include "gmrf/geometry/grid.hpp"
#include "recipes/krige/measurements.hpp"
#include "sparse/matrix.hpp"

namespace gmrf::kriging {

/// How coarsely the nodes represent a field at a point.
struct Coarseness {
  double area;     ///< The area that a node near the point stands for.
  double between;  ///< 1 − Σ weights²: 0 at a node, and about a half between them.
};

/// A grid or a mesh.
class Nodes {
 public:
  explicit Nodes(std::variant<Grid, Mesh> geometry);

  [[nodiscard]] const std::variant<Grid, Mesh>& geometry() const { return geometry_; }
  [[nodiscard]] bool is_lattice() const { return std::holds_alternative<Grid>(geometry_); }
  [[nodiscard]] Index size() const { return std::ssize(areas_); }
  [[nodiscard]] SparseView projection(const MatrixView& points, const Options& options) const;

  /// For each row of a projection().
  [[nodiscard]] std::vector<Coarseness> coarseness(const SparseView& projection) const;

  /// The median distance between nodes at the rows of a projection().
  [[nodiscard]] double resolution(const SparseView& projection) const;

 private:
  std::variant<Grid, Mesh> geometry_;
  Buffer<double> areas_;
};

/// From the nodes to some places.
struct Projections {
  SparseView in_space;  ///< From the fine nodes at one time.
  SparseView main;      ///< From the fine nodes at all times.
  SparseView second;
};

/// The nodes of the fields in space and time, and the sizes of the data that they were chosen for.
struct Discretisation {
  Nodes fine;
  Nodes second;  ///< For the second field: coarse, or with time the fine nodes again.
  std::optional<Grid> times;
  double diameter;  ///< Of the data.
  double extent;    ///< The same, without the empty space between far-apart clusters and strays.
  Index places;     ///< How many different points the data have.

  [[nodiscard]] Projections project(const MatrixView& points, const VectorView& when,
                                    const Options& options) const;
};

/// A mesh that is `given` carries both fields, so that neither crosses its gaps.
/// @throws InvalidInput if the data are all at one place, or all at one time.
[[nodiscard]] Discretisation discretise(const Measurements& data, const Places& beyond, Index nodes,
                                        const std::optional<Mesh>& given = {});

}  // namespace gmrf::kriging
