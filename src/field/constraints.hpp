#pragma once

#include <memory>

#include "sparse/columns.hpp"
#include "sparse/matrix.hpp"

namespace gmrf {

/// A row is dependent if the others reproduce it to this fraction of its largest entry.
constexpr double dependence_tolerance = 1e-11;

/// Linear equations Cδ = targets, with a column of targets for each channel, or one for all.
struct Equations {
  SparseMatrix rows;  ///< Cᵀ.
  Columns targets;
  /// The sum of the sizes of what went into each target, against which its rounding is judged.
  Columns magnitudes;

  /// The same equations for δ − shift, on `channels` channels.
  [[nodiscard]] Equations shifted(const Columns& shift, Index channels, Tasks& tasks) const;
};

[[nodiscard]] Equations concatenate(const Equations& first, const Equations& second, Tasks& tasks);

/// Equations as they were given, and as independent ones that say the same.
struct Constraints {
  Equations given;
  SparseMatrix basis;
  Columns basis_targets;
};

/// @throws InvalidInput if the equations contradict, naming them.
[[nodiscard]] std::shared_ptr<const Constraints> reduce_equations(Equations equations);

}  // namespace gmrf
