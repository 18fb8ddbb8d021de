// Delaunay triangles as the dual of Boost.Polygon's Voronoi diagram, which is exact on integers.
#include "geometry/delaunay.hpp"

#include <boost/polygon/voronoi.hpp>
#include <numeric>

#include "gmrf/support/errors.hpp"

namespace gmrf {
namespace {

using Diagram = boost::polygon::voronoi_diagram<double>;
using Triangles = std::vector<Mesh::Triangle>;

/// The points' diagonal is rounded to this many steps, all that 32-bit coordinates hold.
constexpr double steps_across = 2e9;

/// A triangle lower than this many steps is three points of a straight edge, bent by rounding.
constexpr double least_height = 4;

/// Whole numbers about the origin.
std::vector<Point> rounded(std::span<const Point> points) {
  const Bounds box(points);
  const double scale = box.diagonal() > 0 ? steps_across / box.diagonal() : 0;
  std::vector<Point> sites;
  sites.reserve(points.size());
  for (const Point& point : points) {
    const Point site = scale * (point - box.centre());
    sites.push_back({std::round(site[0]), std::round(site[1]), 0});
  }
  return sites;
}

[[noreturn]] void refuse_coincident(std::span<const Point> sites,
                                    std::span<const std::int32_t> names) {
  std::vector<Index> order(sites.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](Index i) { return std::pair{sites[i], i}; });
  const auto first = std::ranges::adjacent_find(order, {}, [&](Index i) { return sites[i]; });
  throw InvalidInput("points {} and {} coincide", {names[first[0]], names[first[1]]});
}

/// The triangles of `points`, whose numbers are `names`. With a `pole`, each edge of the convex
/// hull is joined to it as well.
Triangles planar_delaunay(std::span<const Point> points, std::span<const std::int32_t> names,
                          std::int32_t pole = -1) {
  const std::vector<Point> sites = rounded(points);
  boost::polygon::default_voronoi_builder builder;
  for (const Point& site : sites) {
    builder.insert_point(static_cast<std::int32_t>(site[0]), static_cast<std::int32_t>(site[1]));
  }
  Diagram diagram;
  builder.construct(&diagram);
  if (diagram.num_cells() < sites.size()) refuse_coincident(sites, names);

  const auto site_of = [](const Diagram::edge_type* edge) {
    return static_cast<std::int32_t>(edge->cell()->source_index());
  };
  Triangles triangles;
  triangles.reserve(2 * sites.size());
  for (const Diagram::vertex_type& centre : diagram.vertices()) {
    // The sites on one empty circle are joined as a fan.
    const Diagram::edge_type* first = centre.incident_edge();
    for (const auto* edge = first->rot_next(); edge->rot_next() != first; edge = edge->rot_next()) {
      const Mesh::Triangle triangle{site_of(first), site_of(edge), site_of(edge->rot_next())};
      const Corners corners(sites, triangle);
      if (pole < 0 && 2 * corners.area() < least_height * corners.longest_edge()) continue;
      triangles.push_back({names[triangle[0]], names[triangle[1]], names[triangle[2]]});
    }
  }
  if (triangles.empty()) throw InvalidInput("the points lie on a line");
  if (pole < 0) return triangles;
  for (const Diagram::edge_type& edge : diagram.edges()) {
    if (edge.vertex0() == nullptr)
      triangles.push_back({names[site_of(edge.twin())], names[site_of(&edge)], pole});
  }
  return triangles;
}

/// Of the points most opposite to `sum` and to each axis, the one farthest from its neighbours.
std::int32_t loneliest(std::span<const Point> points, std::span<const std::int32_t> names,
                       const Point& sum) {
  std::int32_t best = 0;
  double widest = -1;
  for (const Point& away : {sum, Point{1, 0, 0}, Point{0, 1, 0}, Point{0, 0, 1}}) {
    const std::int32_t candidate =
        *std::ranges::min_element(names, {}, [&](Index i) { return dot(points[i], away); });
    double gap = HUGE_VAL;
    for (const std::int32_t i : names) {
      if (i != candidate) gap = std::min(gap, length(points[i] - points[candidate]));
    }
    if (gap <= widest) continue;
    widest = gap;
    best = candidate;
  }
  return best;
}

/// Stereographic projection keeps circles, and so empty circles. It is taken from a point far from
/// the others, where stretching costs least.
Triangles spherical_delaunay(std::span<const Point> points, std::vector<std::int32_t> names) {
  Point sum{};
  for (const Point& point : points) sum = sum + point;
  const std::int32_t pole = loneliest(points, names, sum);
  names.erase(names.begin() + pole);
  const auto [east, north] = tangents(unit(points[pole]));
  std::vector<Point> projected;
  for (const std::int32_t i : names) {
    const Point chord = points[i] - points[pole];
    const double square = dot(chord, chord);
    if (square * steps_across < 1) throw InvalidInput("points {} and {} coincide", {pole, i});
    projected.push_back({dot(chord, east) / square, dot(chord, north) / square, 0});
  }
  Triangles triangles = planar_delaunay(projected, names, pole);
  // These are the faces of the convex hull, which must hold the centre.
  const Point inside = (1.0 / points.size()) * sum;
  for (const Mesh::Triangle& triangle : triangles) {
    const Corners corners(points, triangle);
    const Point normal = unit(corners.normal());
    if (dot(normal, corners[0]) * dot(normal, corners[0] - inside) * steps_across < 1) {
      throw InvalidInput(
          "the points lie on one hemisphere, so their triangles cannot cover the sphere");
    }
  }
  return triangles;
}

}  // namespace

Triangles delaunay(Domain domain, std::span<const Point> points) {
  if (domain == Domain::surface) throw InvalidInput("a surface needs its triangles to be given");
  if (points.size() < 3) throw InvalidInput("a mesh needs at least three points");
  std::vector<std::int32_t> names(points.size());
  std::iota(names.begin(), names.end(), 0);
  return domain == Domain::plane ? planar_delaunay(points, names)
                                 : spherical_delaunay(points, std::move(names));
}

}  // namespace gmrf
