// Noise with covariance Λ, which a solve turns into a draw with covariance Λ⁻¹.
#pragma once

#include "distributed/definition.hpp"

namespace gmrf::distributed {

/// How far the diagonal of a matrix outweighs the rest of its rows.
struct Dominance {
  /// The least of (Λ_ii − Σ_j≠i |Λ_ij|) / Σ_j |Λ_ij|, which bounds the scaled eigenvalues below.
  double margin = 1;
  /// The first row whose margin is negative beyond rounding.
  std::optional<Index> first_weak_row;
};

[[nodiscard]] Dominance dominance_of(Mat matrix);

/// That of prior + diag(weights), in the rows of the free nodes.
[[nodiscard]] Dominance dominance_of(const Definition& field);

/// Bᵀz for a root B of Λ, with a normal for each row of B that depends on `key` and the row alone.
/// The values at fixed nodes mean nothing. The field must have a root or be diagonally dominant.
[[nodiscard]] Handle<Vec> draw_noise(const Definition& field, std::uint64_t key);

}  // namespace gmrf::distributed
