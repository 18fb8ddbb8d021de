// Telling meshes from graphs whose distances say little about their separators.
#pragma once

#include "analysis/ordering/subgraph.hpp"

namespace gmrf::ordering {

constexpr int sample_size = 32;

/// Sample `k` of the numbers below `count`. Multiples of the golden ratio spread evenly, and fall
/// in step with no block size or row length.
[[nodiscard]] inline Node sample(int k, Node count) {
  constexpr std::uint32_t golden_fraction = 2654435769U;
  return static_cast<Node>(Index{static_cast<std::uint32_t>(k + 1) * golden_fraction} * count >>
                           32);
}

/// Whether half of a sample of the nodes from `begin` up to `end` share its greatest degree.
[[nodiscard]] bool looks_like_lattice(const Graph& graph, Node begin, Node end);

/// Whether the largest component shows no sign of long edges, and the `hubs` that were left out of
/// the subgraph are few enough for one dense block. Reads only a sliver of the graph.
[[nodiscard]] bool looks_like_mesh(const Subgraph& subgraph, Node hubs);

}  // namespace gmrf::ordering
