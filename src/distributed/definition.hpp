// What a distributed field is, and the checked steps from one field to the next.
#pragma once

#include <vector>

#include "distributed/petsc.hpp"
#include "gmrf/distributed/field.hpp"

namespace gmrf::distributed {

/// With δ = x − centre, the density is ∝ exp(−½ δᵀΛδ + linearᵀδ) where the fixed nodes have their
/// values, and Λ = prior + diag(weights) + Σ AᵀA over the designs. Fields share these objects, so a
/// step replaces those that it changes.
struct Definition {
  SolverSettings settings;
  Handle<Mat> prior;
  Handle<Mat> root;  ///< May be null.
  Handle<Vec> centre;
  Handle<Vec> linear;
  Handle<Vec> weights;
  std::vector<Handle<Mat>> designs;  ///< Each row is divided by its observation's deviation.
  Handle<Vec> fixes;                 ///< NaN at the free nodes.
};

/// `mean` and `linear` may be null.
[[nodiscard]] Definition define(Mat precision, Vec mean, Vec linear,
                                const SolverSettings& settings);

[[nodiscard]] Definition add_root(Definition field, Mat root);
[[nodiscard]] Definition add_fixes(Definition field, const NodeSpan& nodes,
                                   const VectorView& values);
[[nodiscard]] Definition add_observations(Definition field, const NodeSpan& nodes,
                                          const VectorView& data, const VectorView& deviations);
[[nodiscard]] Definition add_observations(Definition field, Mat design, Vec data, Vec deviations);

/// Whether the square `matrix` equals its transpose to within `tolerance` of each row's size.
[[nodiscard]] bool is_symmetric(Mat matrix, double tolerance);

}  // namespace gmrf::distributed
