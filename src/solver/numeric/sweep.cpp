#include "solver/numeric/sweep.hpp"

#include <optional>

#include "solver/symbolic/memory_plan.hpp"
#include "support/subnormals.hpp"

namespace gmrf {
namespace {

/// A front with fewer rows is finished before other threads could be of use.
constexpr Index fewest_rows_to_share = 320;
/// The same for one right-hand side, which takes far less arithmetic.
constexpr Index fewest_rows_to_share_one_side = 768;
/// A factor of fewer doubles stays in cache from one sweep to the next.
constexpr Index cached_factor_size = 1 << 20;

}  // namespace

Sweep::Sweep(const Factor& factor, Kind kind, Tasks& tasks, Index sides, const Paths* paths)
    : structure_(*factor.structure_),
      columns_(const_cast<double*>(factor.entries_.data())),  // Written by Kind::factor alone.
      workspace_(factor.workspace_),
      tasks_(tasks),
      kind_(kind),
      paths_(paths),
      slot_kind_(kind == Kind::solve ? vector_slot : matrix_slot),
      slot_scale_(kind == Kind::solve ? dense::Sides::size(1, sides) : 1),
      fewest_shared_rows_(sides == 1 ? fewest_rows_to_share_one_side : fewest_rows_to_share),
      prefetches_(structure_.factor_size > cached_factor_size && paths == nullptr),
      flushes_(kind != Kind::solve && factor.flushes_),
      exports_(workspace_, structure_.branches.size() > 1 ? std::ssize(structure_.branches) : 0) {
  count_kept_memory(input_bytes(structure_) + 1.0 * sizeof(double) * structure_.factor_size);
}

void Sweep::run_branch(Index b, BranchWork work) {
  const Branch& branch = structure_.branches[b];
  const Index stack = branch.stack_size[slot_kind_] * slot_scale_;
  const Index scratch = kind_ == Kind::invert  ? branch.inversion_scratch
                        : kind_ == Kind::solve ? dense::padded(branch.most_pivots) * slot_scale_
                                               : 0;
  const Workspace::Block block(
      workspace_, stack + scratch + Workspace::doubles_for<dense::Child>(branch.most_children));
  std::optional<FlushScope> scope;
  if (flushes_) scope.emplace();
  work({branch, block.data(), block.data() + stack,
        reinterpret_cast<dense::Child*>(block.data() + stack + scratch)});
  scope.reset();
  tasks_.advance(branch.seconds);
}

void Sweep::reserve_exports(Index b) {
  const Index size = structure_.branches[b].export_size[slot_kind_] * slot_scale_;
  exports_.items()[b] = Workspace::Block(workspace_, size);
}

void Sweep::climb(BranchWork work) {
  if (structure_.branches.size() == 1) return run_branch(0, work);
  const Workspace::Array<Index> counters(workspace_, std::ssize(structure_.branches));
  tasks_.climb(structure_.branch_parents, counters.items(), [&](Index b) {
    if (!includes_branch(b)) return;
    reserve_exports(b);
    run_branch(b, work);
    for_each_child(structure_.branches, b, [&](Index child) { exports_.items()[child] = {}; });
  });
}

void Sweep::descend(BranchWork work) {
  if (structure_.branches.size() == 1) return run_branch(0, work);
  const auto step = [&](Index b, Spawn spawn) {
    for_each_child(structure_.branches, b, [&](Index child) {
      if (includes_branch(child)) reserve_exports(child);
    });
    run_branch(b, work);
    exports_.items()[b] = {};
    for_each_child(structure_.branches, b, [&](Index child) {
      if (includes_branch(child)) spawn(child);
    });
  };
  const Index root = std::ssize(structure_.branches) - 1;
  if (tasks_.threads() > 1) return tasks_.spawn_from(root, step);
  for (Index b = root; b >= 0; --b) {
    if (includes_branch(b)) step(b, [](Index /*child*/) {});
  }
}

}  // namespace gmrf
