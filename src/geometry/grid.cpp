#include "gmrf/geometry/grid.hpp"

#include <limits>

#include "geometry/interpolation.hpp"
#include "geometry/space.hpp"
#include "gmrf/support/errors.hpp"
#include "sparse/algebra.hpp"

namespace gmrf {
namespace {

/// A point this close to a knot, as a share of the cell, is on it: the rest is rounding.
constexpr double knot_tolerance = 1e-6;

/// Coordinates this close, as a share of the axis, are one knot.
constexpr double same_coordinate = 1e-10;

/// A grid's gaps are whole steps to within this share of one, which allows for coordinates printed
/// with few digits and for the latitudes of a Gaussian grid.
constexpr double step_tolerance = 0.2;

/// Each cell of a margin is this much wider than the last. A dozen reach 250 steps.
constexpr double margin_growth = 1.45;

/// The coordinates as knots, with their gaps filled; none if they are uneven or need too many.
std::vector<double> knots_through(std::vector<double> values, Index most_knots) {
  std::ranges::sort(values);
  const double rounding = same_coordinate * (values.back() - values.front());
  const auto is_same = [&](double a, double b) { return b - a <= rounding; };
  values.erase(std::unique(values.begin(), values.end(), is_same), values.end());
  if (values.size() < 2) return {};
  std::vector<double> gaps(values.size() - 1);
  for (std::size_t k = 0; k < gaps.size(); ++k) gaps[k] = values[k + 1] - values[k];
  std::ranges::sort(gaps);
  const double step = gaps[(gaps.size() - 1) / 2];
  if (gaps[0] < (1 - step_tolerance) * step) return {};
  if ((values.back() - values.front()) / step > most_knots) return {};
  std::vector<double> knots{values[0]};
  for (std::size_t k = 1; k < values.size(); ++k) {
    const double gap = values[k] - values[k - 1];
    const Index pieces = std::lround(gap / step);
    if (std::abs(gap / pieces / step - 1) > step_tolerance) return {};
    for (Index piece = pieces - 1; piece >= 0; --piece)
      knots.push_back(values[k] - gap * piece / pieces);
  }
  return knots;
}

/// Continues `knots`, which may descend, by `margin` past the last.
void add_margin(std::vector<double>& knots, double margin) {
  const double edge = knots.back();
  double step = edge - knots[knots.size() - 2];
  while (std::abs(knots.back() - edge) < margin) {
    knots.push_back(knots.back() + step);
    step *= margin_growth;
  }
}

void check_node_count(double nodes) {
  if (nodes > std::numeric_limits<Node>::max()) throw InvalidInput("the grid has too many nodes");
}

/// The knot at or before a coordinate, and the weight of the next.
struct Bracket {
  Index knot = 0;
  double share = 0;
};

Bracket bracket(const std::vector<double>& knots, double coordinate, Index point) {
  const Index k =
      std::upper_bound(knots.begin() + 1, knots.end() - 1, coordinate) - knots.begin() - 1;
  const double share = (coordinate - knots[k]) / (knots[k + 1] - knots[k]);
  if (std::abs(share) <= knot_tolerance) return {k, 0};
  if (std::abs(share - 1) <= knot_tolerance) return {k + 1, 0};
  if (share < 0 || share > 1) throw InvalidInput("point {} lies outside the grid", {point});
  return {k, share};
}

}  // namespace

Grid::Grid(std::vector<std::vector<double>> axes) : axes_(std::move(axes)) {
  if (axes_.empty() || axes_.size() > 3) throw InvalidInput("a grid has one, two or three axes");
  double nodes = 1;
  for (Index d = 0; d < dimensions(); ++d) {
    const std::vector<double>& knots = axes_[d];
    if (knots.size() < 2) throw InvalidInput("axis {} of the grid has fewer than two knots", {d});
    for (Index k = 1; k < std::ssize(knots); ++k) {
      if (knots[k] > knots[k - 1] && std::isfinite(knots[k] - knots[k - 1])) continue;
      throw InvalidInput("knot {} of axis {} is not a finite step above the one before", {k, d});
    }
    nodes *= knots.size();
  }
  check_node_count(nodes);
}

Grid Grid::regular(const std::vector<Index>& counts, double spacing) {
  double nodes = 1;
  for (const Index count : counts) nodes *= static_cast<double>(std::max<Index>(count, 1));
  check_node_count(nodes);
  std::vector<std::vector<double>> axes(counts.size());
  for (std::size_t d = 0; d < counts.size(); ++d) {
    for (Index k = 0; k < counts[d]; ++k) axes[d].push_back(k * spacing);
  }
  return Grid(std::move(axes));
}

std::optional<Grid> Grid::through(const MatrixView& points, Index most_nodes) {
  check_points(points, points.columns);
  if (points.rows == 0) return std::nullopt;
  std::vector<std::vector<double>> axes;
  for (Index d = 0; d < points.columns; ++d) {
    axes.push_back(knots_through({points.column(d), points.column(d) + points.rows}, most_nodes));
    if (axes.back().empty() || std::ssize(axes.back()) > most_nodes) return std::nullopt;
    most_nodes /= std::ssize(axes.back());
  }
  return Grid(std::move(axes));
}

Grid Grid::extended(double margin) const {
  if (!std::isfinite(margin) || margin < 0)
    throw InvalidInput("a margin is finite and not negative");
  std::vector<std::vector<double>> axes = axes_;
  for (std::vector<double>& knots : axes) {
    for (int side = 0; side < 2; ++side) {
      add_margin(knots, margin);
      std::ranges::reverse(knots);
    }
  }
  return Grid(std::move(axes));
}

Index Grid::stride(int d) const {
  Index nodes = 1;
  for (int before = 0; before < d; ++before) nodes *= std::ssize(axes_[before]);
  return nodes;
}

SparseView Grid::projection(const MatrixView& points, const Options& options) const {
  return projection_of(*this, points, options);
}

SparseMatrix interpolation(const Grid& grid, const MatrixView& points, Tasks& tasks) {
  const int dimensions = grid.dimensions();
  check_points(points, dimensions);
  std::array<Index, 3> strides{};
  for (int d = 0; d < dimensions; ++d) strides[d] = grid.stride(d);
  return build_columns(grid.size(), points.rows, tasks, [&](Node point, const auto& emit) {
    std::array<Bracket, 3> cell;
    for (int d = 0; d < dimensions; ++d) cell[d] = bracket(grid.axis(d), points(point, d), point);
    for (int corner = 0; corner < 1 << dimensions; ++corner) {
      Index node = 0;
      double weight = 1;
      for (int d = 0; d < dimensions; ++d) {
        const int is_next = corner >> d & 1;
        node += (cell[d].knot + is_next) * strides[d];
        weight *= is_next == 1 ? cell[d].share : 1 - cell[d].share;
      }
      if (weight > 0) emit(static_cast<Node>(node), weight);
    }
  });
}

}  // namespace gmrf
