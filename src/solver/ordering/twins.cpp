#include "solver/ordering/twins.hpp"

#include <algorithm>
#include <numeric>

#include "solver/ordering/grain.hpp"
#include "solver/ordering/shape.hpp"

namespace gmrf::ordering {
namespace {

/// Merging pays if it removes a quarter of the nodes.
constexpr Index least_removed_samples = sample_size / 4;

/// The first node whose column equals that of `node`. Columns hold the diagonal, so twins are
/// neighbours.
Node first_twin(const Pattern& graph, Node node) {
  const std::span<const Node> column = graph.column(node);
  return *std::ranges::find_if(column, [&](Node other) {
    const std::span<const Node> candidate = graph.column(other);
    return other == node || (candidate.size() == column.size() && candidate[0] == column[0] &&
                             std::ranges::equal(candidate, column));
  });
}

bool has_many_twins(const Pattern& graph) {
  Index found = 0;
  for (int k = 0; k < sample_size; ++k) {
    const Node node = sample(k, graph.columns);
    found += first_twin(graph, node) != node ? 1 : 0;
  }
  return found >= least_removed_samples;
}

}  // namespace

std::optional<Twins> merge_twins(const Pattern& graph, Tasks& tasks) {
  const Node size = graph.columns;
  if (size == 0 || !has_many_twins(graph)) return std::nullopt;
  Buffer<Node> firsts(size);
  tasks.for_ranges(size, nodes_per_pass, [&](Index begin, Index end) {
    for (auto node = static_cast<Node>(begin); node < end; ++node) {
      firsts[node] = first_twin(graph, node);
    }
  });

  Twins twins;
  Buffer<Node> group_of(size);
  for (Node node = 0; node < size; ++node) {
    if (firsts[node] == node) twins.weights.push_back(0);
    const auto newest = static_cast<Node>(twins.weights.size() - 1);
    group_of[node] = firsts[node] == node ? newest : group_of[firsts[node]];
    ++twins.weights[group_of[node]];
  }
  const auto groups = static_cast<Node>(twins.weights.size());
  twins.starts.assign(groups + 1, size);
  std::partial_sum(twins.weights.begin(), twins.weights.end(), twins.starts.begin());
  twins.members.resize(size);
  for (Node node = size - 1; node >= 0; --node)
    twins.members[--twins.starts[group_of[node]]] = node;

  twins.graph.rows = twins.graph.columns = groups;
  for (Node group = 0; group < groups; ++group) {
    for (const Node neighbour : graph.column(twins.members[twins.starts[group]])) {
      if (firsts[neighbour] == neighbour) twins.graph.indices.push_back(group_of[neighbour]);
    }
    twins.graph.starts.push_back(std::ssize(twins.graph.indices));
  }
  return twins;
}

EliminationTree Twins::expand(EliminationTree merged) const {
  Buffer<Node> order(members.size());
  auto next = order.begin();
  Node position = 0;
  for (Node& start : merged.starts) {
    for (; position < start; ++position) {
      const Node group = merged.order[position];
      next = std::copy_n(members.begin() + starts[group], weights[group], next);
    }
    start = static_cast<Node>(next - order.begin());
  }
  merged.order = std::move(order);
  return merged;
}

}  // namespace gmrf::ordering
