#include "solver/suitesparse/symbolic.hpp"

#include <array>
#include <cstdlib>

#include "solver/suitesparse/session.hpp"
#include "sparse/algebra.hpp"
#include "support/forks.hpp"

namespace gmrf {
namespace {

constinit Mutex metis_mutex;

/// A separately built METIS reseeds rand() and draws from it. While this lives, rand() has a state
/// of its own, so the host's sequence goes on afterwards as if METIS had not run.
class PrivateRandomState {
 public:
  PrivateRandomState() : host_state_(initstate(1, state_.data(), state_.size())) {}
  PrivateRandomState(const PrivateRandomState&) = delete;
  PrivateRandomState& operator=(const PrivateRandomState&) = delete;
  ~PrivateRandomState() { setstate(host_state_); }

 private:
  std::lock_guard<Mutex> lock_{metis_mutex};
  alignas(std::int32_t) std::array<char, 128> state_{};  ///< The size of rand()'s default state.
  char* host_state_;
};

/// What a routine of CHOLMOD allocates for itself, in bytes for each entry and node of the graph.
struct ScratchBytes {
  double per_entry;
  double per_node;

  void require(const char* step, const Pattern& graph) const {
    require_memory(step, per_entry * graph.entries() + per_node * graph.columns);
  }
};

/// The graph with a fifth to spare, and eight arrays over the nodes.
constexpr ScratchBytes amd_scratch{10, 64};
/// Three copies of the graph and their work arrays, and what cholmod.h calls METIS's typical use.
constexpr ScratchBytes metis_scratch{24 + 16, 160 + 160};
/// The transposed triangle, and the work arrays.
constexpr ScratchBytes tree_scratch{4, 48};

/// The ordering that method(matrix, result, common) writes.
template <class Method>
Buffer<Node> order_with(const Pattern& graph, const char* name, ScratchBytes scratch,
                        const Method& method) {
  Buffer<Node> order = first_nodes(graph.columns);
  if (graph.entries() == graph.columns) return order;  // No edges, so no fill.
  UpperTriangle triangle(graph, nullptr, order);
  Buffer<std::int64_t> result(order.size());
  scratch.require(name, graph);
  CholmodSession session;
  method(triangle.matrix(), result.data(), session.common());
  session.check(name);
  std::copy(result.begin(), result.end(), order.begin());
  return order;
}

}  // namespace

Buffer<Node> amd_order(const Pattern& graph) {
  return order_with(graph, "the AMD ordering", amd_scratch,
                    [](auto* matrix, auto* result, auto* common) {
                      cholmod_l_amd(matrix, nullptr, 0, result, common);
                    });
}

// METIS's own nested dissection, cholmod_metis(), takes over the process's handlers of SIGTERM and
// SIGABRT while it runs, and a signal then crashes the host. CHOLMOD's asks it only for separators.
Buffer<Node> metis_order(const Pattern& graph) {
  const auto dissect = [](cholmod_sparse* matrix, std::int64_t* result, cholmod_common* common) {
    Buffer<std::int64_t> part_parents(matrix->nrow);
    Buffer<std::int64_t> part_of_node(matrix->nrow);
    common->metis_memory = 2;  // METIS aborts if malloc fails, so CHOLMOD tries that first.
    const PrivateRandomState random_state;
    cholmod_l_nested_dissection(matrix, nullptr, 0, result, part_parents.data(),
                                part_of_node.data(), common);
  };
  return order_with(graph, "the METIS ordering", metis_scratch, dissect);
}

ColumnTree column_tree(const Pattern& graph, std::span<const Node> order) {
  if (order.empty()) return {};
  const auto column_array = [&] { return Buffer<std::int64_t>(order.size()); };
  ColumnTree tree{column_array(), column_array(), column_array()};
  Buffer<std::int64_t> first_descendants = column_array();
  Buffer<std::int64_t> levels = column_array();
  UpperTriangle triangle(graph, nullptr, order);
  tree_scratch.require("the elimination tree", graph);
  CholmodSession session;
  cholmod_l_allocate_work(order.size(), 2 * order.size(), 0, session.common());
  session.check("the elimination tree");
  cholmod_l_analyze_ordering(triangle.matrix(), CHOLMOD_NATURAL, nullptr, nullptr, 0,
                             tree.parents.data(), tree.postorder.data(), tree.counts.data(),
                             first_descendants.data(), levels.data(), session.common());
  session.check("the elimination tree");
  return tree;
}

}  // namespace gmrf
