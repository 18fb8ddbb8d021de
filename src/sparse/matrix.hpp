// The library's own sparse matrices.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>

#include "gmrf/sparse/views.hpp"
#include "support/memory.hpp"

namespace gmrf {

/// A node, row or column in bulk storage. Counts of entries are Index, which has 64 bits.
using Node = std::int32_t;

/// Where the entries of a matrix are: compressed columns, each sorted and without repeats.
///
/// A symmetric pattern holds both triangles and the whole diagonal, so it is also a graph whose
/// every node is its own neighbour.
struct Pattern {
  Node rows = 0;
  Node columns = 0;
  Buffer<Index> starts = Buffer<Index>(1, 0);
  Buffer<Node> indices;

  [[nodiscard]] Index entries() const { return starts.back(); }

  [[nodiscard]] std::span<const Node> column(Index j) const {
    return {indices.data() + starts[j], indices.data() + starts[j + 1]};
  }

  /// The number of entry (i, j), or −1 if there is none.
  [[nodiscard]] Index find(Node i, Index j) const {
    const std::span<const Node> candidates = column(j);
    const auto found = std::lower_bound(candidates.begin(), candidates.end(), i);
    return found != candidates.end() && *found == i ? starts[j] + (found - candidates.begin()) : -1;
  }

  bool operator==(const Pattern&) const = default;
};

/// Values on a pattern, which matrices and their analysis share.
struct SparseMatrix {
  std::shared_ptr<const Pattern> pattern;
  Buffer<double> values;

  [[nodiscard]] Node rows() const { return pattern->rows; }
  [[nodiscard]] Node columns() const { return pattern->columns; }

  /// Entry (i, j), or 0 if there is none.
  [[nodiscard]] double at(Node i, Index j) const {
    const Index entry = pattern->find(i, j);
    return entry < 0 ? 0 : values[entry];
  }
};

/// Calls emit(row, column, value) for each entry, column by column.
template <class Emit>
void for_each_entry(const SparseMatrix& matrix, const Emit& emit) {
  const Pattern& pattern = *matrix.pattern;
  for (Node j = 0; j < pattern.columns; ++j) {
    for (Index e = pattern.starts[j]; e < pattern.starts[j + 1]; ++e) {
      emit(pattern.indices[e], j, matrix.values[e]);
    }
  }
}

[[nodiscard]] SparseView borrowed_view(const SparseMatrix& matrix);

/// A view that keeps `matrix` alive.
[[nodiscard]] SparseView view_of(std::shared_ptr<const SparseMatrix> matrix);

struct Triplet {
  Node row;
  Node column;
  double value;
};

/// The matrix of these entries, which must be in range. Repeated ones add up, in the order given.
[[nodiscard]] SparseMatrix from_triplets(Node rows, Node columns, std::span<const Triplet> entries);

[[nodiscard]] SparseMatrix transpose(const SparseMatrix& matrix);

[[nodiscard]] inline bool is_in_triangle(Index i, Index j, Triangle triangle) {
  return triangle == Triangle::whole || (triangle == Triangle::lower ? i >= j : i <= j);
}

/// The symmetric matrix that has the lower or the upper triangle of the square `matrix`.
[[nodiscard]] SparseMatrix mirror(const SparseMatrix& matrix, Triangle triangle);

}  // namespace gmrf
