// A part of a graph, copied out and numbered breadth first.
#pragma once

#include <span>

#include "sparse/matrix.hpp"

namespace gmrf::ordering {

/// A symmetric pattern whose columns need not be sorted.
using Graph = Pattern;

/// The neighbours of `node`, itself not counted.
[[nodiscard]] inline Node degree(const Graph& graph, Node node) {
  return static_cast<Node>(graph.starts[node + 1] - graph.starts[node] - 1);
}

// A graph's slots hold one of these for each node, or its number in a copy that is being made.
// Every neighbour of a region is in it or removed, so tasks on different regions share one array.
constexpr Node live = -1;
constexpr Node removed = -2;

struct Subgraph {
  Graph graph;
  Buffer<Node> names;       ///< What each node was called in the graph that it came from.
  Buffer<Node> depths;      ///< The distance from the first node of its component.
  Buffer<Node> components;  ///< Component c holds components[c] … components[c + 1] − 1.
};

/// The graph on `nodes`, which are live and have no other live neighbour. Overwrites their slots.
///
/// Neighbours get close numbers, so later passes stay in cache however the source was numbered.
[[nodiscard]] Subgraph extract(const Graph& source, std::span<const Node> nodes, Node* slots);

/// One connected component of a Subgraph.
struct Component {
  const Subgraph& whole;
  Node begin;
  Node end;

  [[nodiscard]] Node size() const { return end - begin; }
  [[nodiscard]] Index entries() const {
    return whole.graph.starts[end] - whole.graph.starts[begin];
  }
  [[nodiscard]] double mean_degree() const { return static_cast<double>(entries()) / size() - 1; }

  /// The most nodes that share a depth.
  [[nodiscard]] Node width() const;

  /// As a pattern of its own, numbered from 0.
  [[nodiscard]] Pattern pattern() const;
};

/// Starts loading the neighbours of nodes further down a queue.
/// Unless it is inlined early, GCC takes it for a function without effect and drops the call.
[[gnu::always_inline]] inline void prefetch_ahead(const Graph& graph, const Node* queue, Node head,
                                                  Node tail) {
  constexpr Node lead = 8;
  if (tail - head <= 2 * lead) return;
  __builtin_prefetch(&graph.starts[queue[head + 2 * lead]]);
  const Node* start = &graph.indices[graph.starts[queue[head + lead]]];
  __builtin_prefetch(start);
  __builtin_prefetch(&graph.indices[graph.starts[queue[head + lead] + 1] - 1]);
}

}  // namespace gmrf::ordering
