// The field engine in a loop: one pattern and one set of constraints, with values that change.
#pragma once

#include <optional>

#include "field/engine.hpp"

namespace gmrf {

/// A symmetric pattern, analysed for many factorisations under the constraints Cx = 0.
struct ConstrainedPattern {
  /// `constraints` is Cᵀ, and may have dependent columns or none. If they span the null space of
  /// every matrix, `spans_null_space` saves searching for it.
  ConstrainedPattern(std::shared_ptr<const Pattern> pattern, SparseMatrix constraints,
                     bool spans_null_space, const Options& options);

  std::shared_ptr<const Pattern> entries;
  std::shared_ptr<const Structure> structure;
  Definition blueprint;  ///< Without values.
};

class ConstrainedFactor {
 public:
  explicit ConstrainedFactor(const ConstrainedPattern& pattern);

  /// The matrix to be factored next. Writing to it spoils engine().
  [[nodiscard]] std::span<double> values() { return matrix_->values; }

  /// @throws NotPositiveDefinite unless the matrix is positive definite under the constraints.
  void factorise(Tasks& tasks);

  /// The result of the last factorise(), which must have succeeded.
  [[nodiscard]] const Engine& engine() const { return *engine_; }

 private:
  Definition definition_;
  std::shared_ptr<SparseMatrix> matrix_;
  std::shared_ptr<Factor> factor_;
  std::optional<Engine> engine_;
};

}  // namespace gmrf
