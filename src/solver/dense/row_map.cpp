#include "solver/dense/row_map.hpp"

namespace gmrf::dense {
namespace {

/// Cuts rows [begin, end) into pieces, and returns the end of those.
Piece* cut(const Node* places, Node begin, Node end, Piece* next) {
  constexpr std::uint32_t no_lanes = Piece::no_lane * 0x11111111U;
  // A new piece starts too irregularly to predict, so this loop has no branch for it.
  Piece piece{0, -1, 0, 0};
  for (Node row = begin; row < end; ++row) {
    const auto child_lane = static_cast<std::uint32_t>(row % tile);
    const auto parent_lane = static_cast<std::uint32_t>(places[row] % tile);
    const auto parent_row = static_cast<Node>(places[row] - parent_lane);
    const auto continues = static_cast<std::uint32_t>(child_lane != 0) &
                           static_cast<std::uint32_t>(parent_row == piece.parent_row);
    // The lanes are kept XORed with no_lanes, so that a new piece starts from 0.
    piece = {row + 1, parent_row,
             (piece.to_parent & -continues) | (child_lane ^ Piece::no_lane) << 4 * parent_lane,
             (piece.to_child & -continues) | (parent_lane ^ Piece::no_lane) << 4 * child_lane};
    next += 1 - continues;
    next[-1] = {piece.end_row, parent_row, piece.to_parent ^ no_lanes, piece.to_child ^ no_lanes};
  }
  return next;
}

}  // namespace

RowMap make_row_map(std::span<const Node> places, Node pivot_rows, Piece* storage) {
  const auto rows = static_cast<Node>(places.size());
  Piece* middle = cut(places.data(), 0, pivot_rows, storage);
  Piece* end = cut(places.data(), pivot_rows, rows, middle);
  return {places.data(),
          storage,
          rows,
          pivot_rows,
          static_cast<Node>(end - storage),
          static_cast<Node>(middle - storage)};
}

}  // namespace gmrf::dense
