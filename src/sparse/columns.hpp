// Dense columns with a row for each node.
#pragma once

#include <memory>
#include <span>

#include "sparse/matrix.hpp"
#include "support/tasks.hpp"

namespace gmrf {

/// The rows of one task in a pass that does a few operations for each.
constexpr Index rows_per_task = 1 << 14;
/// The same for the columns of a sparse matrix, which have a few entries each.
constexpr Index columns_per_task = 4096;

/// body(j, begin, end) for ranges of rows that cover a matrix, in parallel if it is large.
template <class Body>
void for_each_stretch(Index rows, Index columns, Tasks& tasks, const Body& body) {
  const Index stretches = (rows + rows_per_task - 1) / rows_per_task;
  const Index per_task = std::max<Index>(1, rows_per_task / std::max<Index>(rows, 1));
  tasks.for_ranges(stretches * columns, per_task, [&](Index first, Index last) {
    for (Index k = first; k < last; ++k) {
      const Index begin = k % stretches * rows_per_task;
      body(k / stretches, begin, std::min(rows, begin + rows_per_task));
    }
  });
}

/// Σ term(i) over [0, count), in an order that does not depend on the thread count.
template <class Term>
[[nodiscard]] auto sum_over(Index count, Tasks& tasks, const Term& term) {
  using Sum = decltype(term(count));
  const auto sum_range = [&](Index begin, Index end) {
    Sum part = 0;
    for (Index i = begin; i < end; ++i) part += term(i);
    return part;
  };
  if (count <= rows_per_task) return sum_range(0, count);
  std::vector<Sum> parts((count + rows_per_task - 1) / rows_per_task);
  tasks.for_ranges(count, rows_per_task, [&](Index begin, Index end) {
    parts[begin / rows_per_task] = sum_range(begin, end);
  });
  Sum sum = 0;
  for (const Sum part : parts) sum += part;
  return sum;
}

/// A column-major matrix whose copies share its storage. One with no storage stands for zeros.
class Columns : public MatrixSpan {
 public:
  Columns() = default;

  /// Uninitialised.
  Columns(Index row_count, Index column_count);

  /// A copy of `source` as copy_columns() makes it.
  Columns(const MatrixView& source, Index row_count, Index column_count, Tasks& tasks);

  [[nodiscard]] bool is_zero() const { return data == nullptr; }

  /// Entry (i, j), also of a matrix without storage or with one column for all.
  [[nodiscard]] double at(Index i, Index j) const {
    return is_zero() ? 0 : (*this)(i, columns == 1 ? 0 : j);
  }

  [[nodiscard]] Columns middle(Index first, Index count) const;

 private:
  std::shared_ptr<Buffer<double>> storage_;
};

/// Copies `source`: its one column to every column, if it has one, and zeros, if it has no data.
void copy_columns(const MatrixView& source, const MatrixSpan& target, Tasks& tasks);

[[nodiscard]] bool all_finite(const MatrixView& matrix, Tasks& tasks);

[[nodiscard]] Columns select_rows(const Columns& matrix, std::span<const Node> which);

}  // namespace gmrf
