#pragma once

#include <optional>
#include <span>

#include "solver/symbolic/structure.hpp"
#include "sparse/extended.hpp"
#include "support/tasks.hpp"

namespace gmrf {

/// PΛPᵀ = LDLᵀ with a unit L, and Λ⁻¹ on the pattern of L, in 32 digits. It works a column at a
/// time on one thread, some hundred times slower than Factor, for the matrices that Factor's 16
/// digits cannot resolve. Arguments and results are in Λ's own numbering.
class ExtendedFactor {
 public:
  /// Given a node and its pivot, returns the pivot to use. A larger one adds the difference to
  /// Λ_jj.
  using ChoosePivot = FunctionRef<Extended(Node, Extended)>;

  /// @throws MemoryLimitExceeded before allocating.
  ExtendedFactor(std::shared_ptr<const Structure> structure, const Options& options);

  /// Factors and inverts the matrix that has `values` on the analysed pattern, once.
  /// @return whether every pivot was positive.
  [[nodiscard]] bool factorise(std::span<const Extended> values, ChoosePivot choose, Tasks& tasks);

  [[nodiscard]] double log_determinant() const;

  /// b ← Λ⁻¹b.
  void solve(std::span<Extended> vector) const;

  /// Turns independent standard normals into a draw from N(0, Λ⁻¹).
  void correlate(std::span<Extended> vector) const;

  /// Entry (i, j) of Λ⁻¹, if it lies in the pattern of L, as the diagonal does.
  [[nodiscard]] std::optional<Extended> inverse(Node i, Node j) const;

 private:
  template <class Visit>
  void for_pairs_below(Node j, const Visit& visit) const;
  void invert(Tasks& tasks);
  void substitute_backwards(std::span<Extended> vector) const;

  std::shared_ptr<const Structure> structure_;
  Pattern lower_;             ///< Of L, by elimination position. The diagonal leads each column.
  Buffer<Extended> entries_;  ///< L, with D on its diagonal.
  Buffer<Extended> inverse_;
};

}  // namespace gmrf
