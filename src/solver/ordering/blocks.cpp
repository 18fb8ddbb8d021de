#include "solver/ordering/blocks.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <vector>

#include "solver/ordering/grain.hpp"
#include "solver/ordering/subgraph.hpp"

namespace gmrf::ordering {
namespace {

constexpr Index blocks_per_task = 1024;

/// Up to this many values are sorted by picking the least again and again, which has few branches.
constexpr Index most_picked = 32;

/// The blocks before `block` in which `node` has a neighbour, sorted and without repeats.
std::span<const Node> earlier_blocks(const Pattern& graph, const Buffer<Node>& block_of, Node node,
                                     Node block, Buffer<Node>& scratch) {
  const std::span<const Node> neighbours = graph.column(node);
  if (scratch.size() < neighbours.size() + most_picked)
    scratch.resize(neighbours.size() + most_picked);
  Node* const first = scratch.data() + most_picked;
  Node* last = first;
  Node least = block;
  for (const Node neighbour : neighbours) {
    const Node other = *last = block_of[neighbour];
    last += other < block ? 1 : 0;
    least = std::min(least, other);
  }
  if (last - first > most_picked) {
    last = std::unique(first, last);
    std::sort(first, last);
    return {first, std::unique(first, last)};
  }
  Node* picked = scratch.data();
  while (least < block) {
    *picked++ = least++;
    // Subtracting makes the values already picked wrap round to large unsigned numbers.
    auto gap = static_cast<unsigned>(block - least);
    for (const Node other : std::span(first, last)) {
      gap = std::min(gap, static_cast<unsigned>(other - least));
    }
    least += static_cast<Node>(gap);
  }
  return {scratch.data(), picked};
}

}  // namespace

EliminationTree tree_of_draft(Draft draft, Tasks& tasks) {
  const Index size = std::ssize(draft.order);
  std::vector<Node> blocks_before((size + nodes_per_pass - 1) / nodes_per_pass + 1, 0);
  tasks.for_ranges(size, nodes_per_pass, [&](Index begin, Index end) {
    const Index inside =
        std::count(&draft.links[begin], &draft.links[end - 1] + 1, Draft::inside_block);
    blocks_before[begin / nodes_per_pass + 1] = static_cast<Node>(end - begin - inside);
  });
  std::partial_sum(blocks_before.begin(), blocks_before.end(), blocks_before.begin());

  const Node blocks = blocks_before.back();
  EliminationTree tree{std::move(draft.order), Buffer<Node>(blocks + 1), Buffer<Node>(blocks), {}};
  tasks.for_ranges(size, nodes_per_pass, [&](Index begin, Index end) {
    Node block = blocks_before[begin / nodes_per_pass];
    for (Index position = begin; position < end; ++position) {
      if (draft.links[position] == Draft::inside_block) continue;
      tree.starts[block] = static_cast<Node>(position);
      tree.parents[block] = std::exchange(draft.links[position], block);
      ++block;
    }
  });
  tree.starts[blocks] = static_cast<Node>(size);
  tasks.for_ranges(blocks, nodes_per_pass, [&](Index begin, Index end) {
    for (Index block = begin; block < end; ++block) {
      if (tree.parents[block] >= 0) tree.parents[block] = draft.links[tree.parents[block]];
    }
  });
  return tree;
}

// A node is in the boundary of the blocks on the paths from its earlier neighbours up to its own
// block. Adding its weight where each path starts, and taking it off where that path meets the next
// one in postorder, makes every boundary a sum over a subtree.
void count_boundaries(const Pattern& graph, std::span<const Node> weights, EliminationTree& tree,
                      Tasks& tasks) {
  Buffer<Node> block_of(graph.columns);
  const auto nodes_of = [&](Index block) {
    return std::span(tree.order).subspan(tree.starts[block], tree.pivots(static_cast<Node>(block)));
  };
  tasks.for_ranges(tree.blocks(), blocks_per_task, [&](Index begin, Index end) {
    for (Index block = begin; block < end; ++block) {
      for (const Node node : nodes_of(block)) block_of[node] = static_cast<Node>(block);
    }
  });

  tree.boundaries.assign(tree.blocks(), 0);
  Buffer<Node> from_later_tasks(tree.blocks(), 0);
  tasks.for_ranges(tree.blocks(), blocks_per_task, [&](Index begin, Index end) {
    const auto add = [&](Node block, Node amount) {
      if (block >= begin) {
        tree.boundaries[block] += amount;
      } else {
        std::atomic_ref(from_later_tasks[block]).fetch_add(amount, std::memory_order_relaxed);
      }
    };
    Buffer<Node> nodes;  // Those of leaves have no earlier neighbours.
    nodes.reserve(tree.starts[end] - tree.starts[begin]);
    for (Index block = std::max<Index>(begin, 1); block < end; ++block) {
      if (tree.parents[block - 1] != block) continue;
      nodes.insert(nodes.end(), nodes_of(block).begin(), nodes_of(block).end());
    }
    Buffer<Node> scratch(2 * most_picked);
    for (Node i = 0, count = static_cast<Node>(nodes.size()); i < count; ++i) {
      prefetch_ahead(graph, nodes.data(), i, count);
      const Node block = block_of[nodes[i]];
      const Node weight = weights.empty() ? 1 : weights[nodes[i]];
      const std::span<const Node> starts =
          earlier_blocks(graph, block_of, nodes[i], block, scratch);
      for (std::size_t k = 0; k < starts.size(); ++k) {
        Node meeting = block;
        if (k + 1 < starts.size()) {
          for (meeting = starts[k]; meeting < starts[k + 1];) meeting = tree.parents[meeting];
        }
        add(starts[k], weight);
        add(meeting, -weight);
      }
    }
  });
  for (Node block = 0; block < tree.blocks(); ++block) {
    tree.boundaries[block] += from_later_tasks[block];
    if (tree.parents[block] >= 0) tree.boundaries[tree.parents[block]] += tree.boundaries[block];
  }
}

}  // namespace gmrf::ordering
