#pragma once

#include "gmrf/models/model.hpp"

namespace gmrf {

/// The separable model Λ = Λ_outer ⊗ Λ_inner, as for time ⊗ space: site (i, j) is number
/// i · inner->sites() + j. Determinants and solves use the two factors alone.
///
/// Its parameters are the outer model's, with `outer_name` and "_" before their names, then the
/// inner model's. Only the product of two scales can be estimated, so if both have a parameter
/// "sd", the outer one is held at 1 and left out. A constraint of either factor holds at every
/// node of the other.
/// @throws InvalidInput if the product has more than 2³¹ − 1 nodes.
[[nodiscard]] GMRF_API ModelPointer kronecker(const ModelPointer& outer, const ModelPointer& inner,
                                              const std::string& outer_name = "time");

}  // namespace gmrf
