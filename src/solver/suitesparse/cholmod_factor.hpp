// CHOLMOD's numeric factorisation, for the second back end.
#pragma once

#include <cstdint>
#include <span>

#include "sparse/matrix.hpp"
#include "support/function_ref.hpp"

namespace gmrf {

/// Called for each column of L, in increasing order, with its sorted rows (the diagonal first) and
/// values, all in positions of `order`. Zeros are left out, so every row lies within the fill.
using ColumnVisitor =
    FunctionRef<void(Node column, std::span<const std::int64_t> rows, const double* values)>;

/// Factors Λ(order, order) with CHOLMOD, keeping that order exactly (no postorder). Returns false,
/// visiting nothing, if a pivot is not positive or not finite.
///
/// `threads` limits CHOLMOD's own loops from SuiteSparse 6 on. The BLAS keeps its own setting.
bool cholmod_factorise(const Pattern& pattern, const double* values, std::span<const Node> order,
                       int threads, ColumnVisitor visit);

}  // namespace gmrf
