// Parts, sums and products of sparse matrices. No result depends on the thread count.
#pragma once

#include <numeric>
#include <span>

#include "sparse/columns.hpp"
#include "sparse/matrix.hpp"

namespace gmrf {

/// visit(row, value) for the entries of column j, in order.
template <class Visit>
void for_column(const SparseMatrix& matrix, Index j, const Visit& visit) {
  const Pattern& pattern = *matrix.pattern;
  for (Index e = pattern.starts[j]; e < pattern.starts[j + 1]; ++e) {
    visit(pattern.indices[e], matrix.values[e]);
  }
}

/// Column j times a dense vector.
[[nodiscard]] inline double dot(const SparseMatrix& matrix, Index j, const double* vector) {
  double sum = 0;
  for_column(matrix, j, [&](Node i, double value) { sum += value * vector[i]; });
  return sum;
}

/// Entry (j, j) of a matrix on a symmetric pattern, for passes over all of them.
[[nodiscard]] inline double diagonal_entry(const SparseMatrix& matrix, Node j) {
  Index e = matrix.pattern->starts[j];
  while (matrix.pattern->indices[e] < j) ++e;
  return matrix.values[e];
}

/// The matrix whose column j is what list(j, emit) passes to emit(row, value), in order of rows.
/// `list` is run twice for each column.
template <class List>
[[nodiscard]] SparseMatrix build_columns(Index rows, Index columns, Tasks& tasks,
                                         const List& list) {
  Pattern pattern{
      static_cast<Node>(rows), static_cast<Node>(columns), Buffer<Index>(columns + 1), {}};
  pattern.starts[0] = 0;
  tasks.for_ranges(columns, columns_per_task, [&](Index begin, Index end) {
    for (auto j = static_cast<Node>(begin); j < end; ++j) {
      Index count = 0;
      list(j, [&](Node /*row*/, double /*value*/) { ++count; });
      pattern.starts[j + 1] = count;
    }
  });
  std::partial_sum(pattern.starts.begin(), pattern.starts.end(), pattern.starts.begin());
  pattern.indices.resize(pattern.entries());
  Buffer<double> values(pattern.entries());
  tasks.for_ranges(columns, columns_per_task, [&](Index begin, Index end) {
    Index e = pattern.starts[begin];
    for (auto j = static_cast<Node>(begin); j < end; ++j) {
      list(j, [&](Node row, double value) {
        pattern.indices[e] = row;
        values[e++] = value;
      });
    }
  });
  return {std::make_shared<const Pattern>(std::move(pattern)), std::move(values)};
}

/// A view that owns `matrix`.
[[nodiscard]] inline SparseView owning_view(SparseMatrix matrix) {
  return view_of(std::make_shared<const SparseMatrix>(std::move(matrix)));
}

[[nodiscard]] SparseMatrix no_columns(Index rows);

/// Column k is the unit vector of nodes[k].
[[nodiscard]] SparseMatrix unit_columns(Index rows, std::span<const Node> nodes);

/// A copy, made in parallel.
[[nodiscard]] SparseMatrix duplicate(const SparseMatrix& matrix, Tasks& tasks);

/// 0, 1, … count − 1.
[[nodiscard]] Buffer<Node> first_nodes(Index count);

/// For each of `size` nodes its place in `nodes`, or −1.
[[nodiscard]] Buffer<Node> positions_in(std::span<const Node> nodes, Index size);

/// The nodes whose position is −1, ascending.
[[nodiscard]] Buffer<Node> left_out(std::span<const Node> positions);

[[nodiscard]] SparseMatrix select_columns(const SparseMatrix& matrix, std::span<const Node> columns,
                                          Tasks& tasks);

/// Row i becomes row positions[i] of `rows`, or is dropped if that is −1. No two may coincide.
[[nodiscard]] SparseMatrix move_rows(const SparseMatrix& matrix, std::span<const Node> positions,
                                     Index rows, Tasks& tasks);

/// Λ_aa for ascending nodes a, whose `positions` are given too.
[[nodiscard]] SparseMatrix principal_submatrix(const SparseMatrix& matrix,
                                               std::span<const Node> nodes,
                                               std::span<const Node> positions, Tasks& tasks);

[[nodiscard]] SparseMatrix side_by_side(const SparseMatrix& left, const SparseMatrix& right,
                                        Tasks& tasks);

/// A + B. It shares A's pattern if that contains B's.
[[nodiscard]] SparseMatrix add(const SparseMatrix& first, const SparseMatrix& second, Tasks& tasks);

/// AB. With a positive `cancellation`, an entry no larger than that times the sum of the sizes of
/// its terms is left out.
[[nodiscard]] SparseMatrix multiply(const SparseMatrix& left, const SparseMatrix& right,
                                    Tasks& tasks, double cancellation = 0);

/// A lower bound on the entries of AAᵀ, which is close when long columns make that dense.
[[nodiscard]] double least_outer_product_entries(const SparseMatrix& matrix);

/// Y ← Y + scale · AᵀX.
void add_transposed_product(const SparseMatrix& matrix, const Columns& factors, double scale,
                            const MatrixSpan& result, Tasks& tasks);

/// Scales each column so that its largest entry has size 1.
void normalise_columns(SparseMatrix& matrix);

}  // namespace gmrf
