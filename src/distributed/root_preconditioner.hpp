#pragma once

#include <memory>

#include "distributed/multigrid.hpp"
#include "distributed/system.hpp"

namespace gmrf::distributed {

/// For a fourth-order prior KWK, with K symmetric and of second order and W diagonal. Multigrid
/// needs ever more iterations on such a matrix as its range grows, but not on K.
///
/// With D what the data add to the diagonal and F = K + √(D/W), it applies F⁻¹W⁻¹F⁻¹ by a V-cycle
/// for each F⁻¹. That is close to Λ⁻¹ except near scattered data and fixes, and what it misses
/// there is local enough for a V-cycle on Λ before and after.
///
/// Any other square root, such as a space-time field's, which is triangular in time, takes the
/// place of K with W = I, and an incomplete factorisation of F that of the V-cycles.
class RootPreconditioner {
 public:
  /// Null unless the field's root is square, with no zero on its diagonal.
  [[nodiscard]] static std::unique_ptr<RootPreconditioner> find(const Definition& field,
                                                                const System& system);

  [[nodiscard]] bool is_incomplete() const { return is_incomplete_; }

  /// F⁻¹W⁻¹F⁻ᵀ, between two applications of `outer` unless that is null. The result refers to this
  /// object, and an earlier result must no longer be used.
  [[nodiscard]] Handle<PC> around(PC outer);

 private:
  static PetscErrorCode apply(PC shell, Vec residual, Vec result);
  PetscErrorCode apply_factors(Vec residual, Vec result) const;

  bool is_incomplete_ = false;
  Handle<Mat> matrix_;
  Handle<PC> factor_;
  Handle<PC> outer_;
  Handle<Vec> inverse_weights_;
  Handle<Vec> between_;
  Handle<Vec> remainder_;
  Handle<Vec> step_;
};

}  // namespace gmrf::distributed
