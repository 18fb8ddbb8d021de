#pragma once

#include <span>

#include "sparse/matrix.hpp"
#include "support/tasks.hpp"

namespace gmrf {

/// Λ_aa − Λ_ab Λ_bb⁻¹ Λ_ba for the distinct nodes a = `keep`, numbered in that order. Its pattern
/// is Λ_aa's, with a clique on the kept neighbours of each connected piece of b.
///
/// Only the pivots of Λ_bb are checked, so a caller that cannot rule out a singular Λ_bb must test
/// it.
/// @throws NotPositiveDefinite if a pivot of Λ_bb is not positive.
/// @throws MemoryLimitExceeded before allocating, if the result would be too dense.
[[nodiscard]] SparseMatrix schur_complement(const SparseMatrix& precision,
                                            std::span<const Node> keep, const Options& options,
                                            Tasks& tasks);

}  // namespace gmrf
