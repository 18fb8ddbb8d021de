// Λ⁻¹ on sets of nodes, as dense blocks.
#include "solver/numeric/covariance.hpp"
#include "sparse/algebra.hpp"

namespace gmrf {
namespace {

/// The cost of listing one pair, finding it in the fill and reading it.
constexpr double cost_per_pair = 2000;
/// Sets up to this size always go by pairs when there are many: their pairs are shared.
constexpr Index small_set = 32;

}  // namespace

Buffer<Node> Inverse::direct_sets(const NodeSets& sets) const {
  const Index count = sets.count();
  const auto direct_cost = [&](Index k) {
    double entries = 0;
    for (const Node node : sets[k]) {
      if (node >= 0 && entries < nonzeros_) entries += path_entries(structure_, node);
    }
    return solve_cost_per_entry * std::min(entries, nonzeros_) + size_;
  };
  double total = 0;
  for (Index k = 0; k < count && total <= flops_; ++k) total += direct_cost(k);
  Buffer<Node> direct;
  for (Index k = 0; k < count; ++k) {
    const auto size = static_cast<double>(sets[k].size());
    const bool is_large = size > small_set && cost_per_pair * size * size / 2 > direct_cost(k);
    if (is_large || total <= flops_) direct.push_back(static_cast<Node>(k));
  }
  return direct;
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
  const Buffer<Node> direct = direct_sets(sets);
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
