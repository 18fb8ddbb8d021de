// Vertices whose spacing follows the density of some points. Equilateral triangles (a hexagon's, or
// an icosahedron's) are cut in four, the most urgent first, until the vertices are spent.
#include "geometry/refinement.hpp"

#include <random>
#include <unordered_map>

#include "gmrf/support/errors.hpp"
#include "support/format.hpp"
#include "support/memory.hpp"

namespace gmrf {
namespace {

/// A lower bound on the memory of a mesh and a field on it, to refuse impossible sizes early.
constexpr double least_bytes_per_vertex = 1000;

/// Points count for a triangle within this many edges of its centre. Counting beyond the triangle
/// keeps neighbours of similar size.
constexpr double neighbourhood = 1.25;

/// Fewer points than this say nothing about density. Below it the parent's density is kept, so the
/// mesh does not close in on single points.
constexpr double fewest_points = 8;

/// A sample of this many points for each vertex shows the density well enough.
constexpr double points_per_vertex = 0.5;
constexpr double least_sample = 20'000;

/// Triangles are not cut below this share of the first ones; triangulation could not resolve them.
/// The sphere's loses more digits, to its projection.
constexpr double least_planar_edge = 5e-8;
constexpr double least_spherical_edge = 1e-6;

/// The usual density is one that this share of the points reach, judged at this many of them.
constexpr double usual_share = 0.9;
constexpr Index density_probes = 100;

/// Points whose radius is within this factor of what their usual density needs are one region.
constexpr double most_spread = 1.25;

/// A stray is a point far from all others. In a triangle far wider than the field's range its value
/// would be taken for noise. Triangles close in on strays down to this share of the occupied
/// radius, for at most this share of the vertices.
constexpr double stray_edge = 0.25;
constexpr double stray_budget = 0.3;

double farthest(std::span<const Point> points, const Point& centre) {
  double distance = 0;
  for (const Point& point : points) distance = std::max(distance, length(point - centre));
  return distance;
}

struct Cell {
  Mesh::Triangle corners;
  double edge;
  double count;  ///< The points nearby, or an estimate where they are few.
  std::vector<std::int32_t> nearby;
  bool is_for_stray = false;

  /// Interpolation errs by about the edge at each point, for the roughest fields.
  [[nodiscard]] double urgency() const { return count * edge; }
};

class Refinement {
 public:
  Refinement(Domain domain, std::span<const Point> points, std::vector<Point> vertices,
             std::span<const Mesh::Triangle> triangles)
      : domain_(domain),
        points_(points),
        vertices_(std::move(vertices)),
        radius_(occupied_radius(points)) {
    Cell whole{{},
               2 * Corners(vertices_, triangles[0]).longest_edge(),
               static_cast<double>(points.size()),
               {}};
    for (std::int32_t i = 0; i < std::ssize(points); ++i) whole.nearby.push_back(i);
    shortest_ = (domain == Domain::sphere ? least_spherical_edge : least_planar_edge) * whole.edge;
    for (const Mesh::Triangle& triangle : triangles) add(triangle, whole);
  }

  std::vector<Point> run(Index nodes) && {
    Index spent_on_strays = 0;
    while (std::ssize(vertices_) < nodes && !heap_.empty()) {
      std::ranges::pop_heap(heap_, {}, &Cell::urgency);
      const Cell cell = std::move(heap_.back());
      heap_.pop_back();
      if (cell.is_for_stray && spent_on_strays > stray_budget * nodes) continue;
      const Index before = std::ssize(vertices_);
      const auto [a, b, c] = cell.corners;
      const std::int32_t ab = midpoint(a, b);
      const std::int32_t bc = midpoint(b, c);
      const std::int32_t ca = midpoint(c, a);
      if (cell.is_for_stray) spent_on_strays += std::ssize(vertices_) - before;
      for (const Mesh::Triangle& child :
           {Mesh::Triangle{a, ab, ca}, {ab, b, bc}, {ca, bc, c}, {ab, bc, ca}})
        add(child, cell);
    }
    return std::move(vertices_);
  }

 private:
  [[nodiscard]] Point on_domain(const Point& point) const {
    return domain_ == Domain::sphere ? degrees_per_radian * unit(point) : point;
  }

  std::int32_t midpoint(std::int32_t a, std::int32_t b) {
    const std::int64_t edge = std::int64_t{std::min(a, b)} << 32 | std::max(a, b);
    const auto [entry, is_new] =
        midpoints_.try_emplace(edge, static_cast<std::int32_t>(vertices_.size()));
    if (is_new) vertices_.push_back(on_domain(0.5 * (vertices_[a] + vertices_[b])));
    return entry->second;
  }

  void add(const Mesh::Triangle& triangle, const Cell& parent) {
    Cell cell{triangle, parent.edge / 2, std::min(parent.count / 4, fewest_points), {}};
    if (cell.edge < shortest_) return;
    const Point centre = on_domain(Corners(vertices_, triangle).centre());
    const double radius = neighbourhood * cell.edge;
    for (const std::int32_t i : parent.nearby) {
      const Point offset = points_[i] - centre;
      if (dot(offset, offset) <= radius * radius) cell.nearby.push_back(i);
    }
    if (cell.nearby.size() >= std::min<double>(fewest_points, points_.size())) {
      cell.count = cell.nearby.size();
    } else {
      if (cell.edge < stray_edge * radius_) cell.nearby = {};
      // Empty space far larger than the points' own region must not take the vertices.
      cell.count = std::min(cell.count, fewest_points * std::pow(radius_ / cell.edge, 2));
      cell.is_for_stray = !cell.nearby.empty() && cell.count < 1;
      if (cell.is_for_stray) cell.count = 1;
    }
    heap_.push_back(std::move(cell));
    std::ranges::push_heap(heap_, {}, &Cell::urgency);
  }

  Domain domain_;
  std::span<const Point> points_;
  std::vector<Point> vertices_;
  double radius_;  ///< Of the region that the points occupy.
  double shortest_ = 0;
  std::vector<Cell> heap_;
  std::unordered_map<std::int64_t, std::int32_t> midpoints_;  ///< By an edge's two ends.
};

Refinement hexagon(std::span<const Point> points, const Point& centre, double inner_radius) {
  std::vector<Point> vertices{centre};
  std::vector<Mesh::Triangle> triangles;
  for (int k = 0; k < 6; ++k) {
    const double angle = k * std::numbers::pi / 3;
    vertices.push_back(centre + (2 * inner_radius / std::numbers::sqrt3) *
                                    Point{std::cos(angle), std::sin(angle), 0});
    triangles.push_back({0, 1 + k, 1 + (k + 1) % 6});
  }
  return {Domain::plane, points, std::move(vertices), triangles};
}

/// The poles, and between them two rings of five that are a tenth of a turn apart.
Refinement icosahedron(std::span<const Point> points) {
  constexpr int ring = 10;
  std::vector<Point> vertices;
  std::vector<Mesh::Triangle> triangles;
  for (int k = 0; k < ring; ++k) {
    const double angle = k * 2 * std::numbers::pi / ring;
    vertices.push_back(degrees_per_radian *
                       unit({std::cos(angle), std::sin(angle), k % 2 == 0 ? 0.5 : -0.5}));
    triangles.push_back({k, (k + 1) % ring, (k + 2) % ring});
    triangles.push_back({k, (k + 2) % ring, ring + k % 2});
  }
  vertices.push_back({0, 0, degrees_per_radian});
  vertices.push_back({0, 0, -degrees_per_radian});
  return {Domain::sphere, points, std::move(vertices), triangles};
}

/// Keeps about `count` points at random, and the same ones on every platform.
void thin(std::vector<Point>& points, double count) {
  std::minstd_rand random;
  const double limit = count / points.size() * std::minstd_rand::max();
  std::erase_if(points, [&](const Point& /*point*/) { return random() > limit; });
}

}  // namespace

double occupied_radius(std::span<const Point> points) {
  const Index count = std::ssize(points);
  const Index neighbours = std::min(static_cast<Index>(fewest_points), count - 1);
  const Index probes = std::min(density_probes, count);
  std::vector<double> reaches;  // Squared, from each probe to the last of its neighbours.
  std::vector<double> squares(count);
  for (Index k = 0; k < probes; ++k) {
    const Point& probe = points[(2 * k + 1) * count / (2 * probes)];
    std::ranges::transform(points, squares.begin(),
                           [&](const Point& point) { return dot(point - probe, point - probe); });
    std::ranges::partial_sort(squares, squares.begin() + neighbours + 1);
    reaches.push_back(squares[neighbours]);
  }
  const auto usual = reaches.begin() + static_cast<Index>(usual_share * (probes - 1));
  std::ranges::nth_element(reaches, usual);
  return std::min(farthest(points, Bounds(points).centre()),
                  most_spread * std::sqrt(*usual * count / neighbours));
}

std::vector<Point> graded_vertices(Domain domain, std::vector<Point> points,
                                   const MeshSettings& settings, std::span<const Point> beyond) {
  if (!std::isfinite(settings.margin) || settings.margin < 0)
    throw InvalidInput("a margin is finite and not negative");
  require_memory(formatted("a mesh of {} nodes", settings.nodes),
                 least_bytes_per_vertex * settings.nodes, {});
  std::ranges::sort(points);
  points.erase(std::unique(points.begin(), points.end()), points.end());
  if (points.size() < 2) throw InvalidInput("a mesh needs at least two different points");
  const Point centre = Bounds(points).centre();
  const double radius = farthest(points, centre);
  const double reach = std::max(radius + settings.margin * radius,
                                farthest(beyond, centre) + settings.margin * radius / 2);
  thin(points, std::max(least_sample, points_per_vertex * settings.nodes));
  std::vector<Point> vertices =
      (domain == Domain::sphere ? icosahedron(points) : hexagon(points, centre, reach))
          .run(settings.nodes);
  std::ranges::sort(vertices);  // Neighbours get close numbers, and so share the cache.
  return vertices;
}

}  // namespace gmrf
