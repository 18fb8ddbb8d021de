// Λ⁻¹ on sets of nodes: as blocks, or weighted into the variances of linear combinations.
#include "factor/covariance.hpp"
#include "sparse/algebra.hpp"

namespace gmrf {
namespace {

/// The cost of listing one pair, finding it in the fill and reading it.
constexpr double cost_per_pair = 2000;
/// Sets up to this size always go by pairs when there are many: their pairs are shared.
constexpr Index small_set = 32;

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

void Inverse::forms_by_pairs(const SparseMatrix& columns, std::span<double> result) const {
  require_memory("the request for covariances",
                 (sizeof(double) + sizeof(Node)) * least_outer_product_entries(columns), options_);
  const Pattern& sets = *columns.pattern;
  const Pattern& analysed = *analysed_pattern(structure_);
  const auto is_clique = [&](Index k) {
    const std::span<const Node> set = sets.column(k);
    return std::ranges::all_of(
        set, [&](Node j) { return std::ranges::includes(analysed.column(j), set); });
  };
  SparseMatrix inverse;
  if (sets.entries() > size_ &&
      sum_over(sets.columns, tasks_, [&](Index k) { return is_clique(k) ? 0 : 1; }) == 0) {
    inverse = factor_.inverse_on_pattern(tasks_);
  } else {
    const SparseMatrix linked = multiply(columns, transpose(columns), tasks_);
    inverse = build_columns(size_, size_, tasks_, [&](Node j, const auto& emit) {
      for (const Node i : linked.pattern->column(j)) {
        if (i <= j) emit(i, 0.0);
      }
    });
    Buffer<NodePair> pairs;
    pairs.reserve(inverse.values.size());
    for_each_entry(inverse, [&](Node i, Node j, double /*value*/) { pairs.push_back({i, j}); });
    inverse.values = entries(pairs);
  }
  tasks_.for_ranges(sets.columns, rows_per_task / 8, [&](Index begin, Index end) {
    for (Index k = begin; k < end; ++k) {
      double sum = 0;
      for_column(columns, k, [&](Node j, double right) {
        for_column(columns, k, [&](Node i, double left) {
          if (i <= j) sum += (i == j ? 1 : 2) * left * right * inverse.at(i, j);
        });
      });
      result[k] = sum;
    }
  });
}

void Inverse::forms(const SparseMatrix& columns, std::span<double> result) const {
  const Buffer<Node> direct =
      direct_sets(columns.columns(), [&](Index k) { return columns.pattern->column(k); });
  if (direct.empty()) return forms_by_pairs(columns, result);
  if (direct.size() < result.size()) {
    const Buffer<Node> positions = positions_in(direct, columns.columns());
    const auto list_the_rest = [&](Node k, const auto& emit) {
      if (positions[k] < 0) for_column(columns, k, emit);
    };
    forms_by_pairs(build_columns(size_, columns.columns(), tasks_, list_the_rest), result);
  }
  for (Index first = 0; first < std::ssize(direct); first += columns_per_solve) {
    const Index count = std::min(columns_per_solve, std::ssize(direct) - first);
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
