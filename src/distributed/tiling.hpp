// Overlapping tiles, from the graph alone.
#pragma once

#include <span>
#include <vector>

#include "distributed/territory.hpp"

namespace gmrf::distributed {

/// A rank's own nodes, hubs aside, in compact groups.
using Cores = std::vector<std::vector<Node>>;

/// Cores of up to about `most_nodes` nodes.
[[nodiscard]] Cores find_cores(const Territory& territory, Index most_nodes);

/// A core with its halo. One object serves for one tile after another.
class Tile {
 public:
  explicit Tile(const Territory& territory) : territory_(territory) {}

  /// Becomes the nodes within `halo` steps of `core`, which the territory must be deep enough for.
  void surround(std::span<const Node> core, int halo);

  /// Ascending.
  [[nodiscard]] const Buffer<Node>& nodes() const { return nodes_; }

  /// The place of a node of the territory in nodes(), or −1.
  [[nodiscard]] Node position(Node node) const { return positions_[node]; }

 private:
  const Territory& territory_;
  Buffer<Node> nodes_;
  Buffer<Node> positions_;
};

}  // namespace gmrf::distributed
