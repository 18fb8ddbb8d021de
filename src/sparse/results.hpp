// The storage that a caller gives for a result: its shape before, and its values after.
#pragma once

#include <string_view>

#include "sparse/matrix.hpp"
#include "support/tasks.hpp"

namespace gmrf {

/// Also asks for huge pages, since the storage is probably untouched.
/// @throws InvalidInput unless `result` has this shape.
void prepare_result(const MatrixSpan& result, Index rows, Index columns);

/// @throws InvalidInput unless all is finite. `subject` has a {} for place(row, column).
void check_overflow(const MatrixView& result, std::string_view subject,
                    FunctionRef<Index(Index, Index)> place, Tasks& tasks);

/// The same with a {} for the row.
void check_overflow(const MatrixView& result, std::string_view subject, Tasks& tasks);
void check_overflow(const SparseMatrix& result, std::string_view subject, Tasks& tasks);

}  // namespace gmrf
