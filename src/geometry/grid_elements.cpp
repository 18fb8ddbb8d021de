// On a grid each matrix is a Kronecker product of tridiagonal matrices, one for each axis.
#include <array>

#include "geometry/elements.hpp"
#include "sparse/algebra.hpp"

namespace gmrf {
namespace {

/// A knot's row in the matrices of one axis: its entries with the knots before, at and after it.
struct Knot {
  std::array<double, 3> mass{0, 1, 0};  ///< ∫ψᵢψⱼ, lumped.
  std::array<double, 3> stiffness{};    ///< ∫ψᵢ′ψⱼ′
  std::array<double, 3> slope{};        ///< ∫ψᵢψⱼ′
  std::array<double, 3> slope_transposed{};
  std::array<double, 3> differences{};  ///< The stiffness if every cell had width 1.
  std::array<bool, 3> exists{false, true, false};
};

/// An axis that the grid lacks has one knot, of mass 1.
using Axes = std::array<std::vector<Knot>, 3>;

Axes axes_of(const Grid& grid) {
  Axes axes{{{Knot{}}, {Knot{}}, {Knot{}}}};
  for (int d = 0; d < grid.dimensions(); ++d) {
    const std::vector<double>& places = grid.axis(d);
    axes[d].assign(places.size(), {.mass = {}});
    for (std::size_t k = 0; k + 1 < places.size(); ++k) {
      const double width = places[k + 1] - places[k];
      for (const int direction : {1, -1}) {  // Towards the cell's other end.
        Knot& knot = axes[d][direction == 1 ? k : k + 1];
        knot.exists[1 + direction] = true;
        knot.mass[1] += width / 2;
        knot.differences[1] += 1;
        knot.differences[1 + direction] = -1;
        knot.stiffness[1] += 1 / width;
        knot.stiffness[1 + direction] = -1 / width;
        knot.slope_transposed[1] = knot.slope[1] -= direction / 2.0;
        knot.slope[1 + direction] = direction / 2.0;
        knot.slope_transposed[1 + direction] = -direction / 2.0;
      }
    }
  }
  return axes;
}

/// A neighbour: 0, 1 or 2 on each axis for before, at and after.
struct Step {
  int x, y, z;
  Node offset;
};

/// In ascending order. Only a mixed derivative needs the diagonal neighbours.
std::vector<Step> stencil(const Axes& axes, bool has_diagonals) {
  std::vector<Step> steps;
  for (int code = 0; code < 27; ++code) {
    const std::array<int, 3> step{code % 3, code / 3 % 3, code / 9};
    if (!has_diagonals && std::ranges::count(step, 1) < 2) continue;
    if ((axes[1].size() == 1 && step[1] != 1) || (axes[2].size() == 1 && step[2] != 1)) continue;
    const Index offset =
        step[0] - 1 + std::ssize(axes[0]) * (step[1] - 1 + std::ssize(axes[1]) * (step[2] - 1));
    steps.push_back({step[0], step[1], step[2], static_cast<Node>(offset)});
  }
  return steps;
}

/// body(node, x, y, z) for each node and its three knots, in parallel.
template <class Body>
void for_each_node(const Axes& axes, Tasks& tasks, const Body& body) {
  const Index width = std::ssize(axes[0]);
  const Index height = std::ssize(axes[1]);
  tasks.for_ranges(height * std::ssize(axes[2]), 1 + rows_per_task / width,
                   [&](Index begin, Index end) {
                     for (Index line = begin; line < end; ++line) {
                       const Knot& y = axes[1][line % height];
                       const Knot& z = axes[2][line / height];
                       for (Index i = 0; i < width; ++i)
                         body(static_cast<Node>(line * width + i), axes[0][i], y, z);
                     }
                   });
}

bool exists(const Step& step, const Knot& x, const Knot& y, const Knot& z) {
  return x.exists[step.x] && y.exists[step.y] && z.exists[step.z];
}

}  // namespace

Buffer<double> lumped_mass(const Grid& grid) {
  const Axes axes = axes_of(grid);
  Buffer<double> mass;
  mass.reserve(grid.size());
  for (const Knot& z : axes[2]) {
    for (const Knot& y : axes[1]) {
      for (const Knot& x : axes[0]) mass.push_back(x.mass[1] * y.mass[1] * z.mass[1]);
    }
  }
  return mass;
}

Elements elements_of(const Grid& grid, bool is_anisotropic, Tasks& tasks) {
  const Axes axes = axes_of(grid);
  const bool is_mixed = is_anisotropic && grid.dimensions() == 2;
  const std::vector<Step> steps = stencil(axes, is_mixed);
  const auto size = static_cast<Node>(grid.size());
  const auto pattern = std::make_shared<Pattern>(Pattern{size, size, Buffer<Index>(size + 1), {}});
  pattern->starts[0] = 0;
  for_each_node(axes, tasks, [&](Node node, const Knot& x, const Knot& y, const Knot& z) {
    pattern->starts[node + 1] =
        std::ranges::count_if(steps, [&](const Step& step) { return exists(step, x, y, z); });
  });
  std::partial_sum(pattern->starts.begin(), pattern->starts.end(), pattern->starts.begin());
  pattern->indices.resize(pattern->entries());

  Elements elements{grid.dimensions(), lumped_mass(grid), pattern,
                    std::vector<Buffer<double>>(is_mixed         ? 4
                                                : is_anisotropic ? 3
                                                                 : 1)};
  auto& parts = elements.stiffness;
  for (Buffer<double>& part : parts) part.resize(pattern->entries());
  for_each_node(axes, tasks, [&](Node node, const Knot& x, const Knot& y, const Knot& z) {
    Index entry = pattern->starts[node];
    for (const Step& step : steps) {
      if (!exists(step, x, y, z)) continue;
      const double xx = x.stiffness[step.x] * y.mass[step.y] * z.mass[step.z];
      const double yy = x.mass[step.x] * y.stiffness[step.y] * z.mass[step.z];
      const double zz = x.mass[step.x] * y.mass[step.y] * z.stiffness[step.z];
      if (is_anisotropic) {
        parts[0][entry] = xx;
        parts[1][entry] = yy;
        parts[2][entry] = is_mixed ? x.slope[step.x] * y.slope_transposed[step.y] +
                                         x.slope_transposed[step.x] * y.slope[step.y]
                                   : zz;
        if (is_mixed) parts[3][entry] = x.differences[step.x] * y.differences[step.y];
      } else {
        parts[0][entry] = xx + yy + zz;
      }
      pattern->indices[entry++] = node + step.offset;
    }
  });
  return elements;
}

}  // namespace gmrf
