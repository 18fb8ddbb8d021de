// Where a child's boundary rows lie in its parent's front.
#pragma once

#include <cstdint>
#include <span>

#include "solver/dense/panels.hpp"
#include "sparse/matrix.hpp"

namespace gmrf::dense {

/// The rows that one panel of a child shares with one panel of its parent. In each column they
/// move together, by one permutation of a vector's lanes.
struct Piece {
  /// Marks, in `to_parent` and `to_child`, a lane that receives nothing.
  static constexpr std::uint32_t no_lane = 8;

  Node end_row;             ///< One past its last row in the child.
  Node parent_row;          ///< The first row of the parent's panel.
  std::uint32_t to_parent;  ///< For each of the parent's lanes, 4 bits that name the child's.
  std::uint32_t to_child;   ///< The reverse.

  [[nodiscard]] Index child_row() const { return (end_row - 1) & -tile; }
};

/// The first rows and pieces fall among the parent's pivots, and the rest in its boundary. Places
/// count from the start of whichever part they fall in.
struct RowMap {
  const Node* places = nullptr;
  const Piece* pieces = nullptr;
  Node rows = 0;
  Node pivot_rows = 0;
  Node piece_count = 0;
  Node pivot_piece_count = 0;

  [[nodiscard]] std::span<const Piece> pivot_pieces() const {
    return {pieces, pieces + pivot_piece_count};
  }
  [[nodiscard]] std::span<const Piece> boundary_pieces() const {
    return {pieces + pivot_piece_count, pieces + piece_count};
  }
};

/// The most pieces that `rows` rows can need: each starts a panel of the child or of the parent.
constexpr Index most_pieces(Index rows, Index parent_pivots, Index parent_boundary) {
  return std::min(rows,
                  panel_count(rows) + panel_count(parent_pivots) + panel_count(parent_boundary));
}

/// The map for `places`, which increase within each part, with its pieces written to `storage`.
[[nodiscard]] RowMap make_row_map(std::span<const Node> places, Node pivot_rows, Piece* storage);

/// A child's share of its parent's front: an update matrix, a covariance or right-hand sides.
struct Child {
  double* block;
  const RowMap* map;
};

}  // namespace gmrf::dense
