// Point location on a mesh, by an R-tree of its triangles' boxes.
#define BOOST_ALLOW_DEPRECATED_HEADERS  // Boost 1.74 includes one itself.
#include <boost/geometry/algorithms/intersects.hpp>
#include <boost/geometry/geometries/box.hpp>
#include <boost/geometry/geometries/point.hpp>
#include <boost/geometry/index/rtree.hpp>
#include <boost/geometry/strategies/strategies.hpp>
#include <boost/iterator/function_output_iterator.hpp>

#include "geometry/interpolation.hpp"
#include "geometry/space.hpp"
#include "gmrf/support/errors.hpp"
#include "sparse/algebra.hpp"

namespace gmrf {
namespace {

namespace geometry = boost::geometry;
using TreePoint = geometry::model::point<double, 3, geometry::cs::cartesian>;
using Entry = std::pair<geometry::model::box<TreePoint>, Node>;
using Tree = geometry::index::rtree<Entry, geometry::index::linear<8>>;

/// How far from a triangle a point may be, as a share of its longest edge: rounding, or on a
/// surface the gap between a curved object and its facets.
constexpr double flat_reach = 1e-8;
constexpr double surface_reach = 0.1;

/// Smaller weights are rounding, at a point on an edge or a vertex.
constexpr double least_weight = 1e-12;

struct Location {
  Node triangle = -1;
  std::array<double, 3> weights{};
  double distance = HUGE_VAL;
};

TreePoint for_tree(const Point& point) { return {point[0], point[1], point[2]}; }

double reach(Domain domain, const Corners& corners) {
  return (domain == Domain::surface ? surface_reach : flat_reach) * corners.longest_edge();
}

Tree tree_of(const Mesh& mesh) {
  std::vector<Entry> entries;
  entries.reserve(mesh.triangles().size());
  for (const Mesh::Triangle& triangle : mesh.triangles()) {
    const Corners corners(mesh.vertices(), triangle);
    double padding = reach(mesh.domain(), corners);
    if (mesh.domain() == Domain::sphere) {  // The cap above the triangle.
      padding += degrees_per_radian - std::abs(dot(unit(corners.normal()), corners[0]));
    }
    const Bounds box(corners);
    const Point pad{padding, padding, padding};
    entries.push_back(
        {{for_tree(box.low - pad), for_tree(box.high + pad)}, static_cast<Node>(entries.size())});
  }
  return {entries.begin(), entries.end()};
}

/// Barycentric coordinates, moved into the triangle, and how far from `point` that leaves them.
Location place_on(const Mesh& mesh, Node triangle, Point point) {
  const Corners corners(mesh.vertices(), mesh.triangles()[triangle]);
  const Point normal = corners.normal();
  if (mesh.domain() == Domain::sphere) {  // Along the radius, down to the flat triangle.
    const double scale = dot(normal, corners[0]) / dot(normal, point);
    if (!(scale > 0)) return {};
    point = scale * point;
  }
  Location location{triangle};
  double total = 0;
  for (int k = 0; k < 3; ++k) {
    const double weight =
        dot(normal, cross(corners.edge(k), point - corners[(k + 1) % 3])) / dot(normal, normal);
    total += location.weights[k] = weight > least_weight ? weight : 0;
  }
  Point offset{};
  for (int k = 0; k < 3; ++k) {
    location.weights[k] /= total;
    offset = offset + location.weights[k] * (corners[k] - point);
  }
  location.distance = length(offset);
  return location;
}

Location locate(const Mesh& mesh, const Tree& tree, const Point& point) {
  Location best;
  const auto consider = [&](const Entry& entry) {
    const Location location = place_on(mesh, entry.second, point);
    if (location.distance < best.distance) best = location;
  };
  tree.query(geometry::index::intersects(for_tree(point)),
             boost::make_function_output_iterator(consider));
  if (best.triangle < 0) return best;
  const Corners corners(mesh.vertices(), mesh.triangles()[best.triangle]);
  return best.distance <= reach(mesh.domain(), corners) ? best : Location{};
}

std::vector<Location> locate_all(const Mesh& mesh, const MatrixView& points, Tasks& tasks) {
  constexpr Index points_per_task = 1024;
  const std::vector<Point> places = in_space(mesh.domain(), points);
  const Tree tree = tree_of(mesh);
  std::vector<Location> locations(points.rows);
  tasks.for_ranges(points.rows, points_per_task, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) locations[i] = locate(mesh, tree, places[i]);
  });
  return locations;
}

std::vector<Index> not_located(const std::vector<Location>& locations) {
  std::vector<Index> points;
  for (Index i = 0; i < std::ssize(locations); ++i) {
    if (locations[i].triangle < 0) points.push_back(i);
  }
  return points;
}

}  // namespace

std::vector<Index> Mesh::outside(const MatrixView& points, const Options& options) const {
  Tasks tasks(options);
  return not_located(locate_all(*this, points, tasks));
}

SparseMatrix interpolation(const Mesh& mesh, const MatrixView& points, Tasks& tasks) {
  const std::vector<Location> locations = locate_all(mesh, points, tasks);
  if (const std::vector<Index> outside = not_located(locations); !outside.empty())
    throw InvalidInput("point {} lies outside the mesh", outside);
  return build_columns(mesh.size(), points.rows, tasks, [&](Node point, const auto& emit) {
    const Location& location = locations[point];
    const Mesh::Triangle& nodes = mesh.triangles()[location.triangle];
    std::array<int, 3> order{0, 1, 2};
    std::ranges::sort(order, {}, [&](int k) { return nodes[k]; });
    for (const int k : order) {
      if (location.weights[k] > 0) emit(nodes[k], location.weights[k]);
    }
  });
}

}  // namespace gmrf
