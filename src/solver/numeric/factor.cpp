// The numeric factorisation, by either back end, and what its diagonal tells.
#include "solver/numeric/factor.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>

#include "solver/numeric/sweep.hpp"
#include "solver/suitesparse/cholmod_factor.hpp"
#include "solver/symbolic/memory_plan.hpp"

namespace gmrf {
namespace {

/// Gaps between blocks can make the workspace need more than its blocks come to. What is never
/// touched costs nothing, so it is reserved generously.
Index workspace_chunk(const Structure& structure, const Options& options) {
  constexpr Index smallest = 4096;
  return 2 * workspace_size(structure, usable_threads(options.threads)) + smallest;
}

Buffer<double> allocate_factor(const Structure& structure, const Options& options) {
  const MemoryBudget budget(options);
  count_kept_memory(input_bytes(structure));
  const double peak = peak_bytes(structure, options.backend, usable_threads(options.threads));
  require_memory("the factorisation", peak - input_bytes(structure));
  Buffer<double> entries(structure.factor_size + dense::overread);
  std::fill_n(entries.end() - dense::overread, dense::overread, 0.0);
  return entries;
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

/// visit(position, 1/L_jj) for the pivots of one branch.
template <class Visitor>
void for_each_pivot(const Structure& structure, const Branch& branch, const double* entries,
                    const Visitor& visit) {
  for (Node s = branch.begin; s < branch.end; ++s) {
    const Supernode& supernode = structure.supernodes[s];
    for (Node j = 0; j < supernode.pivots; ++j) {
      visit(supernode.first + j,
            entries[supernode.columns + dense::Front::offset(supernode.pivots, j, j)]);
    }
  }
}

}  // namespace

Factor::Factor(std::shared_ptr<const Structure> structure, const Options& options)
    : structure_(std::move(structure)),
      backend_(options.backend),
      entries_(allocate_factor(*structure_, options)),
      workspace_(workspace_chunk(*structure_, options)) {}

bool Factor::factorise(std::span<const double> values, Tasks& tasks) {
  const Structure& structure = *structure_;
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
  return factorise(StoredValues{values.data(), structure.sources.data()}, tasks);
}

void Factor::refactor(const SparseMatrix& matrix, Tasks& tasks) {
  if (!factorise(matrix.values, tasks)) throw_not_positive_definite(*this, matrix, tasks);
}

bool Factor::factorise(const StoredValues& matrix, Tasks& tasks) {
  return factorise_natively(matrix, true, nullptr, tasks);
}

// The nodes that are left have no pivots to show their scale, so the entries must.
bool Factor::factorise_in_part(std::span<const double> values, RootVisitor visit_root,
                               Tasks& tasks) {
  const bool may_flush = std::ranges::all_of(
      values, [](double value) { return value == 0 || dense::is_moderate(std::abs(value)); });
  return factorise_natively({values.data(), structure_->sources.data()}, may_flush, &visit_root,
                            tasks);
}

// The kernel checks each pivot anyway, so it is cheaper to start again on the rare matrix with an
// extreme one than to inspect every matrix first.
bool Factor::factorise_natively(const StoredValues& matrix, bool may_flush,
                                const RootVisitor* visit_root, Tasks& tasks) {
  const Structure& structure = *structure_;
  tasks.begin(Phase::factor, structure.seconds);
  std::atomic<bool> are_positive{true};
  std::atomic<bool> are_moderate{true};
  flushes_ = may_flush;
  Sweep(*this, Sweep::Kind::factor, tasks).up([&](const Visit& visit) {
    if (!are_moderate) return;
    const Supernode& supernode = visit.supernode;
    const dense::Entries entries{.values = matrix.values,
                                 .sources = matrix.sources + supernode.first_entry,
                                 .targets = structure.targets.data() + supernode.first_entry,
                                 .count = supernode.entry_count,
                                 .shift = matrix.shift.empty() ? nullptr : matrix.shift.data(),
                                 .shift_step = matrix.shift.size() > 1 ? 1 : 0,
                                 .nodes = &structure.order[supernode.first]};
    const dense::Pivots pivots =
        dense::factor_front(visit.front, entries, visit.children, visit.team);
    if (!pivots.are_positive) are_positive = false;
    if (!pivots.are_moderate && may_flush) are_moderate = false;
    if (visit_root != nullptr && supernode.parent < 0)
      (*visit_root)(visit.index, visit.front.update);
  });
  return are_moderate ? are_positive.load() : factorise_natively(matrix, false, visit_root, tasks);
}

Buffer<double> Factor::pivots(Tasks& tasks) const {
  const Structure& structure = *structure_;
  Buffer<double> result(structure.size());
  tasks.for_each(std::ssize(structure.branches), [&](Index b) {
    for_each_pivot(structure, structure.branches[b], entries_.data(), [&](Node at, double inverse) {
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
    for_each_pivot(structure, structure.branches[b], entries_.data(), [&](Node, double inverse) {
      if (inverse > 0) product *= inverse;
      if (product > safe || product < 1 / safe) sum -= std::log(std::exchange(product, 1));
    });
    sums.items()[b] = sum - std::log(product);
  });
  return 2 * std::accumulate(sums.items().begin(), sums.items().end(), 0.0);
}

}  // namespace gmrf
