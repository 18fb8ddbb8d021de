#include "sparse/matrix.hpp"

#include <numeric>

namespace gmrf {
namespace {

/// Sorts entries into columns, keeping their order within each. list_entries(emit) calls
/// emit(row, column, value) for all of them, and is run twice.
template <class ListEntries>
SparseMatrix bucket_by_column(Node rows, Node columns, const ListEntries& list_entries) {
  Pattern pattern{rows, columns, Buffer<Index>(Index{columns} + 2, 0), {}};
  Buffer<Index>& starts = pattern.starts;
  list_entries([&](Node /*row*/, Node column, double /*value*/) { ++starts[column + 2]; });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  pattern.indices.resize(starts.back());
  Buffer<double> values(starts.back());
  list_entries([&](Node row, Node column, double value) {
    const Index entry = starts[column + 1]++;
    pattern.indices[entry] = row;
    values[entry] = value;
  });
  starts.pop_back();
  return {std::make_shared<const Pattern>(std::move(pattern)), std::move(values)};
}

/// Adds up the repeats within sorted columns.
SparseMatrix without_repeats(SparseMatrix matrix) {
  const Pattern& repeated = *matrix.pattern;
  Pattern pattern{repeated.rows, repeated.columns, Buffer<Index>(repeated.starts.size(), 0),
                  Buffer<Node>(repeated.entries())};
  Index count = 0;
  for (Node j = 0; j < pattern.columns; ++j) {
    for (Index e = repeated.starts[j]; e < repeated.starts[j + 1]; ++e) {
      if (count > pattern.starts[j] && pattern.indices[count - 1] == repeated.indices[e]) {
        matrix.values[count - 1] += matrix.values[e];
      } else {
        pattern.indices[count] = repeated.indices[e];
        matrix.values[count++] = matrix.values[e];
      }
    }
    pattern.starts[j + 1] = count;
  }
  pattern.indices.resize(count);
  matrix.values.resize(count);
  return {std::make_shared<const Pattern>(std::move(pattern)), std::move(matrix.values)};
}

}  // namespace

SparseView borrowed_view(const SparseMatrix& matrix) {
  SparseView view;
  view.rows = matrix.rows();
  view.columns = matrix.columns();
  view.starts = matrix.pattern->starts;
  view.indices = matrix.pattern->indices;
  view.values = matrix.values.data();
  return view;
}

SparseView view_of(std::shared_ptr<const SparseMatrix> matrix) {
  SparseView view = borrowed_view(*matrix);
  view.owner = std::move(matrix);
  return view;
}

SparseMatrix from_triplets(Node rows, Node columns, std::span<const Triplet> entries) {
  const SparseMatrix by_row = bucket_by_column(columns, rows, [&](const auto& emit) {
    for (const Triplet& entry : entries) emit(entry.column, entry.row, entry.value);
  });
  return without_repeats(transpose(by_row));
}

SparseMatrix transpose(const SparseMatrix& matrix) {
  return bucket_by_column(matrix.columns(), matrix.rows(), [&](const auto& emit) {
    for_each_entry(matrix, [&](Node i, Node j, double value) { emit(j, i, value); });
  });
}

// Column j receives its rows in increasing order: those before j from earlier columns or from its
// own upper part, then the diagonal, then the rest.
SparseMatrix mirror(const SparseMatrix& matrix, Triangle triangle) {
  const Pattern& pattern = *matrix.pattern;
  return bucket_by_column(pattern.rows, pattern.columns, [&](const auto& emit) {
    for (Node j = 0; j < pattern.columns; ++j) {
      if (triangle == Triangle::lower) emit(j, j, matrix.at(j, j));
      for (Index e = pattern.starts[j]; e < pattern.starts[j + 1]; ++e) {
        const Node i = pattern.indices[e];
        if (i == j || !is_in_triangle(i, j, triangle)) continue;
        emit(i, j, matrix.values[e]);
        emit(j, i, matrix.values[e]);
      }
      if (triangle == Triangle::upper) emit(j, j, matrix.at(j, j));
    }
  });
}

}  // namespace gmrf
