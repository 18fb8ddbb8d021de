// CHOLMOD's general orderings, and its elimination tree and column counts.
#pragma once

#include <cstdint>
#include <span>

#include "sparse/matrix.hpp"

namespace gmrf {

/// The nodes of a symmetric pattern in approximate minimum degree order.
[[nodiscard]] Buffer<Node> amd_order(const Pattern& graph);

/// The nodes in nested dissection order, by METIS's separators. Calls from several threads take
/// turns.
[[nodiscard]] Buffer<Node> metis_order(const Pattern& graph);

/// The columns of L for Λ(order, order), all in positions of `order`.
struct ColumnTree {
  Buffer<std::int64_t> parents;  ///< −1 for a root.
  Buffer<std::int64_t> counts;   ///< The entries of each column, the diagonal included.
  Buffer<std::int64_t> postorder;
};

/// `order` holds every node once. Time and memory follow the pattern's size, not the factor's.
[[nodiscard]] ColumnTree column_tree(const Pattern& graph, std::span<const Node> order);

}  // namespace gmrf
