#pragma once

#include "field/definition.hpp"
#include "gmrf/field/noise.hpp"

namespace gmrf {

/// The precision of a smaller deviation, or the variance of a larger one, would overflow.
constexpr double smallest_deviation = 1e-150;

/// Data about a definition's δ: residuals = Aδ + ε.
struct Observations {
  SparseMatrix rows;  ///< Aᵀ, on the free nodes.
  Columns residuals;
  /// Of ε, if its parts are independent; otherwise `precision` is R.
  Buffer<double> deviations;
  std::shared_ptr<const SparseMatrix> precision;
  double log_determinant = 0;  ///< log |R|.

  /// X ← RX.
  [[nodiscard]] Columns weigh(const Columns& errors, Tasks& tasks) const;
};

/// Checks y = Ax + ε for `rows` = Aᵀ, and gives `definition` the data's channels.
/// @throws InvalidInput
[[nodiscard]] Observations import_observations(Definition& definition, SparseMatrix rows,
                                               const MatrixView& data, const Noise& noise,
                                               Tasks& tasks);

/// Λ gains AᵀRA, and g gains AᵀR · residuals.
[[nodiscard]] Definition add_observations(Definition definition, const Observations& observations,
                                          Tasks& tasks);

}  // namespace gmrf
