// How far rounding may have moved a factorisation's answers: η = ε · λ_max(D^½ Σ D^½), where D_ii
// is Λ_ii times the entries in row i. Pivots cannot tell a singular matrix from a sound one; η can.
#pragma once

#include <span>

#include "sparse/columns.hpp"
#include "sparse/matrix.hpp"

namespace gmrf {

/// An η below this is accepted. From here to 1 the error is measured, and above 1 nothing holds.
constexpr double trusted_error = 1e-3;
/// A screen below this settles the matter. It misses an η of 8, the least that singular matrices
/// show, about once in 10⁷ matrices.
constexpr double clear_screen = 1e-6;

/// X ← ΣX.
using ApplyCovariance = FunctionRef<void(const MatrixSpan&)>;

/// Gershgorin's bound on η; infinite unless the matrix is strictly diagonally dominant.
[[nodiscard]] double dominance_bound(const SparseMatrix& matrix, Tasks& tasks);

/// The diagonal of D^½.
[[nodiscard]] Buffer<double> rounding_scales(const SparseMatrix& matrix, Tasks& tasks);

/// Writes D^½z for standard normals z, which can be solved for along with other columns.
void write_probe(std::span<const double> scales, double* probe, Tasks& tasks);

/// ε‖D^½ Σ probe‖, which is at least η times the size of a standard normal.
[[nodiscard]] double screen(std::span<const double> scales, const double* solved_probe,
                            Tasks& tasks);

struct ErrorEstimate {
  double value = 0;
  /// The direction in which the field is least determined.
  Buffer<double> direction;
};

/// η by the power method: two solves, or one if Σ · probe is at hand.
[[nodiscard]] ErrorEstimate estimate_error(std::span<const double> scales, ApplyCovariance apply,
                                           const double* solved_probe, Tasks& tasks);

/// Whether four digits hold in the variances: by η where that decides, otherwise by checking those
/// of the least determined nodes against `matrix` in extended precision.
[[nodiscard]] bool is_accurate(const ErrorEstimate& estimate, const SparseMatrix& matrix,
                               std::span<const double> scales, ApplyCovariance apply, Tasks& tasks);

}  // namespace gmrf
