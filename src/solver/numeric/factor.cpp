// The numeric factorisation, by either back end, and what its diagonal tells.
#include "solver/numeric/factor.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>

#include "solver/numeric/substitution.hpp"
#include "solver/suitesparse/cholmod_factor.hpp"
#include "solver/symbolic/memory_plan.hpp"

namespace gmrf {
namespace {

/// Gaps between blocks can make the workspace need more than its blocks come to. What is never
/// touched costs nothing, so it is reserved generously.
Index workspace_chunk(const Structure& structure, const StoragePlan& plan, const Options& options) {
  constexpr Index smallest = 4096;
  const int threads = usable_threads(options.threads);
  return 2 * (workspace_size(structure, threads) + threads * plan.largest_subtree) + smallest;
}

/// Copies one column of CHOLMOD's factor. Rows that only one of the two layouts has are zeros.
void copy_column(const Structure& structure, Node column, std::span<const std::int64_t> rows,
                 const double* values, double* entries) {
  const Supernode& supernode = structure.supernodes[structure.supernode_at[column]];
  double* front = entries + supernode.columns;
  const Index j = column - supernode.first;
  if (j == 0) {
    std::fill_n(front, dense::Front::columns_size(supernode.pivots, supernode.boundary()), 0.0);
  }
  const std::span<const Node> boundary = structure.boundary_of(supernode);
  std::size_t below = 0;
  for (std::size_t e = 0; e < rows.size(); ++e) {
    Index i = rows[e] - supernode.first;
    if (i >= supernode.pivots) {
      while (below < boundary.size() && boundary[below] < rows[e]) ++below;
      if (below == boundary.size() || boundary[below] != rows[e]) continue;
      i = supernode.pivots + static_cast<Index>(below);
    }
    front[dense::Front::offset(supernode.pivots, i, j)] = e == 0 ? 1 / values[e] : values[e];
  }
}

/// visit(position, 1/L_jj) for the pivots of the front whose columns are `columns`.
template <class Visitor>
void for_each_pivot_of(const Supernode& supernode, const double* columns, const Visitor& visit) {
  for (Node j = 0; j < supernode.pivots; ++j)
    visit(supernode.first + j, columns[dense::Front::offset(supernode.pivots, j, j)]);
}

}  // namespace

Factor::Factor(const std::shared_ptr<const Structure>& structure, const Options& options, Keep keep)
    : Factor(structure, options, plan_storage(*structure, keep, options)) {}

Factor::Factor(std::shared_ptr<const Structure> structure, const Options& options, StoragePlan plan)
    : structure_(std::move(structure)),
      plan_(std::move(plan)),
      backend_(options.backend),
      workspace_(workspace_chunk(*structure_, plan_, options)) {
  const MemoryBudget budget(options);
  entries_.resize(plan_.kept_size + dense::overread);
  std::fill_n(entries_.end() - dense::overread, dense::overread, 0.0);
  if (!is_whole()) inverse_pivots_.resize(structure_->size());
}

bool Factor::factorise(std::span<const double> values, Tasks& tasks, const FirstSolve* first) {
  const Structure& structure = *structure_;
  if (first != nullptr &&
      (backend_ == Backend::cholmod || first->columns.columns > sides_per_sweep)) {
    first->write();
    if (!factorise(values, tasks)) return false;
    solve_forward(first->columns, tasks);
    return true;
  }
  if (backend_ == Backend::cholmod && structure.size() > 0) {
    tasks.begin(Phase::factor, 0);
    flushes_ = true;
    const auto copy = [&](Node column, std::span<const std::int64_t> rows, const double* numbers) {
      flushes_ &= dense::is_moderate(numbers[0] * numbers[0]);
      copy_column(structure, column, rows, numbers, entries_.data());
    };
    if (cholmod_factorise(*structure.pattern, values.data(), structure.order, tasks.threads(),
                          copy)) {
      return true;
    }
    // CHOLMOD stops at a bad pivot. Finding its direction takes the factor of the other nodes.
  }
  matrix_ = {values.data(), structure.sources.data()};
  return factorise_natively(true, nullptr, first, tasks);
}

void Factor::refactor(const SparseMatrix& matrix, Tasks& tasks, const FirstSolve* first) {
  if (!factorise(matrix.values, tasks, first)) throw_not_positive_definite(*this, matrix, tasks);
}

bool Factor::factorise(const StoredValues& matrix, Tasks& tasks) {
  matrix_ = matrix;
  return factorise_natively(true, nullptr, nullptr, tasks);
}

// The nodes that are left have no pivots to show their scale, so the entries must.
bool Factor::factorise_in_part(std::span<const double> values, RootVisitor visit_root,
                               Tasks& tasks) {
  const bool may_flush = std::ranges::all_of(
      values, [](double value) { return value == 0 || dense::is_moderate(std::abs(value)); });
  matrix_ = {values.data(), structure_->sources.data()};
  return factorise_natively(may_flush, &visit_root, nullptr, tasks);
}

dense::Pivots Factor::factor_front(const Visit& visit) const {
  const Supernode& supernode = visit.supernode;
  const dense::Entries entries{.values = matrix_.values,
                               .sources = matrix_.sources + supernode.first_entry,
                               .targets = structure_->targets.data() + supernode.first_entry,
                               .count = supernode.entry_count,
                               .shift = matrix_.shift.empty() ? nullptr : matrix_.shift.data(),
                               .shift_step = matrix_.shift.size() > 1 ? 1 : 0,
                               .nodes = &structure_->order[supernode.first]};
  return dense::factor_front(visit.front, entries, visit.children, visit.team);
}

// The kernel checks each pivot anyway, so it is cheaper to start again on the rare matrix with an
// extreme one than to inspect every matrix first.
bool Factor::factorise_natively(bool may_flush, const RootVisitor* visit_root,
                                const FirstSolve* first, Tasks& tasks) {
  if (first != nullptr) first->write();
  tasks.begin(Phase::factor, structure_->seconds);
  std::atomic<bool> are_positive{true};
  std::atomic<bool> are_moderate{true};
  flushes_ = may_flush;
  const auto factor = [&](const Visit& visit) {
    if (!are_moderate) return;
    const dense::Pivots pivots = factor_front(visit);
    if (!pivots.are_positive) are_positive = false;
    if (!pivots.are_moderate && may_flush) are_moderate = false;
    if (visit_root != nullptr && visit.supernode.parent < 0)
      (*visit_root)(visit.index, visit.front.update);
    if (is_whole()) return;
    for_each_pivot_of(visit.supernode, visit.front.diagonal.data,
                      [&](Node at, double inverse) { inverse_pivots_[at] = inverse; });
  };
  if (Sweep factoring(*this, Sweep::Kind::factor, tasks); first == nullptr) {
    factoring.up(factor);
  } else {
    Sweep solving(*this, Sweep::Kind::solve, tasks, first->columns.columns);
    const auto solve = [&](const Visit& visit) {
      if (are_moderate) Substitute<Substitution::forward>{*structure_, first->columns}(visit);
    };
    Sweep::climb({{factoring, factoring.upward(factor)}, {solving, solving.upward(solve)}});
  }
  return are_moderate ? are_positive.load() : factorise_natively(false, visit_root, first, tasks);
}

void Factor::factor_again(Index root, double* columns, Tasks& tasks) const {
  const auto factor = [&](const Visit& visit) { static_cast<void>(factor_front(visit)); };
  Sweep sweep(*this, Sweep::Kind::factor, tasks);
  sweep.climb_subtree(root, columns, sweep.upward(factor));
}

template <class Visitor>
void Factor::for_each_pivot(const Branch& branch, const Visitor& visit) const {
  for (Node s = branch.begin; s < branch.end; ++s) {
    const Supernode& supernode = structure_->supernodes[s];
    if (is_whole()) {
      for_each_pivot_of(supernode, entries_.data() + supernode.columns, visit);
      continue;
    }
    for (Node at = supernode.first; at < supernode.first + supernode.pivots; ++at)
      visit(at, inverse_pivots_[at]);
  }
}

Buffer<double> Factor::pivots(Tasks& tasks) const {
  const Structure& structure = *structure_;
  Buffer<double> result(structure.size());
  tasks.for_each(std::ssize(structure.branches), [&](Index b) {
    for_each_pivot(structure.branches[b], [&](Node at, double inverse) {
      result[structure.order[at]] = inverse > 0 ? 1 / (inverse * inverse) : 0;
    });
  });
  return result;
}

// A logarithm costs as much as twenty products, so it is taken only when the product nears the end
// of its range. No factor lies outside 1e±155.
double Factor::log_determinant(Tasks& tasks) const {
  constexpr double safe = 1e150;
  const Structure& structure = *structure_;
  const Workspace::Array<double> sums(workspace_, std::ssize(structure.branches));
  tasks.for_each(std::ssize(structure.branches), [&](Index b) {
    double sum = 0;
    double product = 1;
    for_each_pivot(structure.branches[b], [&](Node, double inverse) {
      if (inverse > 0) product *= inverse;
      if (product > safe || product < 1 / safe) sum -= std::log(std::exchange(product, 1));
    });
    sums.items()[b] = sum - std::log(product);
  });
  return 2 * std::accumulate(sums.items().begin(), sums.items().end(), 0.0);
}

}  // namespace gmrf
