// Where a factor's entries are stored, and the order in which they are computed.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "solver/dense/row_map.hpp"
#include "sparse/matrix.hpp"

namespace gmrf {

/// What passes between a front and its parent: a triangle over its boundary, or a vector.
enum SlotKind : std::uint8_t { matrix_slot, vector_slot };

/// Consecutive columns of L that share their rows. Nodes are named by their elimination position.
struct Supernode {
  Node first = 0;  ///< Its first pivot.
  Node pivots = 0;
  Node parent = -1;
  Node first_descendant = 0;  ///< Its subtree is the supernodes from this one to itself.
  Node branch = 0;
  std::uint32_t entry_count = 0;
  Index first_entry = 0;  ///< In Structure::sources and targets.
  Index first_row = 0;    ///< In Structure::rows and places.
  Index columns = 0;      ///< Where its columns of L begin, were all of L stored.
  /// By SlotKind, where its slot lies: among its branch's exports if the parent is in another
  /// branch, and otherwise on its branch's stack.
  std::array<Index, 2> slot{};
  dense::RowMap map;

  [[nodiscard]] Node boundary() const { return map.rows; }
};

/// Consecutive supernodes that one task works through: some small subtrees, or a large front, or a
/// stretch of a chain. What it exports all goes to one other branch.
struct Branch {
  Node begin = 0;
  Node end = 0;
  Index first_descendant = 0;  ///< As for supernodes.
  double seconds = 0;          ///< Its estimated share of a factorisation.
  Index columns = 0;           ///< Where its columns of L begin, were all of L stored.
  Index columns_end = 0;
  std::array<Index, 2> stack_size{};
  std::array<Index, 2> export_size{};
  Index most_children = 0;
  Index most_pivots = 0;
  Index inversion_scratch = 0;
};

struct Structure {
  Structure() = default;
  Structure(const Structure&) = delete;  // Row maps point into it.
  Structure& operator=(const Structure&) = delete;

  std::shared_ptr<const Pattern> pattern;
  Buffer<Node> order;         ///< Position → node. Nodes that are not eliminated come last.
  Buffer<Node> position;      ///< Node → position.
  Buffer<Node> supernode_at;  ///< Position → supernode, for the eliminated ones.

  Buffer<Supernode> supernodes;  ///< In postorder.
  Buffer<Node> rows;             ///< Each supernode's boundary, sorted.
  Buffer<Node> places;           ///< The same rows, as the parent's front numbers them.
  Buffer<dense::Piece> pieces;
  Buffer<std::uint32_t> sources;  ///< The pattern's entries that fall in L, front by front,
  Buffer<std::uint32_t> targets;  ///< and where in the front's columns.

  std::vector<Branch> branches;  ///< In postorder, with one root.
  std::vector<Index> branch_parents;

  Index factor_size = 0;  ///< In doubles.
  Index nonzeros = 0;
  double flops = 0;
  double seconds = 0;

  [[nodiscard]] Node size() const { return pattern->rows; }

  [[nodiscard]] std::span<const Node> boundary_of(const Supernode& supernode) const {
    return std::span(rows).subspan(supernode.first_row, supernode.boundary());
  }

  /// The row of a front that holds `row_position`, or −1.
  [[nodiscard]] Index front_row(const Supernode& supernode, Node row_position) const {
    if (row_position < supernode.first + supernode.pivots) return row_position - supernode.first;
    const std::span<const Node> boundary = boundary_of(supernode);
    const auto found = std::ranges::lower_bound(boundary, row_position);
    if (found == boundary.end() || *found != row_position) return -1;
    return supernode.pivots + (found - boundary.begin());
  }
};

/// visit(child) for each child of item `parent` of a tree in postorder, from the last.
template <class Items, class Visit>
void for_each_child(const Items& items, Index parent, const Visit& visit) {
  const Index first = items[parent].first_descendant;
  for (Index child = parent - 1; child >= first; child = items[child].first_descendant - 1) {
    visit(child);
  }
}

}  // namespace gmrf
