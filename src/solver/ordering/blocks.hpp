// From blocks that tasks write in any order to a tree with exact boundaries.
#pragma once

#include "solver/ordering/elimination_tree.hpp"
#include "support/tasks.hpp"

namespace gmrf::ordering {

/// An ordering under construction. A block is known by its first position, and every subtree is a
/// range of positions that ends with its root.
struct Draft {
  static constexpr Node no_parent = -1;
  static constexpr Node inside_block = -2;

  explicit Draft(Node size) : order(size), links(size) {}

  /// Makes the positions from `begin` up to `end`, at least one, a child of the block at `parent`.
  void add_block(Node begin, Node end, Node parent) {
    links[begin] = parent;
    std::fill(links.begin() + begin + 1, links.begin() + end, inside_block);
  }

  Buffer<Node> order;
  Buffer<Node> links;  ///< The parent at a block's first position, and inside_block at the others.
};

/// The tree of a finished draft, without its boundaries.
[[nodiscard]] EliminationTree tree_of_draft(Draft draft, Tasks& tasks);

/// Sets the boundaries of a tree in postorder that holds every node. Node v counts weights[v]
/// times, or once if there are no weights.
void count_boundaries(const Pattern& graph, std::span<const Node> weights, EliminationTree& tree,
                      Tasks& tasks);

}  // namespace gmrf::ordering
