#pragma once

#include "field/contributions.hpp"
#include "solver/numeric/extended_factor.hpp"
#include "solver/numeric/factor.hpp"

namespace gmrf {

/// The covariance of a proper field in 32 digits, computed from its contributions.
///
/// It takes over from Engine where an observation is so much tighter or looser than the prior that
/// their sum does not fit in a double. The recipe is the same: pin, factor, constrain, release.
/// Arguments and results are on the free nodes.
class ExtendedEngine {
 public:
  /// Null if that would take too long, if 32 digits are too few as well, or if the answer depends
  /// on how the prior's own entries were rounded. `structure` is that of definition.precision.
  [[nodiscard]] static std::shared_ptr<const ExtendedEngine> make(
      const Definition& definition, std::shared_ptr<const Structure> structure, Tasks& tasks);

  /// Unfactored; for make().
  ExtendedEngine(std::shared_ptr<const Structure> structure, const Options& options);

  /// b ← Λ̃⁻¹b, for the matrix that was factored.
  void solve(std::span<Extended> vector) const { factor_.solve(vector); }

  /// Turns a product with Λ̃⁻¹, or a draw from it, into one for Σ.
  void apply_updates(std::span<Extended> vector, bool is_draw = false) const;

  /// B ← ΣB.
  void apply_covariance(const MatrixSpan& columns, Tasks& tasks) const;

  /// Turns independent standard normals into draws from N(0, Σ).
  void correlate(const MatrixSpan& columns, Tasks& tasks) const;

  /// Pairs outside the fill cost a solve for each run of one column.
  [[nodiscard]] Buffer<double> covariances(std::span<const NodePair> pairs, Tasks& tasks) const;

  /// The diagonal of BᵀΣB.
  void variances(const SparseMatrix& columns, std::span<double> result, Tasks& tasks) const;

  /// Of the precision, plus log |CΣCᵀ| for the constraints.
  [[nodiscard]] double log_determinant() const { return log_determinant_; }

  /// A bound on the relative error of the variances.
  [[nodiscard]] double error() const { return error_; }

 private:
  /// Σ ← Σ − yyᵀ/d for the statement about cᵀx with variance s, where y = Σc and d = cᵀy + s.
  struct Update {
    SparseMatrix row;  ///< c.
    Extended variance;
    ExtendedVector solved;
    Extended pivot;
  };

  [[nodiscard]] bool build(const Definition& definition, Tasks& tasks);
  [[nodiscard]] bool absorb(SparseMatrix row, Extended variance);
  [[nodiscard]] bool keeps_digits(const Definition& definition, Tasks& tasks);
  [[nodiscard]] bool ignores_prior_rounding(const Definition& definition, Tasks& tasks) const;

  /// bᵀΣb for column k, and the sum of the sizes of the terms that gave it.
  [[nodiscard]] std::pair<double, double> form(const SparseMatrix& columns, Index k) const;

  Node size_;
  ExtendedFactor factor_;
  std::vector<Update> updates_;
  double log_determinant_ = 0;
  double error_ = 0;
};

}  // namespace gmrf
