// How far rounding may have moved a factorisation's answers: η = ε · λ_max(D^½ Σ D^½), where D_ii
// is Λ_ii times the entries in row i. Pivots cannot tell a singular matrix from a sound one; η can.
#pragma once

#include <span>

#include "sparse/columns.hpp"
#include "sparse/matrix.hpp"

namespace gmrf {

/// The relative error that variances are promised to stay below.
constexpr double four_digits = 1e-4;
/// An η below this is accepted. From here to 1 the error is measured, and above 1 nothing holds.
constexpr double trusted_error = 1e-3;
/// A mean is left as it is if a bound on its error is below this many standard deviations.
constexpr double trusted_mean_error = 1e-4;
/// If screen() is below this, η is not estimated further. A singular matrix has an η of about 8 or
/// more, and passes by chance about once in 10⁷.
constexpr double clear_screen = 1e-6;

/// X ← ΣX.
using ApplyCovariance = FunctionRef<void(const MatrixSpan&)>;

/// Gershgorin's bound on η; infinite unless the matrix is strictly diagonally dominant.
[[nodiscard]] double dominance_bound(const SparseMatrix& matrix, Tasks& tasks);

/// The bound ε Σ D_ii Σ_ii on η, which costs no solve once the variances are known. `scales` is
/// the diagonal of D^½.
[[nodiscard]] double trace_bound(std::span<const double> scales, FunctionRef<double(Node)> variance,
                                 Tasks& tasks);

/// The diagonal of D^½.
[[nodiscard]] Buffer<double> rounding_scales(const SparseMatrix& matrix, Tasks& tasks);

/// ‖D^½X‖, in Frobenius's norm: the size of X in conditional standard deviations, roughly.
[[nodiscard]] double scaled_size(const SparseMatrix& precision, const Columns& values,
                                 Tasks& tasks);

/// Whether a mean of this scaled_size(), solved for with this η, is right to well within a
/// thousandth of its standard deviation.
[[nodiscard]] bool is_mean_trusted(double error, double size);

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
/// of the least determined nodes against `multiply`, which does X ← ΛX in extended precision.
[[nodiscard]] bool is_accurate(const ErrorEstimate& estimate,
                               FunctionRef<void(const MatrixSpan&)> multiply,
                               std::span<const double> scales, ApplyCovariance apply, Tasks& tasks);

/// The same for Λ = `matrix`.
[[nodiscard]] bool is_accurate(const ErrorEstimate& estimate, const SparseMatrix& matrix,
                               std::span<const double> scales, ApplyCovariance apply, Tasks& tasks);

}  // namespace gmrf
