// Putting the fronts in order, and sharing them out among tasks.
#pragma once

#include "solver/symbolic/amalgamation.hpp"
#include "solver/symbolic/structure.hpp"

namespace gmrf {

/// Fills the structure's supernodes (their pivots, tree and branch, and a bound on their boundary)
/// and its branches. @return the supernode of each front.
[[nodiscard]] Buffer<Node> arrange_in_branches(const Buffer<FrontTree::Front>& fronts,
                                               Structure& structure);

}  // namespace gmrf
