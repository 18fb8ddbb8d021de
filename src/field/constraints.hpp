#pragma once

#include <span>

#include "sparse/columns.hpp"
#include "sparse/matrix.hpp"

namespace gmrf {

/// A row is dependent if the others reproduce it to this fraction of its largest entry.
constexpr double dependence_tolerance = 1e-11;
/// Dependent rows may disagree by this fraction of the sizes of their terms.
constexpr double agreement_tolerance = 1e-9;

/// Linear equations Cx = targets, with a column of targets for each channel, or one for all.
struct Equations {
  SparseMatrix rows;  ///< Cᵀ.
  Columns targets;
  /// The sum of the sizes of what went into each target, against which its rounding is judged.
  Columns magnitudes;

  /// The equations for the `count` unknowns that have `positions`, given `values` for the others.
  [[nodiscard]] Equations substituted(const Columns& values, std::span<const Node> positions,
                                      Node count, Index channels, Tasks& tasks) const;
};

[[nodiscard]] Equations concatenate(const Equations& first, const Equations& second, Tasks& tasks);

/// Equations as they were given, and as independent ones that say the same. They are judged as
/// equations about x, so whether they contradict does not depend on the field's mean.
struct Constraints {
  Equations given;
  SparseMatrix basis;
  Buffer<Node>
      pivots;  ///< For each column of the basis, a node where it is 1 and later ones are 0.
  Columns basis_values;  ///< For x.
  Columns basis_magnitudes;
  Columns basis_targets;  ///< For δ = x − centre. Definition::set_constraints() finds them.
};

/// @throws InvalidInput if the equations contradict, naming them.
[[nodiscard]] Constraints reduce_equations(Equations equations);

}  // namespace gmrf
