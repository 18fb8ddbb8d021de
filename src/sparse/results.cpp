#include "sparse/results.hpp"
#include "support/format.hpp"

#include <cmath>
#include <string>

#include "gmrf/support/errors.hpp"
#include "sparse/columns.hpp"

namespace gmrf {

void prepare_result(const MatrixSpan& result, Index rows, Index columns) {
  if (result.rows != rows || result.columns != columns) {
    throw InvalidInput(formatted("the result is {} by {}, but the storage for it is {} by {}", rows,
                                 columns, result.rows, result.columns));
  }
  if (result.stride == rows) prefer_huge_pages(result.data, sizeof(double) * rows * columns);
}

void check_overflow(const MatrixView& result, std::string_view subject,
                    FunctionRef<Index(Index, Index)> place, Tasks& tasks) {
  if (all_finite(result, tasks)) return;
  // Names an infinite entry rather than a NaN, since an overflow spreads NaN to entries that were
  // sound.
  for (const bool seeks_infinity : {true, false}) {
    for (Index j = 0; j < result.columns; ++j) {
      for (Index i = 0; i < result.rows; ++i) {
        if (seeks_infinity ? !std::isinf(result(i, j)) : !std::isnan(result(i, j))) continue;
        throw InvalidInput(std::string(subject) + " overflows double precision; change the units",
                           {place(i, j)});
      }
    }
  }
}

void check_overflow(const MatrixView& result, std::string_view subject, Tasks& tasks) {
  const auto row_of = [](Index row, Index /*column*/) { return row; };
  check_overflow(result, subject, row_of, tasks);
}

void check_overflow(const SparseMatrix& result, std::string_view subject, Tasks& tasks) {
  const auto row_of = [&](Index entry, Index /*column*/) { return result.pattern->indices[entry]; };
  check_overflow(result.values, subject, row_of, tasks);
}

}  // namespace gmrf
