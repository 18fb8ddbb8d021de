#pragma once

#include <span>

#include "solver/ordering/elimination_tree.hpp"
#include "support/tasks.hpp"

namespace gmrf {

/// A fill-reducing ordering of a symmetric pattern, by the method that `options` asks for. It does
/// not depend on the thread count.
[[nodiscard]] EliminationTree find_ordering(const Pattern& graph, const Options& options,
                                            Tasks& tasks);

/// The tree of a given ordering, which may be rearranged in ways that leave the fill unchanged.
///
/// `order` may leave nodes out. Those are never eliminated, but they count in the boundaries.
[[nodiscard]] EliminationTree tree_of_ordering(const Pattern& graph, std::span<const Node> order,
                                               Tasks& tasks);

}  // namespace gmrf
