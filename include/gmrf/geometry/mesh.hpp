#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "gmrf/sparse/views.hpp"
#include "gmrf/support/options.hpp"

namespace gmrf {

/// Where a mesh lies, which says what the columns of a matrix of points are.
enum class Domain {
  plane,    ///< x and y.
  sphere,   ///< Longitude and latitude in degrees. Lengths are in degrees of arc.
  surface,  ///< x, y and z.
};

struct MeshSettings {
  Index nodes = 3000;  ///< About how many vertices to spend.
  /// In the plane, how far to go beyond the points, as a multiple of their radius. A field's
  /// variance is too large within one range of the edge. A sphere is always covered whole.
  double margin = 1;
};

/// A mesh of triangles with a node at each vertex, and a function linear on each triangle.
/// Immutable, cheap to copy and safe to share between threads. to_eigen() copies its matrices.
class GMRF_API Mesh {
 public:
  using Vertex = std::array<double, 3>;
  using Triangle = std::array<std::int32_t, 3>;

  /// `corners` lists three vertices for each triangle, in either orientation. In any domain the
  /// vertices may be x, y and z, as files and vertices() have them. A plane then has one z. A
  /// sphere's are at one distance from the origin or, if they have one z, are longitudes and
  /// latitudes.
  /// @throws InvalidInput, naming it, for a vertex that is off the domain or in no triangle, or for
  /// a triangle that has no area, is repeated or, in the plane, folds over its neighbour.
  Mesh(Domain domain, const MatrixView& vertices, const IndexView& corners);

  /// The Delaunay triangulation of points in the plane, or of points that surround the sphere.
  /// @throws InvalidInput if two coincide, if all lie on a line or if all lie on one hemisphere.
  [[nodiscard]] static Mesh triangulate(Domain domain, const MatrixView& points);

  /// A mesh of well-shaped triangles in the plane or on the sphere, finest where `points` are
  /// densest, whose edges lengthen gradually away from them. Its vertices are not the points, so
  /// it represents a field as well between them as at them. It also covers the points `beyond`.
  /// @throws InvalidInput unless there are two different points.
  [[nodiscard]] static Mesh around(Domain domain, const MatrixView& points,
                                   const MeshSettings& settings = {},
                                   const MatrixView& beyond = {});

  [[nodiscard]] Domain domain() const;
  [[nodiscard]] Index size() const { return std::ssize(vertices()); }
  /// In space: the plane is z = 0 and the sphere has the radius 180/π.
  [[nodiscard]] std::span<const Vertex> vertices() const;
  [[nodiscard]] std::span<const Triangle> triangles() const;

  /// The matrix, points by nodes, that interpolates linearly. A point that is just off a surface
  /// is moved to its nearest triangle.
  /// @throws InvalidInput, naming the point, if one lies outside the mesh.
  [[nodiscard]] SparseView projection(const MatrixView& points, const Options& options = {}) const;

  /// The points that projection() would refuse as outside the mesh, in ascending order.
  [[nodiscard]] std::vector<Index> outside(const MatrixView& points,
                                           const Options& options = {}) const;

  /// With ψ the piecewise linear basis: ∫ψᵢψⱼ, the diagonal matrix ∫ψᵢ, and ∫∇ψᵢ·∇ψⱼ.
  [[nodiscard]] SparseView mass() const;
  [[nodiscard]] SparseView lumped_mass() const;
  [[nodiscard]] SparseView stiffness() const;

 private:
  struct Data;

  Mesh(Domain domain, std::vector<Vertex> vertices, std::vector<Triangle> triangles);

  std::shared_ptr<const Data> data_;
};

}  // namespace gmrf
