#include "solver/ordering/kronecker.hpp"

#include <algorithm>
#include <vector>

namespace gmrf::ordering {
namespace {

/// Smaller graphs are ordered too quickly to repay looking for a product.
constexpr Node least_nodes = 4096;
/// Any band of even size is nearly a product with a factor of two nodes.
constexpr Node least_factor_nodes = 3;
/// The share of the product's entries that the graph must have. Five-point stencils, at 5/9, are
/// below it: their best cuts are diagonal, which a product's never are.
constexpr double least_fullness = 0.65;
/// The nodes of a factor are shared among this many tasks, each with marks for all of them.
constexpr Index factor_tasks = 16;

/// Consecutive nodes read as pairs.
struct Pairs {
  const Pattern& graph;
  Node first;
  Node outer_size;
  Node inner_size;

  /// The neighbours of pair (outer, inner) that are pairs too. `first` is not yet taken off.
  [[nodiscard]] std::span<const Node> column(Node outer, Node inner) const {
    std::span<const Node> all = graph.column(first + outer * inner_size + inner);
    while (all.front() < first) all = all.subspan(1);
    while (all.back() >= first + outer_size * inner_size) all = all.first(all.size() - 1);
    return all;
  }

  /// One column's entries over those of the product of its two projections; 0 if it is flat.
  [[nodiscard]] double fullness(Node outer, Node inner) const {
    std::vector<Node> outers;
    std::vector<Node> inners;
    for (const Node neighbour : column(outer, inner)) {
      outers.push_back((neighbour - first) / inner_size);
      inners.push_back((neighbour - first) % inner_size);
    }
    std::ranges::sort(inners);
    const Index outer_count = std::unique(outers.begin(), outers.end()) - outers.begin();
    const Index inner_count = std::unique(inners.begin(), inners.end()) - inners.begin();
    if (outer_count == 1 || inner_count == 1) return 0;
    return static_cast<double>(outers.size()) / static_cast<double>(outer_count * inner_count);
  }

  /// The least over a few columns, one of them at the end of a period, where a wrong one shows.
  [[nodiscard]] double sampled_fullness() const {
    double least = 1;
    for (const Node inner : {inner_size / 2, inner_size - 1, inner_size / 3, 0}) {
      least = std::min(least, fullness(outer_size / 2, inner));
      if (least < least_fullness) return 0;
    }
    return least;
  }

  /// The graph that is left when pairs with the same outer (or inner) node are merged.
  template <bool is_outer>
  [[nodiscard]] Pattern factor(Tasks& tasks) const {
    const Node size = is_outer ? outer_size : inner_size;
    std::vector<std::vector<Node>> columns(size);
    tasks.for_ranges(size, size / factor_tasks + 1, [&](Index begin, Index end) {
      Buffer<Node> marks(size, -1);
      for (auto node = static_cast<Node>(begin); node < end; ++node) {
        for (Node other = 0; other < (is_outer ? inner_size : outer_size); ++other) {
          for (const Node pair : is_outer ? column(node, other) : column(other, node)) {
            const Node image = is_outer ? (pair - first) / inner_size : (pair - first) % inner_size;
            if (marks[image] == node) continue;
            marks[image] = node;
            columns[node].push_back(image);
          }
        }
        std::ranges::sort(columns[node]);
      }
    });
    Pattern result{.rows = size, .columns = size, .indices = {}};
    for (const std::vector<Node>& neighbours : columns) {
      result.indices.insert(result.indices.end(), neighbours.begin(), neighbours.end());
      result.starts.push_back(std::ssize(result.indices));
    }
    return result;
  }
};

}  // namespace

std::optional<Kronecker> find_kronecker(const Pattern& graph, std::span<const Node> nodes,
                                        Tasks& tasks) {
  const auto size = static_cast<Node>(nodes.size());
  if (size < least_nodes || nodes.back() - nodes.front() >= size) return std::nullopt;
  const Node first = nodes.front();
  Node period = 0;
  double best = 0;
  for (Node divisor = least_factor_nodes; divisor <= size / divisor; ++divisor) {
    if (size % divisor != 0) continue;
    for (const Node inner_size : {size / divisor, divisor}) {
      const double fullness = Pairs{graph, first, size / inner_size, inner_size}.sampled_fullness();
      if (fullness <= best) continue;
      best = fullness;
      period = inner_size;
    }
  }
  if (period == 0) return std::nullopt;

  const Pairs pairs{graph, first, size / period, period};
  Kronecker product{first, pairs.factor<true>(tasks), pairs.factor<false>(tasks)};
  // An entry of another node's column usually has its mirror image in one of these.
  const Index in_columns = graph.starts[first + size] - graph.starts[first];
  const auto entries = static_cast<double>(in_columns - (graph.entries() - in_columns));
  if (entries < least_fullness * product.outer.entries() * product.inner.entries()) {
    return std::nullopt;
  }
  return product;
}

}  // namespace gmrf::ordering
