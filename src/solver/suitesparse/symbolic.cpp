#include "solver/suitesparse/symbolic.hpp"

#include <array>
#include <csignal>
#include <cstdlib>
#include <mutex>

#include "solver/suitesparse/session.hpp"
#include "sparse/algebra.hpp"

namespace gmrf {
namespace {

/// A separately built METIS reseeds and draws from rand(), and puts the handlers of SIGABRT and
/// SIGTERM back without their flags. While this lives, rand() has a state of its own; afterwards
/// the host's sequence and handlers are as they were.
class MetisGuard {
 public:
  MetisGuard() : lock_(mutex()) {
    host_state_ = initstate(1, state_.data(), state_.size());
    sigaction(SIGABRT, nullptr, &on_abort_);
    sigaction(SIGTERM, nullptr, &on_terminate_);
  }
  ~MetisGuard() {
    sigaction(SIGABRT, &on_abort_, nullptr);
    sigaction(SIGTERM, &on_terminate_, nullptr);
    setstate(host_state_);
  }
  MetisGuard(const MetisGuard&) = delete;
  MetisGuard& operator=(const MetisGuard&) = delete;

 private:
  static std::mutex& mutex() {
    static std::mutex only;
    return only;
  }

  std::lock_guard<std::mutex> lock_;
  alignas(std::int32_t) std::array<char, 128> state_{};  ///< The size of rand()'s default state.
  char* host_state_;
  struct sigaction on_abort_{};
  struct sigaction on_terminate_{};
};

/// The ordering that method(matrix, result, common) writes.
template <class Method>
Buffer<Node> order_with(const Pattern& graph, const char* name, const Method& method) {
  Buffer<Node> order = first_nodes(graph.columns);
  if (graph.entries() == graph.columns) return order;  // No edges, so no fill.
  UpperTriangle triangle(graph, nullptr, order);
  Buffer<std::int64_t> result(order.size());
  CholmodSession session;
  method(triangle.matrix(), result.data(), session.common());
  session.check(name);
  std::copy(result.begin(), result.end(), order.begin());
  return order;
}

}  // namespace

Buffer<Node> amd_order(const Pattern& graph) {
  return order_with(graph, "AMD", [](auto* matrix, auto* result, auto* common) {
    cholmod_l_amd(matrix, nullptr, 0, result, common);
  });
}

Buffer<Node> metis_order(const Pattern& graph) {
  return order_with(graph, "METIS", [](auto* matrix, auto* result, auto* common) {
    const MetisGuard guard;
    cholmod_l_metis(matrix, nullptr, 0, /*postorder=*/0, result, common);
  });
}

ColumnTree column_tree(const Pattern& graph, std::span<const Node> order) {
  if (order.empty()) return {};
  const auto column_array = [&] { return Buffer<std::int64_t>(order.size()); };
  ColumnTree tree{column_array(), column_array(), column_array()};
  Buffer<std::int64_t> first_descendants = column_array();
  Buffer<std::int64_t> levels = column_array();
  UpperTriangle triangle(graph, nullptr, order);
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
