#include "solver/symbolic/storage_plan.hpp"

#include "solver/symbolic/memory_plan.hpp"

namespace gmrf {
namespace {

/// A factor of fewer doubles is not worth factoring twice.
constexpr Index least_dropped_factor = 1 << 22;
/// Each thread gets at least this many dropped subtrees, so that the threads end together.
constexpr Index subtrees_per_thread = 16;
/// Unless memory is short, a subtree is kept if its estimated time for each double is above this.
/// That keeps the large fronts of three dimensions, where dropping costs more and saves less.
constexpr double cheap_seconds_each = 3.5e-9;
/// A plan is relied on to fit only if it leaves room for this many vectors.
constexpr double spare_vectors = 16;

}  // namespace

StoragePlan plan_dropping(const Structure& structure, Index limit, double seconds_each) {
  const std::vector<Branch>& branches = structure.branches;
  StoragePlan plan{std::vector<StoragePlan::Place>(branches.size())};
  for (Index b = std::ssize(branches) - 1; b >= 0; --b) {
    const Index first = branches[b].first_descendant;
    const Index size = branches[b].columns_end - branches[first].columns;
    if (size == 0 || size > limit) continue;
    double seconds = 0;
    for (Index member = first; member <= b; ++member) seconds += branches[member].seconds;
    if (seconds > seconds_each * size) continue;
    plan.largest_subtree = std::max(plan.largest_subtree, size);
    for (Index member = first; member <= b; ++member)
      plan.places[member] = {b, branches[member].columns - branches[first].columns};
    b = first;
  }
  for (std::size_t b = 0; b < plan.places.size(); ++b) {
    if (plan.places[b].subtree != StoragePlan::kept) continue;
    plan.places[b].offset = plan.kept_size;
    plan.kept_size += branches[b].columns_end - branches[b].columns;
  }
  return plan;
}

StoragePlan plan_storage(const Structure& structure, Keep keep, const Options& options) {
  const MemoryBudget budget(options);
  count_kept_memory(input_bytes(structure));
  const int threads = usable_threads(options.threads);
  const double whole = peak_bytes(structure, options.backend, threads) - input_bytes(structure);
  // Each thread holds one subtree, and the pivots of all are saved.
  const auto bytes = [&](const StoragePlan& plan) {
    if (plan.is_whole()) return whole;
    const Index held = plan.kept_size + threads * plan.largest_subtree + structure.size();
    return whole - 1.0 * sizeof(double) * (structure.factor_size - held);
  };
  const bool may_drop = keep != Keep::whole && options.backend == Backend::native;
  const bool pays = may_drop && keep == Keep::top && structure.factor_size >= least_dropped_factor;
  const Index share = structure.factor_size / threads;
  StoragePlan plan =
      plan_dropping(structure, pays ? share / subtrees_per_thread : 0, cheap_seconds_each);
  // Callers also hold right-hand sides, scales and results, and perhaps an altered matrix.
  const double spare = input_bytes(structure) + spare_vectors * sizeof(double) * structure.size();
  if (may_drop && bytes(plan) + spare > memory_left(options)) {
    for (Index subtrees = subtrees_per_thread; subtrees > 1; subtrees /= 2) {
      StoragePlan other = plan_dropping(structure, share / subtrees);
      if (bytes(other) < bytes(plan)) plan = std::move(other);
    }
  }
  require_memory("the factorisation", bytes(plan));
  return plan;
}

}  // namespace gmrf
