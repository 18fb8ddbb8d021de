#include "analysis/ordering/blocks.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <vector>

#include "analysis/ordering/grain.hpp"

namespace gmrf::ordering {
namespace {

constexpr Index blocks_per_task = 1024;

/// The blocks before `block` in which `node` has a neighbour, sorted and without repeats.
std::span<const Node> earlier_blocks(const Pattern& graph, const Buffer<Node>& block_of, Node node,
                                     Node block, Buffer<Node>& scratch) {
  const std::span<const Node> neighbours = graph.column(node);
  if (scratch.size() < neighbours.size()) scratch.resize(neighbours.size());
  Node* last = scratch.data();
  Node previous = block;
  for (const Node neighbour : neighbours) {
    const Node other = block_of[neighbour];
    *last = other;
    last += static_cast<int>(other < block) & static_cast<int>(other != previous);
    previous = other < block ? other : previous;
  }
  std::sort(scratch.data(), last);
  return {scratch.data(), std::unique(scratch.data(), last)};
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
    Buffer<Node> scratch;
    for (auto block = static_cast<Node>(begin); block < end; ++block) {
      if (block == 0 || tree.parents[block - 1] != block) continue;  // A leaf.
      for (const Node node : nodes_of(block)) {
        const Node weight = weights.empty() ? 1 : weights[node];
        const std::span<const Node> starts = earlier_blocks(graph, block_of, node, block, scratch);
        for (std::size_t k = 0; k < starts.size(); ++k) {
          Node meeting = block;
          if (k + 1 < starts.size()) {
            for (meeting = starts[k]; meeting < starts[k + 1];) meeting = tree.parents[meeting];
          }
          add(starts[k], weight);
          add(meeting, -weight);
        }
      }
    }
  });
  for (Node block = 0; block < tree.blocks(); ++block) {
    tree.boundaries[block] += from_later_tasks[block];
    if (tree.parents[block] >= 0) tree.boundaries[tree.parents[block]] += tree.boundaries[block];
  }
}

}  // namespace gmrf::ordering
