// The recursion of nested dissection.
#pragma once

#include "solver/ordering/blocks.hpp"
#include "solver/ordering/stakes.hpp"
#include "solver/ordering/subgraph.hpp"

namespace gmrf::ordering {

/// Orders a subgraph into the first positions of `draft`, beneath the block at `parent`.
void dissect_subgraph(Subgraph subgraph, const Stakes& stakes, Node parent, Draft& draft,
                      Tasks& tasks);

}  // namespace gmrf::ordering
