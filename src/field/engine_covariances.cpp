// Entries of Σ: those of Λ̃⁻¹, and each correction's share.
#include <cmath>
#include <ranges>

#include "field/engine.hpp"
#include "sparse/algebra.hpp"
#include "support/constants.hpp"

namespace gmrf {
namespace {

/// A variance that corrections have cancelled down to rounding is zero. One that overflowed is not.
double settled(double variance, double uncorrected) {
  return std::isfinite(variance) && variance <= 16 * epsilon * uncorrected ? 0 : variance;
}

/// Σ on `set`, in which −1 stands for a fixed node.
void block_by_pairs(const Engine& engine, std::span<const Node> set, const MatrixSpan& block,
                    Tasks& tasks) {
  for (Index j = 0; j < block.columns; ++j) {
    Buffer<NodePair> pairs;
    for (Index i = 0; i <= j && set[j] >= 0; ++i)
      pairs.push_back({set[i] < 0 ? set[j] : set[i], set[j]});
    const Buffer<double> entries = engine.covariances(pairs, tasks);
    for (Index i = 0; i <= j; ++i)
      block(j, i) = block(i, j) = set[i] < 0 || set[j] < 0 ? 0 : entries[i];
  }
}

}  // namespace

void Engine::with_inverse(Tasks& tasks, FunctionRef<void(const Inverse&)> use) const {
  const auto factored = [&] { return alterations().applied_to(*base_->precision, tasks); };
  use(Inverse(*base_->factor, factored, definition_.options, tasks));
}

double Engine::corrected(double entry, Node i, Node j) const {
  if (is_determined_[i] || is_determined_[j]) return 0;
  double sum = entry;
  for (const auto& correction : corrections_) sum += correction->covariance(i, j);
  return i == j ? settled(sum, entry) : sum;
}

const Buffer<double>& Engine::base_variances(Tasks& tasks) const {
  return base_->variances.get([&] {
    Buffer<double> diagonal(definition_.free_size());
    base_->factor->inverse_diagonal(diagonal, tasks);
    return diagonal;
  });
}

void Engine::variances(std::span<double> result, Tasks& tasks) const {
  if (extended_covariance(tasks) != nullptr) {
    return variances(unit_columns(std::ssize(result), first_nodes(std::ssize(result))), result,
                     tasks);
  }
  const Buffer<double>& base = base_variances(tasks);
  if (corrections_.empty()) return copy_columns(base, result, tasks);
  tasks.for_ranges(std::ssize(result), columns_per_task, [&](Index begin, Index end) {
    std::copy(base.begin() + begin, base.begin() + end, result.begin() + begin);
    for (const auto& correction : corrections_) {
      correction->add_variances(begin, result.subspan(begin, end - begin));
    }
    for (Index i = begin; i < end; ++i) {
      result[i] = is_determined_[i] ? 0 : settled(result[i], base[i]);
    }
  });
}

void Engine::variances(SparseMatrix columns, std::span<double> result, Tasks& tasks) const {
  for (Index e = 0; definition_.constraints && e < std::ssize(columns.values); ++e) {
    if (is_determined_[columns.pattern->indices[e]]) columns.values[e] = 0;
  }
  if (const ExtendedEngine* extended = extended_covariance(tasks)) {
    return extended->variances(columns, result, tasks);
  }
  with_inverse(tasks, [&](const Inverse& inverse) { inverse.forms(columns, result); });
  std::atomic<bool> has_any_cancelled{false};
  tasks.for_ranges(std::ssize(result), columns_per_task, [&](Index begin, Index end) {
    for (Index k = begin; k < end; ++k) {
      double sum = result[k];
      for (const auto& correction : corrections_) sum += correction->form(columns, k);
      if (has_cancelled(sum, result[k])) has_any_cancelled = true;
      result[k] = settled(sum, std::abs(result[k]));
    }
  });
  if (has_any_cancelled && may_cancel())
    extended_on_demand(tasks).variances(columns, result, tasks);
}

Buffer<double> Engine::covariances(std::span<const NodePair> pairs, Tasks& tasks) const {
  Buffer<double> result;
  if (const ExtendedEngine* extended = extended_covariance(tasks)) {
    result = extended->covariances(pairs, tasks);
    for (const auto [pair, entry] : std::views::zip(pairs, result)) {
      if (is_determined_[pair.row] || is_determined_[pair.column]) entry = 0;
    }
    return result;
  }
  with_inverse(tasks, [&](const Inverse& inverse) { result = inverse.entries(pairs); });
  if (corrections_.empty()) return result;
  tasks.for_ranges(std::ssize(pairs), rows_per_task, [&](Index begin, Index end) {
    for (Index k = begin; k < end; ++k)
      result[k] = corrected(result[k], pairs[k].row, pairs[k].column);
  });
  return result;
}

void Engine::covariance_blocks(const NodeSets& sets, FunctionRef<MatrixSpan(Index)> result,
                               Tasks& tasks) const {
  if (extended_covariance(tasks) != nullptr) {
    for (Index k = 0; k < sets.count(); ++k) block_by_pairs(*this, sets[k], result(k), tasks);
    return;
  }
  with_inverse(tasks, [&](const Inverse& inverse) { inverse.blocks(sets, result); });
  if (corrections_.empty()) return;
  tasks.for_ranges(sets.count(), rows_per_task / 16, [&](Index begin, Index end) {
    for (Index k = begin; k < end; ++k) {
      const std::span<const Node> set = sets[k];
      const MatrixSpan block = result(k);
      for (Index j = 0; j < block.columns; ++j) {
        for (Index i = 0; i <= j; ++i) {
          if (set[i] < 0 || set[j] < 0) continue;
          block(j, i) = block(i, j) = corrected(block(i, j), set[i], set[j]);
        }
      }
    }
  });
}

SparseMatrix Engine::covariance_on(const std::shared_ptr<const Pattern>& pattern,
                                   Tasks& tasks) const {
  if (extended_covariance(tasks) != nullptr || pattern != base_->precision->pattern) {
    Buffer<NodePair> pairs;
    pairs.reserve(pattern->entries());
    for (Node j = 0; j < pattern->columns; ++j) {
      for (const Node i : pattern->column(j)) pairs.push_back({std::max(i, j), std::min(i, j)});
    }
    return {pattern, covariances(pairs, tasks)};
  }
  SparseMatrix inverse = base_->factor->inverse_on_pattern(tasks);
  if (corrections_.empty()) return inverse;
  tasks.for_ranges(pattern->columns, columns_per_task, [&](Index begin, Index end) {
    for (auto j = static_cast<Node>(begin); j < end; ++j) {
      for (Index e = pattern->starts[j]; e < pattern->starts[j + 1]; ++e) {
        inverse.values[e] = corrected(inverse.values[e], pattern->indices[e], j);
      }
    }
  });
  return inverse;
}

}  // namespace gmrf
