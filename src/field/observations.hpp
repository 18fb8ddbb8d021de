// Data y = Ax + ε: how they are checked, and how they change a definition.
#pragma once

#include "field/contributions.hpp"
#include "gmrf/field/noise.hpp"

namespace gmrf {

/// The precision of a smaller deviation, or the variance of a larger one, would overflow.
constexpr double smallest_deviation = 1e-150;

struct Observations {
  Contributions contributions;  ///< One, or two if only some rows are wide.
  double log_determinant = 0;   ///< log |R|.
};

/// Checks y = Ax + ε for `rows` = Aᵀ, and gives `definition` the data's channels.
/// @throws InvalidInput
[[nodiscard]] Observations import_observations(Definition& definition, SparseMatrix rows,
                                               const MatrixView& data, const Noise& noise,
                                               Tasks& tasks);

/// The definition with further contributions. For each one that is not wide, Λ gains AᵀRA and g
/// gains AᵀR(y − A · centre).
[[nodiscard]] Definition add_observations(Definition definition, const Contributions& contributions,
                                          Tasks& tasks);

[[nodiscard]] bool has_wide_contributions(const Definition& definition);

/// The same density with its wide contributions in Λ and g too.
/// @throws MemoryLimitExceeded before allocating.
[[nodiscard]] Definition with_dense_blocks(Definition definition, Tasks& tasks);

}  // namespace gmrf
