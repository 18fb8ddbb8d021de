#pragma once

#include "sparse/matrix.hpp"

namespace gmrf {

/// An ordering, cut into blocks of nodes that are eliminated together as dense pivots.
///
/// Block b holds order[starts[b]] … order[starts[b + 1] − 1] and is not empty. Children come before
/// their parents, though not necessarily in postorder. Every neighbour of a block's node lies in
/// that block, in a descendant or in an ancestor.
struct EliminationTree {
  Buffer<Node> order;
  Buffer<Node> starts = Buffer<Node>(1, 0);
  Buffer<Node> parents;  ///< −1 for a root.
  /// How many nodes outside a block's subtree have a neighbour in it: the rows of L below the
  /// block.
  Buffer<Node> boundaries;

  [[nodiscard]] Node blocks() const { return static_cast<Node>(parents.size()); }
  [[nodiscard]] Node pivots(Node block) const { return starts[block + 1] - starts[block]; }
};

}  // namespace gmrf
