// The choice among the orderings, by predicted time.
#include "analysis/ordering.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "analysis/front_cost.hpp"
#include "analysis/ordering/blocks.hpp"
#include "analysis/ordering/dissection.hpp"
#include "analysis/ordering/shape.hpp"
#include "analysis/ordering/twins.hpp"
#include "suitesparse/symbolic.hpp"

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
struct Method {
  double time_per_node;
  double time_per_entry;
};

// AMD and METIS run on one core while the numeric work is shared, so their times are doubled.
constexpr Method amd{300, 60};
constexpr Method metis{5000, 400};
constexpr Method dissection{400, 100};

/// The share of the numeric time that another method may be expected to save: on the dissection of
/// a mesh, and on any other ordering.
constexpr double saving_on_mesh = 0.02;
constexpr double saving_otherwise = 0.5;

/// Plane meshes take 0.7 to 2 flops for each (entry)^1.5. One that takes more than this has long
/// edges after all, of a kind that `dissect_mesh` cannot see: those of a squared matrix.
constexpr double most_flat_flops = 4;

/// A graph whose node v stands for weights[v] rows, or for one if there are no weights.
class Chooser {
 public:
  Chooser(const Pattern& graph, std::span<const Node> weights, const Stakes& stakes, Tasks& tasks)
      : graph_(graph), weights_(weights), stakes_(stakes), tasks_(tasks) {}

  EliminationTree choose() {
    std::optional<EliminationTree> mesh;
    if (graph_.columns > most_small_nodes || looks_like_lattice(graph_, 0, graph_.columns)) {
      mesh = dissect_mesh(graph_, weights_, stakes_, tasks_);
    }
    const auto by_amd = [&] { return weighted_tree(amd_order(graph_)); };
    best_ = mesh ? *std::move(mesh) : by_amd();
    best_time_ = time_of(best_);
    const double saving =
        mesh && !is_too_costly_for_its_shape() ? saving_on_mesh : saving_otherwise;
    if (mesh) {
      consider(amd, saving, by_amd);
    } else {
      consider(dissection, saving, [&] { return dissect(graph_, weights_, stakes_, tasks_); });
    }
    consider(metis, saving, [&] { return weighted_tree(metis_order(graph_)); });
    return std::move(best_);
  }

 private:
  /// Tries a method if its expected saving exceeds its cost, and keeps the faster tree.
  void consider(const Method& method, double saving, FunctionRef<EliminationTree()> order) {
    const double cost =
        method.time_per_node * graph_.columns + method.time_per_entry * graph_.entries();
    if (saving * best_time_ <= cost) return;
    tasks_.advance(0);
    EliminationTree tree = order();
    const double time = time_of(tree);
    if (time >= best_time_) return;
    best_ = std::move(tree);
    best_time_ = time;
  }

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
  EliminationTree best_;
  double best_time_ = 0;
};

EliminationTree order_with_twins_merged(const Pattern& graph, const Options& options,
                                        Tasks& tasks) {
  const std::optional<Twins> twins = merge_twins(graph, tasks);
  const Pattern& merged = twins ? twins->graph : graph;
  const std::span<const Node> weights = twins ? twins->weights : std::span<const Node>();
  const Stakes stakes{static_cast<double>(graph.columns) / merged.columns,
                      static_cast<double>(std::max(1, options.expected_factorisations))};
  EliminationTree tree = options.ordering == Ordering::dissection ||
                                 (graph.columns <= most_tiny_nodes && stakes.factorisations == 1)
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
