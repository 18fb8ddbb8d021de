// Constraints can hold a node far more tightly than its own precision does. Its variance would then
// be the difference of two much larger numbers, unless it is pinned about as tightly first.
#pragma once

#include <vector>

#include "field/statements.hpp"

namespace gmrf {

struct Anchors {
  std::vector<Pin> pins;  ///< The heaviest first. A node may have several.
  /// A move of the centre, on the free nodes, to where the constraints hold those nodes; it may be
  /// without storage. A tight pin anywhere else would drag the other nodes of its constraint far
  /// away, and the mean would lose its digits on the way back.
  Columns offset;
};

/// Pins each node of a constraint that is flat, or far looser than the constraints leave it.
[[nodiscard]] Anchors find_anchors(const Definition& definition, Tasks& tasks);

}  // namespace gmrf
