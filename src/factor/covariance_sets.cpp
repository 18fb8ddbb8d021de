// Λ⁻¹ on sets of nodes: as blocks, or weighted into the variances of linear combinations.
#include <atomic>

#include "factor/covariance.hpp"
#include "sparse/algebra.hpp"
#include "sparse/components.hpp"

namespace gmrf {
namespace {

/// The cost of listing one pair, finding it in the fill and reading it.
constexpr double cost_per_pair = 2000;
/// Sets up to this size always go by pairs when there are many: their pairs are shared.
constexpr Index small_set = 32;
constexpr Index sets_per_task = 2048;

/// Whether column j, rather than column i, is the one to search for entry (i, j) of a symmetric
/// pattern. An intercept's column is as long as the matrix.
bool is_quicker_column(const Pattern& pattern, Node j, Node i) {
  return std::pair{pattern.column(j).size(), j} <= std::pair{pattern.column(i).size(), i};
}

/// Whether all the nodes of each column of `sets` are neighbours in `graph`.
bool are_cliques(const Pattern& sets, const Pattern& graph, Tasks& tasks) {
  std::atomic<bool> are_all{true};
  tasks.for_ranges(sets.columns, sets_per_task, [&](Index begin, Index end) {
    for (Index k = begin; k < end && are_all; ++k) {
      for (const Node j : sets.column(k)) {
        for (const Node i : sets.column(k)) {
          if (i != j && is_quicker_column(graph, j, i) && graph.find(i, j) < 0) are_all = false;
        }
      }
    }
  });
  return are_all;
}

/// The sets `which`, by their middle nodes, so that passes over them stay in the cache.
Buffer<Node> in_order_of_nodes(const Pattern& sets, std::span<const Node> which) {
  constexpr Node nodes_per_bucket = 256;
  Buffer<Node> buckets(which.size());
  for (std::size_t k = 0; k < which.size(); ++k) {
    const std::span<const Node> set = sets.column(which[k]);
    buckets[k] = set.empty() ? 0 : set[set.size() / 2] / nodes_per_bucket;
  }
  const Partition partition(std::move(buckets), sets.rows / nodes_per_bucket + 1);
  Buffer<Node> order(which.size());
  for (Index k = 0; k < std::ssize(order); ++k) order[k] = which[partition.item(k)];
  return order;
}

}  // namespace

Buffer<Node> Inverse::direct_sets(Index count,
                                  FunctionRef<std::span<const Node>(Index)> set) const {
  const auto direct_cost = [&](Index k) {
    double entries = 0;
    for (const Node node : set(k)) entries += node < 0 ? 0 : path_entries(structure_, node);
    return solve_cost_per_entry * std::min(entries, nonzeros_) + size_;
  };
  double total = 0;
  for (Index k = 0; k < count && total <= flops_; ++k) total += direct_cost(k);
  Buffer<Node> direct;
  for (Index k = 0; k < count; ++k) {
    const auto size = static_cast<double>(set(k).size());
    const bool is_large = size > small_set && cost_per_pair * size * size / 2 > direct_cost(k);
    if (is_large || total <= flops_) direct.push_back(static_cast<Node>(k));
  }
  return direct;
}

SparseMatrix Inverse::on_cliques(const SparseMatrix& columns) const {
  if (columns.pattern->entries() > size_ &&
      are_cliques(*columns.pattern, *analysed_pattern(structure_), tasks_)) {
    return factor_.inverse_on_pattern(tasks_);
  }
  require_memory("the request for covariances",
                 (sizeof(double) + sizeof(Node)) * least_outer_product_entries(columns), options_);
  SparseMatrix inverse = multiply(columns, transpose(columns), tasks_);
  const Pattern& linked = *inverse.pattern;
  Buffer<NodePair> pairs;
  pairs.reserve((linked.entries() + size_) / 2);
  for_each_entry(inverse, [&](Node i, Node j, double /*value*/) {
    if (is_quicker_column(linked, j, i)) pairs.push_back({i, j});
  });
  const Buffer<double> values = entries(pairs);
  auto value = values.begin();
  for (Node j = 0; j < size_; ++j) {
    for (Index e = linked.starts[j]; e < linked.starts[j + 1]; ++e) {
      if (is_quicker_column(linked, j, linked.indices[e])) inverse.values[e] = *value++;
    }
  }
  return inverse;
}

void Inverse::forms_by_pairs(const SparseMatrix& columns, std::span<const Node> which,
                             std::span<double> result) const {
  const Buffer<Node> order = in_order_of_nodes(*columns.pattern, which);
  const SparseMatrix sorted = select_columns(columns, order, tasks_);
  const SparseMatrix inverse = on_cliques(sorted);
  tasks_.for_ranges(sorted.columns(), sets_per_task, [&](Index begin, Index end) {
    for (Index k = begin; k < end; ++k) {
      double sum = 0;
      for_column(sorted, k, [&](Node j, double right) {
        for_column(sorted, k, [&](Node i, double left) {
          if (!is_quicker_column(*inverse.pattern, j, i)) return;
          sum += (i == j ? 1 : 2) * left * right * inverse.at(i, j);
        });
      });
      result[order[k]] = sum;
    }
  });
}

void Inverse::forms(const SparseMatrix& columns, std::span<double> result) const {
  const Buffer<Node> direct =
      direct_sets(columns.columns(), [&](Index k) { return columns.pattern->column(k); });
  const Buffer<Node> rest = left_out(positions_in(direct, columns.columns()));
  if (!rest.empty()) forms_by_pairs(columns, rest, result);
  for (Index first = 0; first < std::ssize(direct); first += sides_per_sweep) {
    const Index count = std::min(sides_per_sweep, std::ssize(direct) - first);
    const std::span<const Node> batch = std::span(direct).subspan(first, count);
    const Buffer<double> block =
        factor_.inverse_form(select_columns(columns, batch, tasks_), tasks_);
    for (Index k = 0; k < count; ++k) result[batch[k]] = block[k * (count + 1)];
  }
}

void Inverse::block_by_paths(std::span<const Node> nodes, const MatrixSpan& result) const {
  const Index count = std::ssize(nodes);
  const SparseMatrix units = build_columns(size_, count, tasks_, [&](Node k, const auto& emit) {
    if (nodes[k] >= 0) emit(nodes[k], 1.0);
  });
  if (units.values.empty()) return copy_columns({}, result, tasks_);
  const Buffer<double> block = factor_.inverse_form(units, tasks_);
  copy_columns({block.data(), count, count, count}, result, tasks_);
}

void Inverse::blocks(const NodeSets& sets, FunctionRef<MatrixSpan(Index)> result) const {
  const Buffer<Node> direct = direct_sets(sets.count(), [&](Index k) { return sets[k]; });
  for (const Node k : direct) block_by_paths(sets[k], result(k));

  const Buffer<Node> rest = left_out(positions_in(direct, sets.count()));
  Buffer<NodePair> pairs;
  double most_pairs = 0;
  for (const Node k : rest) most_pairs += 0.5 * sets[k].size() * (sets[k].size() + 1);
  require_memory("the request for covariances", sizeof(NodePair) * most_pairs, options_);
  pairs.reserve(static_cast<std::size_t>(most_pairs));
  for (const Node k : rest) {
    const std::span<const Node> set = sets[k];
    for (Index j = 0; j < std::ssize(set); ++j) {
      for (Index i = 0; i <= j; ++i) {
        if (set[i] >= 0 && set[j] >= 0) pairs.push_back({set[i], set[j]});
      }
    }
  }
  const Buffer<double> values = entries(pairs);
  auto value = values.begin();
  for (const Node k : rest) {
    const std::span<const Node> set = sets[k];
    const MatrixSpan block = result(k);
    for (Index j = 0; j < std::ssize(set); ++j) {
      for (Index i = 0; i <= j; ++i) {
        block(i, j) = block(j, i) = set[i] >= 0 && set[j] >= 0 ? *value++ : 0;
      }
    }
  }
}

}  // namespace gmrf
