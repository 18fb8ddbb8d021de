// The choice among the orderings, by predicted time.
#include "solver/ordering/ordering.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "solver/ordering/blocks.hpp"
#include "solver/ordering/dissection.hpp"
#include "solver/ordering/front_cost.hpp"
#include "solver/ordering/shape.hpp"
#include "solver/ordering/twins.hpp"
#include "solver/suitesparse/symbolic.hpp"
#include "support/constants.hpp"

namespace gmrf {
namespace ordering {
namespace {

/// Up to this many nodes, fill hardly matters and dissection is the quickest to find.
constexpr Node most_tiny_nodes = 128;
/// On an irregular graph of up to this many nodes, minimum degree leaves less fill than dissection
/// and takes about as long.
constexpr Node most_small_nodes = 5000;

/// A factorisation, a solve and the variances take this many times as long as the first alone.
constexpr double job_over_factorisation = 3.2;
/// A block with fewer pivots will be merged with others, and pays its share of such a front.
constexpr Index merged_pivots = 8;

/// What an ordering costs, in nanoseconds.
struct Price {
  double per_node;
  double per_entry;
  double per_hub_pair = 0;  ///< For each pair of neighbours of a hub.
};

// AMD and METIS run on one core while the numeric work is shared, so their prices are doubled.
constexpr Price amd_price{300, 60, 20};
constexpr Price metis_price{5000, 400};
constexpr Price recount_price{100, 30};
constexpr Price dissection_price{400, 100};
/// AMD ignores nodes with more neighbours than this multiple of √n. It is slow with lesser hubs.
constexpr double amd_dense_ratio = 10;

/// The share of the numeric time that another method may be expected to save: on the dissection of
/// a mesh, and on any other ordering.
constexpr double saving_on_mesh = 0.02;
constexpr double saving_otherwise = 0.5;

/// Plane meshes take 0.7 to 2 flops for each (entry)^1.5. One that takes more than this has long
/// edges after all, of a kind that `dissect_mesh` cannot see: those of a squared matrix.
constexpr double most_flat_flops = 4;

/// How many hubs there are, and the pairs of neighbours of those that AMD does not ignore.
struct Hubs {
  explicit Hubs(const Pattern& graph) {
    const Node most = most_ordinary_degree(graph);
    const double ignored = amd_dense_ratio * std::sqrt(graph.columns);
    for (Node node = 0; node < graph.columns; ++node) {
      const Node neighbours = degree(graph, node);
      if (neighbours <= most) continue;
      ++count;
      pairs += neighbours < ignored ? static_cast<double>(neighbours) * neighbours : 0;
    }
  }

  double count = 0;
  double pairs = 0;
};

/// A graph whose node v stands for weights[v] rows, or for one if there are no weights.
class Chooser {
 public:
  Chooser(const Pattern& graph, std::span<const Node> weights, const Stakes& stakes, Tasks& tasks)
      : graph_(graph), weights_(weights), stakes_(stakes), tasks_(tasks), hubs_(graph) {}

  EliminationTree choose() {
    const auto by_amd = [&] { return weighted_tree(amd_order(graph_)); };
    const auto by_metis = [&] { return weighted_tree(metis_order(graph_)); };
    const auto by_dissection = [&] { return dissect(graph_, weights_, stakes_, tasks_); };
    std::optional<EliminationTree> mesh;
    if (graph_.columns > most_small_nodes || looks_like_lattice(graph_, 0, graph_.columns)) {
      mesh = dissect_mesh(graph_, weights_, stakes_, tasks_);
    }
    double saving = saving_otherwise;
    if (mesh) {
      offer(*std::move(mesh));
      if (has_many_hubs()) {
        // Unrelated hubs need no dense block: the exact tree of the same order keeps them apart.
        consider(recount_price, saving, [&] { return weighted_tree(best_.order); });
      } else if (!is_too_costly_for_its_shape()) {
        saving = saving_on_mesh;
      }
      consider(amd_price, saving, by_amd);
    } else {
      const bool amd_is_slow = time_of(amd_price) > time_of(metis_price);
      offer(amd_is_slow ? by_dissection() : by_amd());
      if (!amd_is_slow) consider(dissection_price, saving, by_dissection);
    }
    consider(metis_price, saving, by_metis);
    return std::move(best_);
  }

 private:
  /// Tries a method if its expected saving exceeds its price.
  void consider(const Price& price, double saving, FunctionRef<EliminationTree()> order) {
    if (saving * best_time_ <= time_of(price)) return;
    tasks_.advance(0);
    offer(order());
  }

  void offer(EliminationTree tree) {
    const double time = time_of(tree);
    if (time >= best_time_) return;
    best_ = std::move(tree);
    best_time_ = time;
  }

  /// Whether their dense block would have more entries than the graph.
  [[nodiscard]] bool has_many_hubs() const { return hubs_.count * hubs_.count > graph_.entries(); }

  [[nodiscard]] bool is_too_costly_for_its_shape() const {
    double flops = 0;
    for (Node block = 0; block < best_.blocks(); ++block) {
      flops += front_flops(best_.pivots(block), best_.boundaries[block] / stakes_.weight);
    }
    return flops > most_flat_flops * std::pow(graph_.entries(), 1.5) && looks_locally_flat(graph_);
  }

  [[nodiscard]] EliminationTree weighted_tree(const Buffer<Node>& order) const {
    EliminationTree tree = tree_of_ordering(graph_, order, tasks_);
    if (!weights_.empty()) count_boundaries(graph_, weights_, tree, tasks_);
    return tree;
  }

  [[nodiscard]] double time_of(const Price& price) const {
    return price.per_node * graph_.columns + price.per_entry * graph_.entries() +
           price.per_hub_pair * hubs_.pairs;
  }

  [[nodiscard]] double time_of(const EliminationTree& tree) const {
    double seconds = 0;
    for (Node block = 0; block < tree.blocks(); ++block) {
      const auto pivots = static_cast<Index>(stakes_.weight * tree.pivots(block));
      const Index merged = std::max(pivots, merged_pivots);
      seconds += front_seconds(merged, tree.boundaries[block]) * pivots / merged;
    }
    return 1e9 * job_over_factorisation * stakes_.factorisations * seconds;
  }

  const Pattern& graph_;
  std::span<const Node> weights_;
  Stakes stakes_;
  Tasks& tasks_;
  Hubs hubs_;
  EliminationTree best_;
  double best_time_ = infinity;
};

EliminationTree order_with_twins_merged(const Pattern& graph, const Options& options,
                                        Tasks& tasks) {
  const std::optional<Twins> twins = merge_twins(graph, tasks);
  const Pattern& merged = twins ? twins->graph : graph;
  const std::span<const Node> weights = twins ? twins->weights : std::span<const Node>();
  const Stakes stakes{static_cast<double>(graph.columns) / merged.columns,
                      static_cast<double>(std::max(1, options.expected_factorisations))};
  const bool is_tiny = graph.columns <= most_tiny_nodes && stakes.factorisations == 1;
  EliminationTree tree = options.ordering == Ordering::dissection || is_tiny
                             ? dissect(merged, weights, stakes, tasks)
                             : Chooser(merged, weights, stakes, tasks).choose();
  return twins ? twins->expand(std::move(tree)) : std::move(tree);
}

}  // namespace
}  // namespace ordering

EliminationTree find_ordering(const Pattern& graph, const Options& options, Tasks& tasks) {
  if (graph.columns == 0) return {};
  if (options.ordering == Ordering::amd) return tree_of_ordering(graph, amd_order(graph), tasks);
  if (options.ordering == Ordering::metis)
    return tree_of_ordering(graph, metis_order(graph), tasks);
  return ordering::order_with_twins_merged(graph, options, tasks);
}

}  // namespace gmrf
