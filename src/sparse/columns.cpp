#include "sparse/columns.hpp"

#include <atomic>
#include <bit>

namespace gmrf {

Columns::Columns(Index row_count, Index column_count)
    : MatrixSpan(nullptr, row_count, column_count, row_count),
      storage_(std::make_shared<Buffer<double>>(row_count * column_count)) {
  data = storage_->data();
}

Columns::Columns(const MatrixView& source, Index row_count, Index column_count, Tasks& tasks)
    : Columns(row_count, column_count) {
  copy_columns(source, *this, tasks);
}

Columns Columns::middle(Index first, Index count) const {
  Columns part = *this;
  part.data = column(first);
  part.columns = count;
  return part;
}

void copy_columns(const MatrixView& source, const MatrixSpan& target, Tasks& tasks) {
  for_each_stretch(target.rows, target.columns, tasks, [&](Index j, Index begin, Index end) {
    double* to = target.column(j) + begin;
    if (source.data == nullptr) {
      std::fill_n(to, end - begin, 0.0);
    } else {
      std::copy_n(source.column(source.columns == 1 ? 0 : j) + begin, end - begin, to);
    }
  });
}

// Infinities and NaN have an exponent of all ones, so adding one to it carries into the sign bit.
// The compiler vectorises this test, but not std::isfinite.
bool all_finite(const MatrixView& matrix, Tasks& tasks) {
  constexpr std::uint64_t unit_exponent = std::uint64_t{1} << 52;
  constexpr std::uint64_t exponent = 0x7ff * unit_exponent;
  std::atomic<bool> are_all{true};
  for_each_stretch(matrix.rows, matrix.columns, tasks, [&](Index j, Index begin, Index end) {
    std::uint64_t carries = 0;
    for (const double value : std::span(matrix.column(j) + begin, matrix.column(j) + end)) {
      carries |= (std::bit_cast<std::uint64_t>(value) & exponent) + unit_exponent;
    }
    if (carries >> 63 != 0) are_all = false;
  });
  return are_all;
}

Columns select_rows(const Columns& matrix, std::span<const Node> which) {
  if (matrix.is_zero()) return {};
  Columns selected(std::ssize(which), matrix.columns);
  for (Index c = 0; c < matrix.columns; ++c) {
    for (Index k = 0; k < selected.rows; ++k) selected(k, c) = matrix(which[k], c);
  }
  return selected;
}

}  // namespace gmrf
