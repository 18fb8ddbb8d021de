// Factorisations in a loop: one pattern and one set of constraints, with values that change.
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

/// The storage of one matrix on such a pattern and of its factor, which each round of a loop
/// reuses.
class ConstrainedFactor {
 public:
  explicit ConstrainedFactor(const ConstrainedPattern& pattern);

  /// Has assemble(values) write every entry, then factors the matrix and checks its accuracy.
  /// @throws NotPositiveDefinite unless it is positive definite under the constraints.
  const Engine& refactor(FunctionRef<void(std::span<double>)> assemble);

  // About the last refactor(), which must have succeeded.
  [[nodiscard]] const SparseMatrix& matrix() const { return *matrix_; }
  [[nodiscard]] const Engine& engine() const { return *engine_; }

 private:
  Definition definition_;
  std::shared_ptr<SparseMatrix> matrix_;
  std::shared_ptr<Factor> factor_;
  std::optional<Engine> engine_;
};

}  // namespace gmrf
