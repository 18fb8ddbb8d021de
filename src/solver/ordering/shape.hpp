// Telling meshes from graphs whose distances say little about their separators.
#pragma once

#include "solver/ordering/subgraph.hpp"

namespace gmrf::ordering {

constexpr int sample_size = 32;

/// Sample `k` of the numbers below `count`. Multiples of the golden ratio spread evenly, and fall
/// in step with no block size or row length.
[[nodiscard]] inline Node sample(int k, Node count) {
  constexpr std::uint32_t golden_fraction = 2654435769U;
  return static_cast<Node>(Index{static_cast<std::uint32_t>(k + 1) * golden_fraction} * count >>
                           32);
}

/// A node with more neighbours is a hub, such as a fixed or group effect. Hubs would bring all
/// nodes close together, so they are set aside and ordered last.
[[nodiscard]] Node most_ordinary_degree(const Graph& graph);

/// Whether the neighbourhoods of a few nodes grow as they do in a plane.
[[nodiscard]] bool looks_locally_flat(const Graph& graph);

/// Whether half of a sample of the nodes from `begin` up to `end` share its greatest degree.
[[nodiscard]] bool looks_like_lattice(const Graph& graph, Node begin, Node end);

/// Whether the largest component shows no sign of long edges. Reads only a sliver of the graph.
[[nodiscard]] bool looks_like_mesh(const Subgraph& subgraph);

}  // namespace gmrf::ordering
