#pragma once

#include "solver/ordering/elimination_tree.hpp"

namespace gmrf {

/// The blocks of an EliminationTree, gathered into fronts. Children come before their parents.
struct FrontTree {
  struct Front {
    Node pivots;
    Node boundary;  ///< An upper bound where siblings were merged; exact elsewhere.
    Node parent;
  };

  Buffer<Front> fronts;
  /// The front that holds each block's first node. A block that is too large for one front goes on
  /// into the next ones, which are its ancestors.
  Buffer<Node> front_of_block;
};

/// Merges blocks into their parents and siblings wherever the zeros that this stores cost less than
/// a front of their own would.
[[nodiscard]] FrontTree amalgamate(const EliminationTree& tree);

}  // namespace gmrf
