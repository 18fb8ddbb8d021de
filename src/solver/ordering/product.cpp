#include "solver/ordering/product.hpp"

#include <cstdint>
#include <vector>

#include "solver/ordering/front_cost.hpp"

namespace gmrf::ordering {
namespace {

/// A factor's tree, with one more block that has no nodes and is the parent of its roots.
class FactorTree {
 public:
  explicit FactorTree(const EliminationTree& tree) : tree_(tree), firsts_(root() + 1, root()) {
    for (Node block = 0; block < root(); ++block) {
      firsts_[block] = std::min(firsts_[block], block);
      Node& above = firsts_[tree.parents[block] < 0 ? root() : tree.parents[block]];
      above = std::min(above, firsts_[block]);
    }
  }

  [[nodiscard]] Node root() const { return tree_.blocks(); }
  [[nodiscard]] double boundary(Node block) const {
    return block == root() ? 0 : tree_.boundaries[block];
  }
  [[nodiscard]] std::span<const Node> pivots(Node block) const { return nodes(block, block); }
  [[nodiscard]] std::span<const Node> subtree(Node block) const {
    return nodes(firsts_[block], block);
  }

  template <class Visit>
  void for_children(Node block, const Visit& visit) const {
    for (Node child = block - 1; child >= firsts_[block]; child = firsts_[child] - 1) visit(child);
  }

 private:
  [[nodiscard]] std::span<const Node> nodes(Node first, Node last) const {
    const Node* order = tree_.order.data();
    return {order + tree_.starts[first], order + tree_.starts[std::min(last + 1, root())]};
  }

  const EliminationTree& tree_;
  Buffer<Node> firsts_;  ///< The first block of each subtree.
};

enum class Cut : std::uint8_t { none, outer, inner };

/// The best cut of every region; that of blocks (a, b) is at a · (inner.root() + 1) + b.
Buffer<Cut> best_cuts(const FactorTree& outer, const FactorTree& inner, double weight) {
  const Index stride = inner.root() + 1;
  Buffer<Cut> cuts((outer.root() + 1) * stride);
  Buffer<double> times(cuts.size());
  for (Node a = 0; a <= outer.root(); ++a) {
    const auto height = static_cast<double>(outer.subtree(a).size());
    for (Node b = 0; b <= inner.root(); ++b) {
      const auto width = static_cast<double>(inner.subtree(b).size());
      const double boundary =
          (height + outer.boundary(a)) * (width + inner.boundary(b)) - height * width;
      const auto front = [&](double pivots) {
        const auto rows = [&](double nodes) { return static_cast<Index>(weight * nodes); };
        return pivots > 0 ? front_seconds(rows(pivots), rows(boundary)) : 0;
      };
      double by_outer = front(static_cast<double>(outer.pivots(a).size()) * width);
      outer.for_children(a, [&](Node child) { by_outer += times[child * stride + b]; });
      double by_inner = front(height * static_cast<double>(inner.pivots(b).size()));
      inner.for_children(b, [&](Node child) { by_inner += times[a * stride + child]; });
      const double uncut = front(height * width);
      const double best = std::min({uncut, by_outer, by_inner});
      times[a * stride + b] = best;
      cuts[a * stride + b] = best == uncut ? Cut::none : best == by_outer ? Cut::outer : Cut::inner;
    }
  }
  return cuts;
}

}  // namespace

void order_product(const EliminationTree& outer_tree, const EliminationTree& inner_tree, Node first,
                   double weight, Node parent, Draft& draft) {
  const FactorTree outer(outer_tree);
  const FactorTree inner(inner_tree);
  const Buffer<Cut> cuts = best_cuts(outer, inner, weight);
  const auto inner_size = static_cast<Node>(inner_tree.order.size());

  // Positions are given out from the last down, so that every subtree ends with its root.
  struct Region {
    Node a;
    Node b;
    Node parent;
  };
  std::vector<Region> waiting{{outer.root(), inner.root(), parent}};
  Node end = static_cast<Node>(outer_tree.order.size()) * inner_size;
  while (!waiting.empty()) {
    Region region = waiting.back();
    waiting.pop_back();
    const Cut cut = cuts[Index{region.a} * (inner.root() + 1) + region.b];
    const auto outers = cut == Cut::outer ? outer.pivots(region.a) : outer.subtree(region.a);
    const auto inners = cut == Cut::inner ? inner.pivots(region.b) : inner.subtree(region.b);
    const Node begin = end - static_cast<Node>(outers.size() * inners.size());
    if (begin < end) {
      Node position = begin;
      for (const Node i : outers) {
        for (const Node j : inners) draft.order[position++] = first + i * inner_size + j;
      }
      draft.add_block(begin, end, region.parent);
      region.parent = end = begin;
    }
    if (cut == Cut::outer) {
      outer.for_children(region.a,
                         [&](Node a) { waiting.push_back({a, region.b, region.parent}); });
    } else if (cut == Cut::inner) {
      inner.for_children(region.b,
                         [&](Node b) { waiting.push_back({region.a, b, region.parent}); });
    }
  }
}

}  // namespace gmrf::ordering
