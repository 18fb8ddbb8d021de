// The smallest separator that lies within a band of levels.
#pragma once

#include <cstdint>
#include <span>

#include "solver/ordering/level_cut.hpp"

namespace gmrf::ordering {

enum class Side : std::uint8_t { below, separator, above };

/// The levels `low` to `high` of a direction.
struct Band {
  Direction direction;
  int low = 0;
  int high = 0;
  Split split;  ///< With the whole band as the separator.

  [[nodiscard]] bool holds(int level) const {
    return static_cast<unsigned>(level - low) <= static_cast<unsigned>(high - low);
  }
};

/// A band of about `nodes` nodes around a level cut, with enough left on either side to keep any
/// cut in it balanced. If there is no room for two levels, low equals high.
[[nodiscard]] Band band_around(const LevelCut& cut, double nodes);

/// Finds a minimum vertex cut, and keeps its memory from one band to the next.
///
/// By Menger's theorem its size is the greatest number of disjoint paths across the band. Those
/// are a bipartite matching of each node's exit to the entrance of the next node on its path, or
/// to its own if it is on none. Paths start at sources, which need no entrance, and end at sinks,
/// which need no exit. The matching is found by push and relabel.
class BandCutter {
 public:
  /// Copies a band of two or more levels out of a region, whose slots are live before and after.
  void load(const Graph& graph, std::span<const Point> region, const Band& band, Node* slots);

  void cut();

  [[nodiscard]] const Band& band() const { return band_; }

  /// After cut(), the split of the whole region.
  [[nodiscard]] const Split& split() const { return split_; }

  /// After cut(), the side of each of the band's nodes, in the region's order.
  [[nodiscard]] std::span<const Side> sides() const { return sides_; }

 private:
  enum class Role : std::uint8_t { inner, source, sink };

  [[nodiscard]] std::span<const Node> neighbours(Node node) const {
    return {neighbours_.data() + starts_[node], neighbours_.data() + starts_[node + 1]};
  }
  void relabel();
  Index push_all();

  Band band_;
  Split split_;
  Node size_ = 0;
  bool sinks_above_ = true;
  Buffer<Node> nodes_;
  Buffer<Index> starts_;
  Buffer<Node> neighbours_;
  Buffer<Role> roles_;
  Buffer<Side> sides_;
  Buffer<Node> entrance_of_;  ///< The entrance that each exit is matched to, or −1.
  Buffer<Node> exit_of_;      ///< The exit that each entrance is matched to, or −1.
  Buffer<Node> labels_;       ///< At most how few steps lead from each entrance to a free one.
  Buffer<std::uint8_t> exit_reached_;
  Buffer<Node> active_;  ///< Unmatched exits: the heads of unfinished paths.
  Buffer<Node> queue_;
};

}  // namespace gmrf::ordering
