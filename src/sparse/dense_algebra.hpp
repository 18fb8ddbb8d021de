// Products and decompositions of dense matrices, behind plain views. Eigen takes seconds to compile
// each of them, so the project has them only here. Sizes are not checked.
#pragma once

#include "gmrf/sparse/views.hpp"

namespace gmrf {

/// Writes AB.
void dense_product(const MatrixView& left, const MatrixView& right, const MatrixSpan& result);

/// Writes AᵀB.
void dense_cross_product(const MatrixView& left, const MatrixView& right, const MatrixSpan& result);

/// Overwrites the lower triangle of a symmetric matrix with L, where LLᵀ is the matrix.
/// @return how many columns were factored. If that is not all, the next diagonal entry holds the
/// pivot that was not positive.
[[nodiscard]] Index dense_cholesky(const MatrixSpan& matrix);

// These read only the lower triangle of `root`, L.

/// B ← L⁻¹B.
void solve_lower(const MatrixView& root, const MatrixSpan& columns);

/// B ← L⁻ᵀB.
void solve_lower_transposed(const MatrixView& root, const MatrixSpan& columns);

/// B ← BL⁻ᵀ.
void solve_lower_by_rows(const MatrixView& root, const MatrixSpan& rows);

/// Overwrites a symmetric matrix with its eigenvectors. @return their eigenvalues, ascending.
[[nodiscard]] std::vector<double> diagonalise(const MatrixSpan& matrix);

}  // namespace gmrf
