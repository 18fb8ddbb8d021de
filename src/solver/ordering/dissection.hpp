// The library's own nested dissection. docs/architecture.md describes the method.
#pragma once

#include <optional>

#include "solver/ordering/elimination_tree.hpp"
#include "solver/ordering/stakes.hpp"
#include "support/tasks.hpp"

namespace gmrf::ordering {

/// A tree in postorder. Node v counts weights[v] times in its boundaries, or once without weights.
[[nodiscard]] EliminationTree dissect(const Pattern& graph, std::span<const Node> weights,
                                      const Stakes& stakes, Tasks& tasks);

/// The same for a graph that looks like a mesh of few dimensions, where the method is at its best.
/// For any other it returns nothing, after one search through the graph.
[[nodiscard]] std::optional<EliminationTree> dissect_mesh(const Pattern& graph,
                                                          std::span<const Node> weights,
                                                          const Stakes& stakes, Tasks& tasks);

}  // namespace gmrf::ordering
