// Separators that are level sets of the distances, found without reading an edge.
#pragma once

#include <algorithm>
#include <span>

#include "solver/ordering/landmarks.hpp"
#include "support/constants.hpp"

namespace gmrf::ordering {

/// One distance, or half the difference of two. Either changes by at most 1 along an edge.
struct Direction {
  int first = 0;
  int second = 0;  ///< Equal to `first` for the distance itself.

  [[nodiscard]] int level(const Point& point) const {
    const int distance = point.distances[first];
    return first == second ? distance : (distance - point.distances[second]) >> 1;
  }
};

/// The sizes of a separator and of the two sides that it leaves.
struct Split {
  Node below = 0;
  Node separator = 0;
  Node above = 0;

  /// Whether both sides have nodes and neither has nearly all, which bounds the recursion's depth.
  [[nodiscard]] bool is_balanced() const {
    constexpr double largest_share = 0.9;
    return std::min(below, above) > 0 &&
           std::max(below, above) <= largest_share * (below + separator + above);
  }

  /// Lower is better: the separator's size for each pair of nodes that it parts.
  [[nodiscard]] double score() const {
    if (!is_balanced()) return infinity;
    // The half makes the better balanced of two empty separators win.
    return (separator + 0.5) / (static_cast<double>(below) * above);
  }
};

/// How many of a region's points lie at each level of one direction, and the best level to cut at.
struct LevelCut {
  Direction direction;
  int lowest = 0;
  std::span<Node> counts;  ///< From level `lowest` up.
  int level = 0;
  Split split;
  double score = 0;
};

/// Finds level cuts, and keeps its memory from one region to the next.
class LevelCutter {
 public:
  /// The best cut in each direction, the best of all first. Valid until the next call.
  /// `box` must hold the points, and is tightened around them.
  std::span<LevelCut> cuts(std::span<const Point> points, Box& box, bool with_differences,
                           Tasks& tasks);

 private:
  std::array<LevelCut, most_landmarks*(most_landmarks + 1) / 2> cuts_;
  Buffer<Node> counts_;
};

}  // namespace gmrf::ordering
