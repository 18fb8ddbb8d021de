// Nodes with equal neighbours, such as the coordinates of one pose, are ordered as one.
#pragma once

#include <optional>

#include "solver/ordering/elimination_tree.hpp"
#include "support/tasks.hpp"

namespace gmrf::ordering {

/// A graph with one node for each group of twins.
struct Twins {
  Pattern graph;
  Buffer<Node> weights;  ///< The size of each group.
  Buffer<Node> starts;   ///< Group g is members[starts[g]] … members[starts[g + 1] − 1].
  Buffer<Node> members;

  /// The tree on the original nodes. The boundaries of `merged` must already count them.
  [[nodiscard]] EliminationTree expand(EliminationTree merged) const;
};

/// Nothing if a sample shows too few twins to repay finding them all.
[[nodiscard]] std::optional<Twins> merge_twins(const Pattern& graph, Tasks& tasks);

}  // namespace gmrf::ordering
