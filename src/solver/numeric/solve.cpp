// Solves with the factor.
#include <algorithm>

#include "solver/numeric/substitution.hpp"

namespace gmrf {
namespace {

/// Copies the rows of `nodes` into the front's sides, and prefetches as many rows of `later`.
void load_rows(const MatrixSpan& columns, std::span<const Node> nodes, const Node* later,
               const dense::Sides& sides) {
  const Index step = sides.count == 1 ? 1 : dense::tile;
  for (Index side = 0; side < sides.count; ++side) {
    const double* column = columns.column(side);
    double* packed = sides.pivots.at(side, 0);
    for (Index j = 0; j < std::ssize(nodes); ++j) {
      __builtin_prefetch(column + later[j], 0, 2);
      packed[step * j] = column[nodes[j]];
    }
  }
}

void store_rows(const dense::Sides& sides, std::span<const Node> nodes, const MatrixSpan& columns) {
  const Index step = sides.count == 1 ? 1 : dense::tile;
  for (Index side = 0; side < sides.count; ++side) {
    double* column = columns.column(side);
    const double* packed = sides.pivots.at(side, 0);
    for (Index j = 0; j < std::ssize(nodes); ++j) column[nodes[j]] = packed[step * j];
  }
}

/// Zeroes the last panel of the sides, whose padding takes part in the arithmetic.
void clear_padding(const dense::Sides& sides, Index pivots) {
  if (sides.count == 1) {
    std::fill_n(sides.pivots.data + dense::padded(pivots) - dense::tile, dense::tile, 0.0);
  } else if (sides.count % dense::tile != 0) {
    std::fill_n(sides.pivots.at(sides.count & -dense::tile, 0), dense::tile * pivots, 0.0);
  }
}

template <Substitution direction>
void substitute(const Factor& factor, const MatrixSpan& columns, Tasks& tasks) {
  const Substitute<direction> work{*factor.structure(), columns};
  Sweep sweep(factor, Sweep::Kind::solve, tasks, columns.columns);
  if constexpr (direction == Substitution::forward) {
    sweep.up(work);
  } else {
    sweep.down(work);
  }
}

/// Runs `passes` sweeps on each batch of columns, as one phase.
template <class Body>
void for_each_batch(const Factor& factor, const MatrixSpan& columns, int passes, Tasks& tasks,
                    const Body& body) {
  const Index batches = (columns.columns + sides_per_sweep - 1) / sides_per_sweep;
  tasks.begin(Phase::solve, factor.structure()->seconds * passes * batches);
  for (Index first = 0, batch = 0; first < columns.columns; ++batch) {
    const Index left = columns.columns - first;
    const Index count = std::min(left, dense::padded((left - 1) / (batches - batch) + 1));
    body(MatrixSpan(columns.column(first), columns.rows, count, columns.stride));
    first += count;
  }
}

}  // namespace

template <Substitution direction>
void Substitute<direction>::operator()(const Visit& visit) const {
  const Index pivots = visit.front.pivots;
  const auto nodes = std::span(structure.order).subspan(visit.supernode.first, pivots);
  const dense::Sides sides{columns.columns, dense::Panels::rectangle(visit.scratch, pivots),
                           visit.front.update.data};
  clear_padding(sides, pivots);
  const Index later = visit.supernode.first + (direction == Substitution::forward ? 32 : -32);
  load_rows(columns, nodes,
            &structure.order[std::clamp<Index>(later, 0, structure.size() - pivots)], sides);
  if constexpr (direction == Substitution::forward) {
    dense::solve_forward(visit.front, sides, visit.children, visit.team);
  } else {
    dense::solve_backward(visit.front, sides, visit.children, visit.team);
  }
  store_rows(sides, nodes, columns);
}

template struct Substitute<Substitution::forward>;
template struct Substitute<Substitution::backward>;

void Factor::solve_forward(const MatrixSpan& columns, Tasks& tasks) const {
  for_each_batch(*this, columns, 1, tasks, [&](const MatrixSpan& batch) {
    substitute<Substitution::forward>(*this, batch, tasks);
  });
}

void Factor::solve(const MatrixSpan& columns, Tasks& tasks) const {
  for_each_batch(*this, columns, 2, tasks, [&](const MatrixSpan& batch) {
    substitute<Substitution::forward>(*this, batch, tasks);
    substitute<Substitution::backward>(*this, batch, tasks);
  });
}

void Factor::correlate(const MatrixSpan& columns, Tasks& tasks) const {
  for_each_batch(*this, columns, 1, tasks, [&](const MatrixSpan& batch) {
    substitute<Substitution::backward>(*this, batch, tasks);
  });
}

}  // namespace gmrf
