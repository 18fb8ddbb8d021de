// Recognising a Kronecker product, such as a space-time field, from its numbering.
#pragma once

#include <optional>
#include <span>

#include "sparse/matrix.hpp"
#include "support/tasks.hpp"

namespace gmrf::ordering {

/// Node first + i · inner.columns + j is the pair (i, j). Pairs are neighbours only if their outer
/// nodes are and their inner nodes are, and most such pairs are.
struct Kronecker {
  Node first = 0;
  Pattern outer;
  Pattern inner;
};

/// The graph on `nodes`, which increase, as a product. Nothing is quickly returned for most others.
[[nodiscard]] std::optional<Kronecker> find_kronecker(const Pattern& graph,
                                                      std::span<const Node> nodes, Tasks& tasks);

}  // namespace gmrf::ordering
