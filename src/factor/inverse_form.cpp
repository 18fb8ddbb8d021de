// BᵀΛ⁻¹B = WᵀW with W = L⁻¹PB, whose only nonzero rows are on the paths from B's rows to the root.
#include <algorithm>

#include "factor/sweep.hpp"

namespace gmrf {
namespace {

/// The same by whole solves, for a W that would take more memory than the factor does.
Buffer<double> by_whole_solves(const Factor& factor, const SparseMatrix& b, Tasks& tasks) {
  const Index count = b.columns();
  const Index size = b.rows();
  Buffer<double> result(count * count, 0.0);
  Buffer<double> storage(size * std::min(count, sides_per_sweep));
  for (Index first = 0; first < count; first += sides_per_sweep) {
    const MatrixSpan batch(storage.data(), size, std::min(sides_per_sweep, count - first), size);
    std::ranges::fill(storage, 0.0);
    for_each_entry(b, [&](Node i, Node j, double value) {
      if (j >= first && j < first + batch.columns) batch(i, j - first) = value;
    });
    factor.solve(batch, tasks);
    for_each_entry(b, [&](Node i, Node j, double value) {
      for (Index k = first; k < std::min<Index>(first + batch.columns, j + 1); ++k) {
        result[k + count * j] = result[j + count * k] += value * batch(i, k - first);
      }
    });
  }
  return result;
}

}  // namespace

Buffer<double> Factor::inverse_form(const SparseMatrix& columns, Tasks& tasks) const {
  const Structure& structure = *structure_;
  const Index count = columns.columns();
  Paths paths(structure);
  for (const Node node : columns.pattern->indices) {
    paths.add(structure.supernode_at[structure.position[node]]);
  }
  Buffer<Node> first_rows(structure.supernodes.size());  // Of W, for the supernodes on the paths.
  Node rows = 0;
  for (Index s = 0; s < std::ssize(first_rows); ++s) {
    if (paths.has_supernode(s))
      first_rows[s] = std::exchange(rows, rows + structure.supernodes[s].pivots);
  }
  const Index size = dense::rectangle_size(count, rows);
  if (size > structure.factor_size + sides_per_sweep * structure.size()) {
    return by_whole_solves(*this, columns, tasks);
  }

  Buffer<double> storage(size, 0.0);
  const dense::Panels transposed = dense::Panels::rectangle(storage.data(), rows);
  for_each_entry(columns, [&](Node node, Node j, double value) {
    const Node at = structure.position[node];
    const Node s = structure.supernode_at[at];
    *transposed.at(j, first_rows[s] + at - structure.supernodes[s].first) = value;
  });
  tasks.begin(Phase::variances, 0);
  for (Index first = 0; first < count; first += sides_per_sweep) {
    const Index sides = dense::padded(std::min(sides_per_sweep, count - first));
    Sweep(*this, Sweep::Kind::solve, tasks, sides, &paths).up([&](const Visit& visit) {
      dense::solve_forward(
          visit.front,
          {sides, transposed.from(first, first_rows[visit.index]), visit.front.update.data},
          visit.children, visit.team);
    });
  }

  Buffer<double> triangle(dense::Front::update_size(count), 0.0);
  const dense::Panels gram = dense::Panels::triangle(triangle.data());
  dense::negative_gram(gram, transposed, count, rows, &tasks);
  Buffer<double> result(count * count);
  for (Index j = 0; j < count; ++j) {
    for (Index i = j; i < count; ++i)
      result[i + count * j] = result[j + count * i] = 0 - *gram.at(i, j);
  }
  return result;
}

}  // namespace gmrf
