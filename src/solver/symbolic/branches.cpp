#include "solver/symbolic/branches.hpp"

#include <algorithm>
#include <utility>

#include "solver/ordering/front_cost.hpp"

namespace gmrf {
namespace {

/// Enough branches to keep 64 threads busy to the end.
constexpr double wanted_branches = 256;
/// Handing a shorter branch to another thread would take as long as computing it.
constexpr double shortest_branch_seconds = 40e-6;
/// A shorter job is one branch, since it would end before other threads had woken.
constexpr double shortest_shared_seconds = 150e-6;

struct Subtree {
  double seconds = 0;
  Node fronts = 1;
};

/// Every front's subtree, and last the whole forest, as the subtree of a front that does not exist.
Buffer<Subtree> measure_subtrees(const Buffer<FrontTree::Front>& fronts) {
  Buffer<Subtree> subtrees(fronts.size() + 1);
  for (std::size_t f = 0; f < fronts.size(); ++f) {
    subtrees[f].seconds += front_seconds(fronts[f].pivots, fronts[f].boundary);
    Subtree& above = fronts[f].parent < 0 ? subtrees.back() : subtrees[fronts[f].parent];
    above.seconds += subtrees[f].seconds;
    above.fronts += subtrees[f].fronts;
  }
  return subtrees;
}

/// Each front's number in a postorder that has the heavy children (those above `grain`) first, the
/// heaviest leading. That keeps few update matrices waiting, and light children next to the parent.
Buffer<Node> postorder(const Buffer<FrontTree::Front>& fronts, const Buffer<Subtree>& subtrees,
                       double grain) {
  const auto count = static_cast<Node>(fronts.size());
  struct Free {
    Node begin;
    Node end;
  };
  Buffer<Free> free(count + 1);  // The numbers in a subtree that its children have yet to take.
  Buffer<Node> numbers(count);
  free[count] = {0, count};
  const auto place = [&](Node f, bool at_start) {
    Free& above = free[fronts[f].parent < 0 ? count : fronts[f].parent];
    const Node size = subtrees[f].fronts;
    const Node begin =
        at_start ? std::exchange(above.begin, above.begin + size) : above.end -= size;
    numbers[f] = begin + size - 1;
    free[f] = {begin, numbers[f]};
  };
  std::vector<Node> heavy;
  for (Node f = count - 1; f >= 0; --f) {
    if (subtrees[f].seconds > grain) heavy.push_back(f);
  }
  const auto is_heavier = [&](Node a, Node b) { return subtrees[a].seconds > subtrees[b].seconds; };
  if (!std::ranges::is_sorted(heavy, is_heavier)) std::ranges::stable_sort(heavy, is_heavier);
  for (const Node f : heavy) place(f, true);
  for (Node f = count - 1; f >= 0; --f) {
    if (subtrees[f].seconds <= grain) place(f, false);
  }
  return numbers;
}

/// Makes branches of heavy supernode `top` and of its light children, which are all that lies
/// between it and the last branch. `top` may be the one above the roots.
void add_branches(Node top, const Buffer<double>& subtree_seconds, double grain,
                  Structure& structure) {
  std::vector<Branch>& branches = structure.branches;
  const Buffer<Supernode>& supernodes = structure.supernodes;
  const bool exists = top < std::ssize(supernodes);
  Branch next{.begin = branches.empty() ? 0 : branches.back().end};
  const auto close = [&](Node end) {
    next.end = end;
    next.first_descendant = std::ssize(branches);
    branches.push_back(std::exchange(next, {.begin = end}));
  };
  for (Node s = next.begin; s < top; ++s) {
    if (supernodes[s].parent != (exists ? top : -1)) continue;
    next.seconds += subtree_seconds[s];
    // The last few are not worth a task, and stay with their parent.
    if (next.seconds >= (s + 1 < top ? grain / 2 : grain / 8)) close(s + 1);
  }
  if (exists) next.seconds += front_seconds(supernodes[top].pivots, supernodes[top].boundary());
  next.end = exists ? top + 1 : top;

  const Node first = exists ? supernodes[top].first_descendant : 0;
  next.first_descendant =
      std::ranges::lower_bound(branches, first, {}, &Branch::begin) - branches.begin();
  const bool is_chain =
      !branches.empty() && branches.back().first_descendant == next.first_descendant;
  if (is_chain && (branches.back().seconds < grain || !exists)) {
    branches.back().end = next.end;
    branches.back().seconds += next.seconds;
  } else {
    branches.push_back(next);
  }
}

}  // namespace

Buffer<Node> arrange_in_branches(const Buffer<FrontTree::Front>& fronts, Structure& structure) {
  const auto count = static_cast<Node>(fronts.size());
  const Buffer<Subtree> subtrees = measure_subtrees(fronts);
  structure.seconds = subtrees.back().seconds;
  const double grain = structure.seconds < shortest_shared_seconds
                           ? 8 * shortest_shared_seconds
                           : std::max(shortest_branch_seconds, structure.seconds / wanted_branches);
  Buffer<Node> numbers = postorder(fronts, subtrees, grain);

  structure.supernodes.resize(count);
  Buffer<double> subtree_seconds(count);
  for (Node f = 0; f < count; ++f) {
    Supernode& supernode = structure.supernodes[numbers[f]];
    supernode.pivots = fronts[f].pivots;
    supernode.map.rows = fronts[f].boundary;
    supernode.parent = fronts[f].parent < 0 ? -1 : numbers[fronts[f].parent];
    supernode.first_descendant = numbers[f] + 1 - subtrees[f].fronts;
    subtree_seconds[numbers[f]] = subtrees[f].seconds;
  }
  for (Node s = 0; s <= count; ++s) {
    if (s == count || subtree_seconds[s] > grain)
      add_branches(s, subtree_seconds, grain, structure);
  }
  structure.branch_parents.assign(structure.branches.size(), -1);
  for (Index b = 0; b < std::ssize(structure.branches); ++b) {
    for_each_child(structure.branches, b,
                   [&](Index child) { structure.branch_parents[child] = b; });
  }
  return numbers;
}

}  // namespace gmrf
