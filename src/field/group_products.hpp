// Products of tall columns with a small matrix that differs from one group of nodes to the next.
#pragma once

#include <span>

#include "sparse/columns.hpp"
#include "sparse/components.hpp"

namespace gmrf {

enum class Store { overwrite, add };

/// In the rows of each group g, target ← contribution · weights(g), or target += that. Only the
/// leading columns that weights(g) has room for are touched. `contribution` may be `target`.
void multiply_by_group(const Partition& groups, const MatrixSpan& contribution,
                       FunctionRef<MatrixSpan(Index)> weights, const MatrixSpan& target,
                       Store store, Tasks& tasks);

/// result += YᵀDY over one group's rows, for the leading columns of Y and D = diag(scales)².
void group_gram(const Partition& groups, Index group, const MatrixSpan& columns,
                std::span<const double> scales, const MatrixSpan& result, Tasks& tasks);

}  // namespace gmrf
