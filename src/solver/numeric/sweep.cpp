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
    : factor_(factor),
      structure_(*factor.structure_),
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
  count_kept_memory(input_bytes(structure_) + 1.0 * sizeof(double) * factor.plan_.kept_size);
}

void Sweep::run_branch(Index b, double* columns, BranchWork work) {
  const Branch& branch = structure_.branches[b];
  const Index stack = branch.stack_size[slot_kind_] * slot_scale_;
  const Index scratch = kind_ == Kind::invert  ? branch.inversion_scratch
                        : kind_ == Kind::solve ? dense::padded(branch.most_pivots) * slot_scale_
                                               : 0;
  const Workspace::Block block(
      workspace_, stack + scratch + Workspace::doubles_for<dense::Child>(branch.most_children));
  std::optional<FlushScope> scope;
  if (flushes_) scope.emplace();
  work({branch, columns, block.data(), block.data() + stack,
        reinterpret_cast<dense::Child*>(block.data() + stack + scratch)});
}

void Sweep::reserve_exports(Index b) {
  const Index size = structure_.branches[b].export_size[slot_kind_] * slot_scale_;
  exports_.items()[b] = Workspace::Block(workspace_, size);
}

void Sweep::step_up(Index b, double* columns, BranchWork work) {
  if (structure_.branches.size() == 1) return run_branch(b, columns, work);
  reserve_exports(b);
  run_branch(b, columns, work);
  for_each_child(structure_.branches, b, [&](Index child) { exports_.items()[child] = {}; });
}

void Sweep::step_down(Index b, double* columns, BranchWork work) {
  if (structure_.branches.size() == 1) return run_branch(b, columns, work);
  for_each_child(structure_.branches, b, [&](Index child) {
    if (includes_branch(child)) reserve_exports(child);
  });
  run_branch(b, columns, work);
  exports_.items()[b] = {};
}

void Sweep::climb_subtree(Index root, double* columns, BranchWork work) {
  for (Index b = structure_.branches[root].first_descendant; b <= root; ++b)
    step_up(b, columns + factor_.plan_.places[b].offset, work);
}

void Sweep::with_columns(Index b, Index direction, FunctionRef<void(Index, double*)> step) const {
  const auto& places = factor_.plan_.places;
  const auto run = [&](Index member, double* storage) {
    if (!includes_branch(member)) return;
    step(member, storage + places[member].offset);
    tasks_.advance(structure_.branches[member].seconds);
  };
  // Only Kind::factor writes them.
  if (places[b].subtree == StoragePlan::kept) run(b, const_cast<double*>(factor_.entries_.data()));
  if (places[b].subtree != b || !includes_branch(b)) return;
  const Workspace::Block block(workspace_, factor_.plan_.largest_subtree + dense::overread);
  if (kind_ != Kind::factor) factor_.factor_again(b, block.data(), tasks_);
  const Index first = structure_.branches[b].first_descendant;
  for (Index k = 0; k <= b - first; ++k) run(direction > 0 ? first + k : b - k, block.data());
}

void Sweep::climb(Stages stages) {
  const Sweep& lead = stages.begin()->sweep;
  const auto take_turn = [&](Index turn) {
    lead.with_columns(turn, 1, [&](Index b, double* columns) {
      for (const Stage& stage : stages) stage.sweep.step_up(b, columns, stage.work);
    });
  };
  const std::vector<Index>& parents = lead.structure_.branch_parents;
  if (parents.size() == 1) return take_turn(0);
  const Workspace::Array<Index> counters(lead.workspace_, std::ssize(parents));
  lead.tasks_.climb(parents, counters.items(), take_turn);
}

void Sweep::descend(Stages stages) {
  const Sweep& lead = stages.begin()->sweep;
  const auto take_turn = [&](Index turn, Spawn spawn) {
    lead.with_columns(turn, -1, [&](Index b, double* columns) {
      for (const Stage& stage : stages) stage.sweep.step_down(b, columns, stage.work);
    });
    if (lead.factor_.plan_.places[turn].subtree != StoragePlan::kept) return;
    for_each_child(lead.structure_.branches, turn, [&](Index child) {
      if (lead.includes_branch(child)) spawn(child);
    });
  };
  const Index root = std::ssize(lead.structure_.branches) - 1;
  if (root > 0 && lead.tasks_.threads() > 1) return lead.tasks_.spawn_from(root, take_turn);
  for (Index b = root; b >= 0; --b) take_turn(b, [](Index /*child*/) {});
}

}  // namespace gmrf
