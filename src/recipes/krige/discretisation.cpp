#include "recipes/krige/discretisation.hpp"

#include "geometry/elements.hpp"
#include "geometry/refinement.hpp"
#include "geometry/space.hpp"
#include "gmrf/models/spatial.hpp"

namespace gmrf::kriging {
namespace {

/// Gridded data keep their own grid if they fill this share of it and are this many. Fewer can
/// afford a mesh that is finer than their grid.
constexpr double least_occupancy = 1.0 / 6;
constexpr Index fewest_for_lattice = 1000;

/// A mesh has some vertices for each place, up to what is fitted in about a minute.
constexpr Index least_vertices = 3000;
constexpr Index vertices_per_place = 3;
constexpr Index most_vertices = 200'000;

/// The second field has a node for this many fine ones, so it adds little to the factor.
constexpr Index coarsening = 100;
constexpr Index least_coarse_nodes = 400;

/// Space and time together fill in like three dimensions, and so get fewer nodes.
constexpr Index least_space_time_nodes = 8000;
constexpr Index most_space_time_nodes = 40'000;
constexpr Index least_vertices_at_a_time = 250;

/// Evenly spaced times are the knots, up to this many. Other times get about one knot for every
/// so many vertices.
constexpr Index most_even_times = 1000;
constexpr double vertices_per_knot = 100;

/// How far the nodes reach beyond the data, as a multiple of its radius.
constexpr double margin = 1;

std::vector<Point> without_repeats(std::vector<Point> points) {
  std::ranges::sort(points);
  points.erase(std::unique(points.begin(), points.end()), points.end());
  return points;
}

/// Every `step`-th knot or so, with both ends.
Grid coarsened(const Grid& grid, double step) {
  std::vector<std::vector<double>> axes(grid.dimensions());
  for (int d = 0; d < grid.dimensions(); ++d) {
    const Index last = std::ssize(grid.axis(d)) - 1;
    const auto cells = static_cast<Index>(std::ceil(last / step));
    for (Index k = 0; k <= cells; ++k) axes[d].push_back(grid.axis(d)[k * last / cells]);
  }
  return Grid(std::move(axes));
}

Discretisation on_lattice(const Grid& grid, const Bounds& box, Index places,
                          const MatrixView& beyond) {
  double reach = margin * box.diagonal() / 2;
  for (const Point& point : in_space(Domain::plane, beyond)) {
    for (int d = 0; d < 2; ++d)
      reach = std::max({reach, 2 * (box.low[d] - point[d]), 2 * (point[d] - box.high[d])});
  }
  const double step = std::sqrt(
      std::clamp<double>(static_cast<double>(grid.size()) / least_coarse_nodes, 1, coarsening));
  return {Nodes(grid.extended(reach)),
          Nodes(coarsened(grid, step).extended(reach)),
          std::nullopt,
          box.diagonal(),
          box.diagonal(),
          places};
}

/// Knots over the times of the data and of the predictions.
Grid time_knots(const Measurements& data, const VectorView& beyond, Index budget) {
  if (std::ranges::min(data.times) == std::ranges::max(data.times)) {
    throw InvalidInput("every value has the same time, so there is no change to fit");
  }
  std::vector<double> times = data.times;
  times.append_range(column_of(beyond, 0));
  if (std::optional<Grid> even = Grid::through(times, most_even_times)) return *even;
  const auto [first, last] = std::ranges::minmax(times);
  const Index steps = std::lround(std::sqrt(budget / vertices_per_knot));
  std::vector<double> knots;
  for (Index k = 0; k <= steps; ++k)
    knots.push_back(std::lerp(first, last, static_cast<double>(k) / steps));
  return Grid({knots});
}

}  // namespace

Nodes::Nodes(std::variant<Grid, Mesh> geometry)
    : geometry_(std::move(geometry)),
      areas_(std::visit([](const auto& nodes) { return lumped_mass(nodes); }, geometry_)) {}

SparseView Nodes::projection(const MatrixView& points, const Options& options) const {
  return std::visit([&](const auto& nodes) { return nodes.projection(points, options); },
                    geometry_);
}

std::vector<Coarseness> Nodes::coarseness(const SparseView& projection) const {
  std::vector<Coarseness> result(projection.rows, {0, 1});
  for (Index node = 0; node < size(); ++node) {
    for (Index e = projection.starts[node]; e < projection.starts[node + 1]; ++e) {
      Coarseness& point = result[projection.indices[e]];
      point.area += projection.values[e] * areas_[node];
      point.between -= projection.values[e] * projection.values[e];
    }
  }
  return result;
}

double Nodes::resolution(const SparseView& projection) const {
  std::vector<Coarseness> points = coarseness(projection);
  const auto middle = points.begin() + std::ssize(points) / 2;
  std::ranges::nth_element(points, middle, {}, &Coarseness::area);
  return std::sqrt(middle->area);
}

Projections Discretisation::project(const MatrixView& points, const VectorView& when,
                                    const Options& options) const {
  const SparseView in_space = fine.projection(points, options);
  if (!times) return {in_space, in_space, second.projection(points, options)};
  return {in_space, space_time_projection(times->projection(when, options), in_space, options),
          in_space};
}

Discretisation discretise(const Measurements& data, const Places& beyond, Index nodes,
                          const std::optional<Mesh>& given) {
  const MatrixView points = data.points;
  const std::vector<Point> places = without_repeats(in_space(data.domain, points));
  const Bounds bounds(places);
  if (bounds.diagonal() == 0) throw InvalidInput("every value is at the same place");
  const Index distinct = std::ssize(places);
  if (nodes == 0 && !given && data.domain == Domain::plane && data.times.empty() &&
      distinct >= fewest_for_lattice) {
    if (const std::optional<Grid> grid =
            Grid::through(points, static_cast<Index>(distinct / least_occupancy))) {
      return on_lattice(*grid, bounds, distinct, beyond.points);
    }
  }
  const auto mesh_of = [&](Index vertices) {
    return Nodes(given ? *given
                       : Mesh::around(data.domain, points, {vertices, margin}, beyond.points));
  };
  const double extent = 2 * occupied_radius(places);
  const Index wanted = std::min(least_vertices + vertices_per_place * distinct, most_vertices);
  if (data.times.empty()) {
    if (nodes == 0) nodes = wanted;
    return {mesh_of(nodes), mesh_of(std::max(nodes / coarsening, least_coarse_nodes)),
            std::nullopt,   bounds.diagonal(),
            extent,         distinct};
  }
  const Index budget =
      std::min(least_space_time_nodes + vertices_per_place * data.size(), most_space_time_nodes);
  Grid times = time_knots(data, beyond.times, budget);
  const Nodes mesh = mesh_of(
      nodes > 0 ? nodes : std::clamp(budget / times.size(), least_vertices_at_a_time, wanted));
  return {mesh, mesh, std::move(times), bounds.diagonal(), extent, distinct};
}

}  // namespace gmrf::kriging
