// From an order of single nodes to a tree of blocks.
#include "solver/ordering/ordering.hpp"
#include "solver/suitesparse/symbolic.hpp"
#include "sparse/algebra.hpp"

namespace gmrf {
namespace {

/// `order`, and then the nodes that it leaves out.
Buffer<Node> completed(std::span<const Node> order, Node size) {
  Buffer<Node> whole(order.begin(), order.end());
  if (std::ssize(order) == size) return whole;
  const Buffer<Node> rest = left_out(positions_in(order, size));
  whole.insert(whole.end(), rest.begin(), rest.end());
  return whole;
}

}  // namespace

EliminationTree tree_of_ordering(const Pattern& graph, std::span<const Node> order, Tasks& tasks) {
  tasks.advance(0);
  const ColumnTree columns = column_tree(graph, completed(order, graph.columns));
  const Index eliminated = std::ssize(order);

  // In postorder, a column joins the block of the one before if it is that one's parent and has
  // the same rows below. Until all blocks are known, `parents` holds columns.
  EliminationTree tree;
  tree.order.reserve(eliminated);
  Buffer<Node> block_of(eliminated);
  for (const Index column : columns.postorder) {
    if (column >= eliminated) continue;
    const bool joins = tree.blocks() > 0 && tree.parents.back() == column &&
                       tree.boundaries.back() == columns.counts[column];
    if (!joins) {
      tree.starts.emplace_back();
      tree.parents.emplace_back();
      tree.boundaries.emplace_back();
    }
    tree.order.push_back(order[column]);
    tree.starts.back() = static_cast<Node>(tree.order.size());
    tree.parents.back() = static_cast<Node>(columns.parents[column]);
    tree.boundaries.back() = static_cast<Node>(columns.counts[column] - 1);
    block_of[column] = tree.blocks() - 1;
  }
  for (Node& parent : tree.parents) {
    parent = parent >= 0 && parent < eliminated ? block_of[parent] : -1;
  }
  return tree;
}

}  // namespace gmrf
