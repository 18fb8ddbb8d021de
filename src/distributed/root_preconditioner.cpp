#include "distributed/root_preconditioner.hpp"

#include <algorithm>
#include <cmath>

namespace gmrf::distributed {
namespace {

/// Conjugate gradients do not notice this much asymmetry in a preconditioner's matrix.
constexpr double harmless_asymmetry = 1e-7;

/// The fit of the rows' scales: its tolerance, its iterations, and the ridge that picks one of the
/// equally good scales of each connected component.
constexpr double scale_tolerance = 1e-10;
constexpr PetscInt scale_iterations = 100;
constexpr double scale_ridge = 1e-12;

/// The fill of an incomplete factorisation grows with the square of a row's length.
constexpr std::size_t longest_incomplete_row = 200;

/// The u for which diag(u) B is symmetric, if there is one. Since u_i B_ij = u_j B_ji, the
/// differences of log u are known along the edges, and a Laplacian system integrates them.
Handle<Vec> symmetrising_scales(Mat root, const std::string& prefix) {
  const Handle<Mat> transposed = transpose_of(root);
  Coordinates entries;
  Handle<Vec> divergence = zeros(root);
  for_each_row(root, [&, sums = Writing(divergence)](const Row& row) {
    double degree = scale_ridge;
    for (std::size_t e = 0; e < row.columns.size(); ++e) {
      double mirrored = 0;
      check(MatGetValues(transposed, 1, &row.number, 1, &row.columns[e], &mirrored));
      if (row.columns[e] == row.number || !(mirrored * row.values[e] > 0)) continue;
      sums[row.local] += std::log(mirrored / row.values[e]);
      entries.add(row.number, row.columns[e], -1);
      ++degree;
    }
    entries.add(row.number, row.number, degree);
  });
  const PetscInt rows = own_rows(root).size;
  const Handle<Mat> laplacian = assemble(Ranks::of(root), rows, rows, std::move(entries));
  const Handle<KSP> solver = conjugate_gradients(
      laplacian, multigrid(laplacian, Cycle::light, prefix), scale_tolerance, scale_iterations);
  check(KSPSetNormType(solver, KSP_NORM_UNPRECONDITIONED));
  Handle<Vec> scales = zeros(root);
  check(KSPSolve(solver, divergence, scales));
  check(VecExp(scales));
  return scales;
}

/// Scales the rows of `factor` to make it symmetric and sets `scales`, or leaves both as they are.
bool symmetrise(Handle<Mat>& factor, Handle<Vec>& scales, const std::string& prefix) {
  if (is_symmetric(factor, harmless_asymmetry)) return true;
  const Handle<Vec> found = symmetrising_scales(factor, prefix);
  const Handle<Mat> scaled = copy_of(factor);
  check(MatDiagonalScale(scaled, found, nullptr));
  if (!is_symmetric(scaled, harmless_asymmetry)) return false;
  factor = scaled;
  scales = found;
  return true;
}

bool has_long_row(Mat matrix) {
  std::size_t longest = 0;
  for_each_row(matrix, [&](const Row& row) { longest = std::max(longest, row.columns.size()); });
  return Ranks::of(matrix).any(longest > longest_incomplete_row);
}

}  // namespace

std::unique_ptr<RootPreconditioner> RootPreconditioner::find(const Definition& field,
                                                             const System& system) {
  if (field.root == nullptr) return nullptr;
  const Ranks ranks = Ranks::of(field.root);
  if (ranks.any(own_rows(field.root) != own_rows(field.prior))) return nullptr;
  const std::string prefix = field.settings.prefix + "root_";

  // K = diag(u) B and W = 1/u². The signs of u make the diagonal positive.
  Handle<Mat> factor = copy_of(field.root);
  Handle<Vec> scales = diagonal_of(factor);
  if (ranks.any(std::ranges::count(Reading(scales), 0.0) > 0)) return nullptr;
  for (double& scale : Writing(scales)) scale = std::copysign(1.0, scale);
  check(MatDiagonalScale(factor, scales, nullptr));
  auto result = std::make_unique<RootPreconditioner>();
  result->is_incomplete_ = !symmetrise(factor, scales, prefix);
  if (result->is_incomplete_ && has_long_row(factor)) return nullptr;
  result->matrix_ = system.matrix;
  result->inverse_weights_ = transpose_times(system.placement, scales);
  check(VecPow(result->inverse_weights_, 2));
  const Handle<Vec> shift = diagonal_of(system.matrix);
  check(VecAXPY(shift, -1, transpose_times(system.placement, diagonal_of(field.prior))));
  check(VecPointwiseMult(shift, shift, result->inverse_weights_));
  check(VecSqrtAbs(shift));
  factor = plus_diagonal(projected(factor, system.placement), shift);
  result->factor_ = result->is_incomplete_ ? incomplete_factors(factor, prefix)
                                           : multigrid(factor, Cycle::thorough, prefix);
  result->between_ = zeros(factor);
  result->remainder_ = zeros(factor);
  result->step_ = zeros(factor);
  return result;
}

Handle<PC> RootPreconditioner::around(PC outer) {
  outer_ = Handle(outer);
  Handle<PC> shell;
  check(PCCreate(Ranks::of(matrix_), shell.receive()));
  check(PCSetOperators(shell, matrix_, matrix_));
  check(PCSetType(shell, PCSHELL));
  check(PCShellSetContext(shell, this));
  check(PCShellSetApply(shell, apply));
  return shell;
}

// PETSc calls these two, so they return its error codes and throw nothing.

PetscErrorCode RootPreconditioner::apply_factors(Vec residual, Vec result) const {
  PetscFunctionBeginUser;
  PetscCall((is_incomplete_ ? PCApplyTranspose : PCApply)(factor_, residual, between_));
  PetscCall(VecPointwiseMult(between_, between_, inverse_weights_));
  PetscCall(PCApply(factor_, between_, result));
  PetscFunctionReturn(0);
}

PetscErrorCode RootPreconditioner::apply(PC shell, Vec residual, Vec result) {
  PetscFunctionBeginUser;
  const RootPreconditioner* self = nullptr;
  PetscCall(PCShellGetContext(shell, static_cast<void*>(&self)));
  if (self->outer_ == nullptr) PetscFunctionReturn(self->apply_factors(residual, result));
  PetscCall(PCApply(self->outer_, residual, result));
  PetscCall(MatResidual(self->matrix_, residual, result, self->remainder_));
  PetscCall(self->apply_factors(self->remainder_, self->step_));
  PetscCall(VecAXPY(result, 1, self->step_));
  PetscCall(MatResidual(self->matrix_, residual, result, self->remainder_));
  PetscCall(PCApply(self->outer_, self->remainder_, self->step_));
  PetscCall(VecAXPY(result, 1, self->step_));
  PetscFunctionReturn(0);
}

}  // namespace gmrf::distributed
