#include "solver/symbolic/amalgamation.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "solver/ordering/front_cost.hpp"

namespace gmrf {
namespace {

/// Offsets within one front's columns have 32 bits.
constexpr Index most_front_entries = std::numeric_limits<std::uint32_t>::max();

/// A front with this many pivots has paid for its overhead.
constexpr double ample_pivots = 16;

struct Group {
  Node pivots;
  Node boundary;
  Node joined = -1;      ///< The later block that took it in, if one did.
  Node last_child = -1;  ///< The latest child that stayed a front of its own.
};

bool fits(Index pivots, Index boundary) {
  return dense::Front::columns_size(pivots, boundary) <= most_front_entries;
}

/// Whether `host` should take in `guest`, becoming a front with `boundary` rows below it.
bool is_worth_merging(const Group& guest, const Group& host, Index boundary) {
  const Index pivots = Index{guest.pivots} + host.pivots;
  const double extra = column_seconds(pivots, boundary) -
                       column_seconds(guest.pivots, guest.boundary) -
                       column_seconds(host.pivots, host.boundary);
  const double saved = overhead_seconds(guest.boundary) + overhead_seconds(host.boundary) -
                       overhead_seconds(boundary);
  // A thin host can still share its overhead with later blocks, so less is saved than it seems.
  // Otherwise a chain would merge into one front, since each single merge looks cheap.
  const double thickness = std::min<double>(guest.pivots, ample_pivots);
  return extra * thickness < saved * std::min<double>(host.pivots, thickness) &&
         fits(pivots, boundary);
}

Buffer<Group> merge_blocks(const EliminationTree& tree) {
  const Node blocks = tree.blocks();
  Buffer<Group> groups(blocks + 1);  // The last stands above the roots.
  for (Node b = 0; b < blocks; ++b) groups[b] = {tree.pivots(b), tree.boundaries[b]};
  for (Node b = 0; b < blocks; ++b) {
    Group& group = groups[b];
    const Node parent = tree.parents[b];
    if (parent >= 0 && is_worth_merging(group, groups[parent], groups[parent].boundary)) {
      group.joined = parent;
      groups[parent].pivots += group.pivots;
      continue;
    }
    // A root with a boundary is one clique of a Schur complement, which must not grow.
    if (parent < 0 && group.boundary > 0) continue;
    const Node sibling = std::exchange(groups[parent < 0 ? blocks : parent].last_child, b);
    if (sibling < 0) continue;
    const Index parent_rows = parent < 0 ? 0 : tree.pivots(parent) + tree.boundaries[parent];
    const Index boundary = std::min(Index{groups[sibling].boundary} + group.boundary, parent_rows);
    if (is_worth_merging(groups[sibling], group, boundary)) {
      groups[sibling].joined = b;
      group.pivots += groups[sibling].pivots;
      group.boundary = static_cast<Node>(boundary);
    }
  }
  return groups;
}

/// Appends a group as one front, or as a chain of them if it is too large.
void append_fronts(const Group& group, Buffer<FrontTree::Front>& fronts) {
  Node left = group.pivots;
  while (!fits(left, group.boundary)) {
    const auto pivots = static_cast<Node>(
        std::max<Index>(1, most_front_entries / 2 / (Index{left} + group.boundary)));
    left -= pivots;
    fronts.push_back({pivots, left + group.boundary, static_cast<Node>(fronts.size() + 1)});
  }
  fronts.push_back({left, group.boundary, -1});
}

}  // namespace

FrontTree amalgamate(const EliminationTree& tree) {
  const Buffer<Group> groups = merge_blocks(tree);
  const Node blocks = tree.blocks();
  FrontTree result{{}, Buffer<Node>(blocks)};
  result.fronts.reserve(blocks);
  for (Node b = 0; b < blocks; ++b) {
    if (groups[b].joined >= 0) continue;
    result.front_of_block[b] = static_cast<Node>(result.fronts.size());
    append_fronts(groups[b], result.fronts);
  }
  auto end = static_cast<Node>(result.fronts.size());
  for (Node b = blocks - 1; b >= 0; --b) {
    if (groups[b].joined >= 0) {
      result.front_of_block[b] = result.front_of_block[groups[b].joined];
      continue;
    }
    const Node parent = tree.parents[b];
    result.fronts[end - 1].parent = parent < 0 ? -1 : result.front_of_block[parent];
    end = result.front_of_block[b];
  }
  return result;
}

}  // namespace gmrf
