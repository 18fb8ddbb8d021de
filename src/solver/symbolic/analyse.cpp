#include "solver/symbolic/analyse.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "gmrf/support/errors.hpp"
#include "solver/ordering/ordering.hpp"
#include "solver/symbolic/branches.hpp"
#include "solver/symbolic/front_rows.hpp"
#include "solver/symbolic/memory_plan.hpp"

namespace gmrf {
namespace {

constexpr Index blocks_per_task = 4096;

/// Gives the nodes their positions: supernode by supernode, and within one, block by block.
void number_nodes(const EliminationTree& tree, const FrontTree& fronts,
                  const Buffer<Node>& supernode_of_front, Structure& structure, Tasks& tasks) {
  Buffer<Node> next(structure.supernodes.size());
  Node eliminated = 0;
  for (std::size_t s = 0; s < next.size(); ++s) {
    next[s] = structure.supernodes[s].first = eliminated;
    eliminated += structure.supernodes[s].pivots;
  }
  Buffer<Node> block_positions(tree.blocks());
  for (Node b = 0; b < tree.blocks(); ++b) {
    Node& position = next[supernode_of_front[fronts.front_of_block[b]]];
    block_positions[b] = std::exchange(position, position + tree.pivots(b));
  }

  const Node size = structure.size();
  structure.order.resize(size);
  structure.supernode_at.resize(eliminated);
  structure.position.resize(size);
  if (eliminated < size) std::ranges::fill(structure.position, -1);
  tasks.for_ranges(tree.blocks(), blocks_per_task, [&](Index begin, Index end) {
    for (Index b = begin; b < end; ++b) {
      for (Node k = tree.starts[b], at = block_positions[b]; k < tree.starts[b + 1]; ++k, ++at) {
        structure.order[at] = tree.order[k];
        structure.position[tree.order[k]] = at;
      }
    }
  });
  tasks.for_ranges(std::ssize(next), blocks_per_task, [&](Index begin, Index end) {
    for (Index s = begin; s < end; ++s) {
      const Supernode& supernode = structure.supernodes[s];
      std::fill_n(&structure.supernode_at[supernode.first], supernode.pivots, static_cast<Node>(s));
    }
  });
  for (Node node = 0; eliminated < size; ++node) {
    if (structure.position[node] >= 0) continue;
    structure.order[eliminated] = node;
    structure.position[node] = eliminated++;
  }
}

std::shared_ptr<const Structure> lay_out(std::shared_ptr<const Pattern> pattern,
                                         const EliminationTree& tree, Tasks& tasks) {
  if (pattern->entries() > std::numeric_limits<std::uint32_t>::max()) {
    throw InvalidInput("the precision has " + std::to_string(pattern->entries()) +
                       " entries; the limit is 2^32 - 1");
  }
  auto structure = std::make_shared<Structure>();
  structure->pattern = std::move(pattern);
  const FrontTree fronts = amalgamate(tree);
  number_nodes(tree, fronts, arrange_in_branches(fronts.fronts, *structure), *structure, tasks);
  find_front_rows(*structure, tasks);
  plan_memory(*structure, tasks);
  return structure;
}

}  // namespace

std::shared_ptr<const Structure> analyse(std::shared_ptr<const Pattern> pattern,
                                         const Options& options, Tasks& tasks) {
  tasks.begin(Phase::analyse, 0);
  const EliminationTree tree = find_ordering(*pattern, options, tasks);
  return lay_out(std::move(pattern), tree, tasks);
}

std::shared_ptr<const Structure> analyse_in_order(std::shared_ptr<const Pattern> pattern,
                                                  std::span<const Node> order, Tasks& tasks) {
  tasks.begin(Phase::analyse, 0);
  const EliminationTree tree = tree_of_ordering(*pattern, order, tasks);
  return lay_out(std::move(pattern), tree, tasks);
}

const std::shared_ptr<const Pattern>& analysed_pattern(const Structure& structure) {
  return structure.pattern;
}

bool is_in_fill(const Structure& structure, Node i, Node j) {
  const auto [column, row] = std::minmax(structure.position[i], structure.position[j]);
  return structure.front_row(structure.supernodes[structure.supernode_at[column]], row) >= 0;
}

double path_entries(const Structure& structure, Node node) {
  double entries = 0;
  for (Node s = structure.supernode_at[structure.position[node]]; s >= 0;) {
    const Supernode& supernode = structure.supernodes[s];
    entries += dense::Front::columns_size(supernode.pivots, supernode.boundary());
    s = supernode.parent;
  }
  return entries;
}

Node elimination_position(const Structure& structure, Node node) {
  return structure.position[node];
}

}  // namespace gmrf
