#include "gmrf/geometry/mesh.hpp"

#include "geometry/delaunay.hpp"
#include "geometry/elements.hpp"
#include "geometry/interpolation.hpp"
#include "geometry/refinement.hpp"
#include "gmrf/support/errors.hpp"
#include "sparse/algebra.hpp"
#include "sparse/components.hpp"
#include "sparse/import.hpp"

namespace gmrf {
namespace {

/// A triangle whose area is below this share of its longest edge squared is flat but for rounding.
constexpr double least_area = 1e-14;

/// The share by which the radii of a globe's vertices may differ: enough for the Earth's flattening
/// and for coordinates of three digits.
constexpr double radius_tolerance = 0.01;

/// The vertices in space, from the domain's own coordinates or from x, y and z.
std::vector<Point> import_vertices(Domain domain, const MatrixView& vertices) {
  if (domain == Domain::surface || vertices.columns != 3) return in_space(domain, vertices);
  const std::vector<Point> given = in_space(Domain::surface, vertices);
  const Index size = vertices.rows;
  const auto raised = std::ranges::find_if(given, [&](Point p) { return p[2] != given[0][2]; });
  if (raised == given.end()) return in_space(domain, {vertices.data, size, 2, vertices.stride});
  if (domain == Domain::plane) {
    throw InvalidInput("vertex {} has another z than the first, so the mesh is not flat",
                       {raised - given.begin()});
  }
  std::vector<double> degrees(2 * size);
  for (Index k = 0; k < size; ++k) {
    if (!(std::abs(length(given[k]) / length(given[0]) - 1) < radius_tolerance)) {
      throw InvalidInput(
          "vertex {} is not as far from the origin as the first, so the mesh is no sphere", {k});
    }
    const auto [x, y, z] = given[k];
    degrees[k] = degrees_per_radian * std::atan2(y, x);
    degrees[size + k] = degrees_per_radian * std::atan2(z, std::hypot(x, y));
  }
  return in_space(domain, {degrees.data(), size, 2, size});
}

std::vector<Mesh::Triangle> import_triangles(const IndexView& corners, Index vertices) {
  if (corners.size == 0 || corners.size % 3 != 0) {
    throw InvalidInput(
        "a mesh needs three corners for each of its triangles, and at least one triangle");
  }
  const Buffer<Node> nodes = import_nodes(corners, vertices, "the triangles' corners");
  std::vector<Mesh::Triangle> triangles(corners.size / 3);
  for (Index k = 0; k < corners.size; ++k) triangles[k / 3][k % 3] = nodes[k];
  return triangles;
}

/// Refuses two triangles that have the same corners or, in the plane, lie on the same side of an
/// edge. Their area would count twice.
void refuse_overlaps(const Mesh& mesh) {
  const bool is_planar = mesh.domain() == Domain::plane;
  Buffer<Node> corners;  // Anticlockwise in the plane, and otherwise ascending.
  for (Mesh::Triangle triangle : mesh.triangles()) {
    std::ranges::sort(triangle);
    if (is_planar && Corners(mesh.vertices(), triangle).normal()[2] < 0)
      std::swap(triangle[1], triangle[2]);
    corners.insert(corners.end(), triangle.begin(), triangle.end());
  }
  const auto onward = [&](Node k) {
    const Node first = k - k % 3;
    return std::pair{corners[first + (k + 1) % 3], is_planar ? 0 : corners[first + (k + 2) % 3]};
  };
  const Partition by_vertex(corners, static_cast<Node>(mesh.size()));
  std::vector<Node> fan;
  for (Node vertex = 0; vertex < by_vertex.parts(); ++vertex) {
    fan.resize(by_vertex.size(vertex));
    for (Index k = 0; k < std::ssize(fan); ++k)
      fan[k] = by_vertex.item(by_vertex.start(vertex) + k);
    std::ranges::sort(fan, {}, onward);
    if (const auto twins = std::ranges::adjacent_find(fan, {}, onward); twins != fan.end()) {
      const auto [earlier, later] = std::minmax(twins[0], twins[1]);
      throw InvalidInput("triangle {} overlaps triangle {}", {later / 3, earlier / 3});
    }
  }
}

}  // namespace

struct Mesh::Data {
  Domain domain;
  std::vector<Vertex> vertices;
  std::vector<Triangle> triangles;
};

Mesh::Mesh(Domain domain, std::vector<Vertex> vertices, std::vector<Triangle> triangles) {
  std::vector<bool> is_used(vertices.size());
  for (Index t = 0; t < std::ssize(triangles); ++t) {
    const Corners corners(vertices, triangles[t]);
    const double edge = corners.longest_edge();
    if (corners.area() <= least_area * edge * edge)
      throw InvalidInput("triangle {} has no area", {t});
    for (const Node node : triangles[t]) is_used[node] = true;
  }
  const auto unused = std::find(is_used.begin(), is_used.end(), false);
  if (unused != is_used.end())
    throw InvalidInput("vertex {} is in no triangle", {unused - is_used.begin()});
  data_ = std::make_shared<const Data>(Data{domain, std::move(vertices), std::move(triangles)});
}

Mesh::Mesh(Domain domain, const MatrixView& vertices, const IndexView& corners)
    : Mesh(domain, import_vertices(domain, vertices), import_triangles(corners, vertices.rows)) {
  refuse_overlaps(*this);
}

Mesh Mesh::triangulate(Domain domain, const MatrixView& points) {
  std::vector<Vertex> vertices = in_space(domain, points);
  std::vector<Triangle> triangles = delaunay(domain, vertices);
  return {domain, std::move(vertices), std::move(triangles)};
}

Mesh Mesh::around(Domain domain, const MatrixView& points, const MeshSettings& settings,
                  const MatrixView& beyond) {
  std::vector<Point> inner = in_space(domain, points);
  std::vector<Point> outer = in_space(domain, beyond);
  // Far from the origin, rounding would bend the straight boundary and line it with slivers.
  const Point centre = domain == Domain::plane && !inner.empty() ? Bounds(inner).centre() : Point{};
  for (Point& point : inner) point = point - centre;
  for (Point& point : outer) point = point - centre;
  std::vector<Vertex> vertices = graded_vertices(domain, std::move(inner), settings, outer);
  std::vector<Triangle> triangles = delaunay(domain, vertices);
  for (Vertex& vertex : vertices) vertex = vertex + centre;
  return {domain, std::move(vertices), std::move(triangles)};
}

Domain Mesh::domain() const { return data_->domain; }
std::span<const Mesh::Vertex> Mesh::vertices() const { return data_->vertices; }
std::span<const Mesh::Triangle> Mesh::triangles() const { return data_->triangles; }

SparseView Mesh::projection(const MatrixView& points, const Options& options) const {
  return projection_of(*this, points, options);
}

SparseView Mesh::mass() const { return owning_view(consistent_mass(*this)); }

SparseView Mesh::lumped_mass() const {
  return owning_view({unit_columns(size(), first_nodes(size())).pattern, gmrf::lumped_mass(*this)});
}

SparseView Mesh::stiffness() const {
  Elements elements = elements_of(*this, false);
  return owning_view({elements.pattern, std::move(elements.stiffness[0])});
}

}  // namespace gmrf
