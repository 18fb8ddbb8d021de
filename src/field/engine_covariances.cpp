// Entries of Σ: those of Λ̃⁻¹, and each correction's share.
#include <cmath>

#include "field/engine.hpp"
#include "sparse/algebra.hpp"
#include "support/constants.hpp"

namespace gmrf {
namespace {

/// A variance that corrections have cancelled down to rounding is zero. One that overflowed is not.
double settled(double variance, double uncorrected) {
  return std::isfinite(variance) && variance <= 16 * epsilon * uncorrected ? 0 : variance;
}

}  // namespace

void Engine::with_inverse(Tasks& tasks, FunctionRef<void(const Inverse&)> use) const {
  const auto factored = [&] { return alterations().applied_to(*base_->precision, tasks); };
  use(Inverse(*base_->factor, factored, definition_.options, tasks));
}

double Engine::corrected(double entry, Node i, Node j) const {
  if (base_->is_determined[i] || base_->is_determined[j]) return 0;
  double sum = entry;
  for (const auto& correction : corrections_) sum += correction->covariance(i, j);
  return i == j ? settled(sum, entry) : sum;
}

void Engine::variances(std::span<double> result, Tasks& tasks) const {
  const Buffer<double>& base = base_->variances.get([&] {
    Buffer<double> diagonal(result.size());
    base_->factor->inverse_diagonal(diagonal, tasks);
    return diagonal;
  });
  if (corrections_.empty()) return copy_columns(base, result, tasks);
  tasks.for_ranges(std::ssize(result), columns_per_task, [&](Index begin, Index end) {
    std::copy(base.begin() + begin, base.begin() + end, result.begin() + begin);
    for (const auto& correction : corrections_) {
      correction->add_variances(begin, result.subspan(begin, end - begin));
    }
    for (Index i = begin; i < end; ++i) result[i] = settled(result[i], base[i]);
  });
  for_each_determined([&](Node node, Node /*constraint*/) { result[node] = 0; });
}

void Engine::variances(SparseMatrix columns, std::span<double> result, Tasks& tasks) const {
  for (Index e = 0; !corrections_.empty() && e < std::ssize(columns.values); ++e) {
    if (base_->is_determined[columns.pattern->indices[e]]) columns.values[e] = 0;
  }
  with_inverse(tasks, [&](const Inverse& inverse) { inverse.forms(columns, result); });
  tasks.for_ranges(std::ssize(result), columns_per_task, [&](Index begin, Index end) {
    for (Index k = begin; k < end; ++k) {
      double sum = result[k];
      for (const auto& correction : corrections_) sum += correction->form(columns, k);
      result[k] = settled(sum, std::abs(result[k]));
    }
  });
}

Buffer<double> Engine::covariances(std::span<const NodePair> pairs, Tasks& tasks) const {
  Buffer<double> result;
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

SparseMatrix Engine::covariance_on_pattern(Tasks& tasks) const {
  const std::shared_ptr<const Pattern>& pattern = definition_.precision->pattern;
  if (pattern != base_->precision->pattern) {
    Buffer<NodePair> pairs;
    pairs.reserve(pattern->entries());
    for_each_entry(*definition_.precision, [&](Node i, Node j, double /*value*/) {
      pairs.push_back({std::max(i, j), std::min(i, j)});
    });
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
