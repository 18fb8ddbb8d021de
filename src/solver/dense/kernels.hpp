// The work on one front. Each function picks the best instruction set at run time.
//
// With `team`, a large front is split into tasks; without, the caller's thread does it all. The
// results are the same to the bit, since every sum runs in an order that the front's size fixes.
#pragma once

#include <cstdint>
#include <span>

#include "solver/dense/row_map.hpp"
#include "support/tasks.hpp"
#include "support/workspace.hpp"

namespace gmrf::dense {

/// The matrix's own entries in a front: columns[targets[e]] += values[sources[e]].
struct Entries {
  const double* values;
  const std::uint32_t* sources;
  const std::uint32_t* targets;
  Index count;
  /// If not null, pivot j's diagonal also gets shift[nodes[j] * shift_step].
  const double* shift;
  Index shift_step;
  const Node* nodes;
};

/// factor_front may read this many sources past its last.
constexpr Index source_lookahead = 96;

/// Whether a product of four such numbers, or of their reciprocals, is far above the subnormals.
constexpr bool is_moderate(double size) { return size >= 1e-70 && size <= 1e70; }

/// What a factorisation has met.
struct Pivots {
  bool are_positive = true;
  bool are_moderate = true;  ///< Of the positive ones.
};

/// Sums the entries and the children's update matrices, then factors: L₁₁L₁₁ᵀ = F₁₁,
/// L₂₁ = F₂₁L₁₁⁻ᵀ, update = F₂₂ − L₂₁L₂₁ᵀ.
///
/// A pivot that is not positive gets 0 for 1/L_jj, which clears its column, as if its node were not
/// there.
Pivots factor_front(const Front& front, const Entries& entries, std::span<const Child> children,
                    Tasks* team);

/// The doubles of scratch that invert_front needs.
[[nodiscard]] Index inversion_scratch(Index pivots, Index boundary);

/// Given Σ₂₂ in `factor.update`, writes Σ₁₁ and Σ₂₁ at the start of `scratch`, laid out as L₁₁ and
/// L₂₁ are, and gives each child its own Σ₂₂.
void invert_front(const Front& factor, std::span<const Child> children, double* scratch,
                  Workspace& workspace, Tasks* team);

/// The rows of some right-hand sides that belong to a front.
///
/// One right-hand side is a plain vector, padded with zeros to a whole panel. More are transposed,
/// so that a panel holds 8 of them, and a front's row is a column.
struct Sides {
  Index count;
  Panels pivots;
  double* boundary;

  /// The doubles that hold `rows` rows, a multiple of 8, of `count` right-hand sides.
  static constexpr Index size(Index rows, Index count) {
    return count == 1 ? rows : rows * padded(count);
  }
};

/// Adds the children's boundaries; then x₁ ← L₁₁⁻¹x₁ and x₂ ← x₂ − L₂₁x₁. The boundary is only
/// written, never read.
void solve_forward(const Front& factor, const Sides& sides, std::span<const Child> children,
                   Tasks* team);

/// x₁ ← L₁₁⁻ᵀ(x₁ − L₂₁ᵀx₂); then gives each child its boundary.
void solve_backward(const Front& factor, const Sides& sides, std::span<const Child> children,
                    Tasks* team);

/// Highway's bits for the instruction sets that were compiled, and for the one in use.
[[nodiscard]] std::int64_t compiled_targets();
[[nodiscard]] std::int64_t current_target();

}  // namespace gmrf::dense
