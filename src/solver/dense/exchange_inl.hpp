// Adding a child's rows into its parent's front, and taking them out again.
#if defined(GMRF_DENSE_EXCHANGE) == defined(HWY_TARGET_TOGGLE)
#ifdef GMRF_DENSE_EXCHANGE
#undef GMRF_DENSE_EXCHANGE
#else
#define GMRF_DENSE_EXCHANGE
#endif

#include <span>

#include "solver/dense/row_map.hpp"
#include "solver/dense/vectors_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gmrf::dense::HWY_NAMESPACE {

enum class Direction { to_parent, to_child };

/// For the child's columns j in [begin, end), adds a piece's rows between column j of the child's
/// panel and column places[j] of the parent's.
template <Direction direction>
HWY_INLINE void add_piece(const Piece& piece, double* parent, double* child, const Node* places,
                          Index begin, Index end) {
  constexpr bool upward = direction == Direction::to_parent;
  constexpr hn::RebindToUnsigned<Doubles> integers;
  const auto all_lanes = hn::Set(integers, upward ? piece.to_parent : piece.to_child);
  const auto within_strip = hn::Set(integers, lanes - 1);
  for (Index to_strip = 0; to_strip < tile; to_strip += lanes) {
    const auto source_lanes =
        hn::And(all_lanes >> hn::ShiftLeft<2>(hn::Iota(integers, to_strip)), hn::Set(integers, 15));
    const auto permutation = hn::IndicesFromVec(doubles, hn::And(source_lanes, within_strip));
    for (Index from_strip = 0; from_strip < tile; from_strip += lanes) {
      const auto moves = hn::RebindMask(
          doubles, hn::Eq(hn::AndNot(within_strip, source_lanes), hn::Set(integers, from_strip)));
      if (lanes < tile && hn::AllFalse(doubles, moves)) continue;
      for (Index j = begin; j < end; ++j) {
        double* in_parent = parent + tile * places[j];
        double* in_child = child + tile * j;
        double* to = (upward ? in_parent : in_child) + to_strip;
        const Vector moved =
            hn::TableLookupLanes(load((upward ? in_child : in_parent) + from_strip), permutation);
        store(hn::Add(load(to), hn::IfThenElseZero(moves, moved)), to);
      }
    }
  }
}

/// Adds `pieces` of the child's triangle, in its columns [begin, end), to or from one part of the
/// parent's front.
template <Direction direction>
HWY_INLINE void add_pieces(const Panels& part, const Child& child, std::span<const Piece> pieces,
                           Index begin, Index end) {
  const Panels triangle = Panels::triangle(child.block);
  const Node* places = child.map->places;
  for (const Piece& piece : pieces) {
    add_piece<direction>(piece, part.at(piece.parent_row, 0), triangle.at(piece.child_row(), 0),
                         places, begin, std::min<Index>(end, piece.end_row));
  }
}

/// Those `pieces` whose row_of() lies in [row, row + rows), out of `total` rows.
template <class RowOf>
HWY_INLINE std::span<const Piece> pieces_in(std::span<const Piece> pieces, Index row, Index rows,
                                            Index total, RowOf row_of) {
  if (rows == total) return pieces;
  return {std::ranges::lower_bound(pieces, row, {}, row_of),
          std::ranges::lower_bound(pieces, row + rows, {}, row_of)};
}

}  // namespace gmrf::dense::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
