// The dissection of a Kronecker product, from those of its factors.
#pragma once

#include "solver/ordering/blocks.hpp"

namespace gmrf::ordering {

/// Orders the pairs into the first positions of `draft`, beneath the block at `parent`. The trees
/// are in postorder. Pair (i, j) is node first + i · (inner nodes) + j, and has `weight` rows.
///
/// A subtree of one factor times a subtree of the other is a region, which the root of either cuts.
/// The sizes of its front are known, so dynamic programming finds the cheapest sequence of cuts.
void order_product(const EliminationTree& outer, const EliminationTree& inner, Node first,
                   double weight, Node parent, Draft& draft);

}  // namespace gmrf::ordering
