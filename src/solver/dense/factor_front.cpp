// Assembling and factoring one front.
#include <cmath>

#include "solver/dense/kernels.hpp"
#include "solver/dense/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "solver/dense/factor_front.cpp"
#include <hwy/foreach_target.h>

#include "solver/dense/exchange_inl.hpp"
#include "solver/dense/triangular_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gmrf::dense::HWY_NAMESPACE {
namespace {

/// Cholesky of one diagonal tile, row by row. It goes through A = UDUᵀ, so that the square roots
/// are not on the chain of operations that each pivot waits for.
HWY_INLINE void factor_tile(double* a, Index width, Pivots& pivots) {
  double unit[tile][tile];
  double reciprocals[tile];
  GMRF_UNROLL
  for (Index i = 0; i < tile; ++i) {
    if (i >= width) break;
    double scaled[tile];  // Row i of UD.
    double pivot = a[tile * i + i];
    GMRF_UNROLL
    for (Index j = 0; j < i; ++j) {
      scaled[j] = a[tile * j + i];
      GMRF_UNROLL
      for (Index p = 0; p < j; ++p) scaled[j] -= scaled[p] * unit[j][p];
      unit[i][j] = scaled[j] * reciprocals[j];
      pivot -= scaled[j] * unit[i][j];
      a[tile * j + i] = scaled[j] * a[tile * j + j];
    }
    reciprocals[i] = 1 / pivot;
    if (HWY_UNLIKELY(!is_moderate(pivot))) {
      if (pivot > 0) pivots.are_moderate = false;
      if (!std::isnormal(pivot) || pivot < 0) {
        reciprocals[i] = 0;
        pivots.are_positive = false;
      }
    }
    a[tile * i + i] = std::sqrt(reciprocals[i]);
  }
}

/// Cholesky of a triangle that fits in cache, a tile of columns at a time.
void factor_small_triangle(const Panels& a, Index order, Pivots& pivots) {
  for (Index j = 0; j < order; j += tile) {
    const Index width = std::min(tile, order - j);
    if (j > 0) {
      multiply<Form::transposed>(a.from(j, j), a.from(j, 0), a.from(j, 0), order - j, width, j);
    }
    factor_tile(a.at(j, j), width, pivots);
    divide_by_transposed_tile(a.from(j + tile, j), order - j - width, a.at(j, j), tile);
  }
}

/// L₂₁ ← L₂₁L₁₁⁻ᵀ.
HWY_INLINE void divide_rows(const Panels& below, Index boundary, const Panels& diagonal,
                            Index pivots, Tasks* team) {
  for_each_row_block(team, boundary, [&](Index row, Index rows) HWY_ATTR {
    divide_by_transposed(below.from(row, 0), rows, diagonal, pivots);
  });
}

HWY_INLINE Pivots factor_triangle(Panels a, Index order, Tasks* team) {
  Pivots pivots;
  for (; order > block_rows; order -= block_rows, a = a.from(block_rows, block_rows)) {
    const Index rest = order - block_rows;
    factor_small_triangle(a, block_rows, pivots);
    divide_rows(a.from(block_rows, 0), rest, a, block_rows, team);
    for_each_lower_block(team, rest, [&](const Block& block) HWY_ATTR {
      subtract_gram(a.from(block_rows, block_rows), a.from(block_rows, 0), block, block_rows,
                    Into::existing);
    });
  }
  factor_small_triangle(a, order, pivots);
  return pivots;
}

/// Sets F₁₁ or F₂₁, which has `total` rows and ends at `end`, to the sum of the children's shares.
template <auto pieces_of>
HWY_INLINE void sum_children(const Panels& part, Index total, const double* end,
                             std::span<const Child> children, Tasks* team) {
  for_each_row_block(team, total, [&](Index row, Index rows) HWY_ATTR {
    clear(part.at(row, 0), row + rows < total ? part.at(row + rows, 0) : end);
    for (const Child& child : children) {
      const auto pieces =
          pieces_in((child.map->*pieces_of)(), row, rows, total, &Piece::parent_row);
      add_pieces<Direction::to_parent>(part, child, pieces, 0, child.map->pivot_rows);
    }
  });
}

HWY_INLINE void add_entries(const Front& front, const Entries& entries) {
  double* columns = front.diagonal.data;
  for (Index e = 0; e < entries.count; ++e) {
    __builtin_prefetch(entries.values + entries.sources[e + source_lookahead]);
    columns[entries.targets[e]] += entries.values[entries.sources[e]];
  }
  if (entries.shift == nullptr) return;
  for (Index j = 0; j < front.pivots; ++j) {
    *front.diagonal.at(j, j) += entries.shift[entries.nodes[j] * entries.shift_step];
  }
}

/// One block of F₂₂ − L₂₁L₂₁ᵀ. The product goes first, which saves clearing the block.
HWY_INLINE void form_update(const Front& front, const Block& block,
                            std::span<const Child> children) {
  subtract_gram(front.update, front.below, block, front.pivots, Into::zero);
  for (const Child& child : children) {
    const RowMap& map = *child.map;
    const Node* begin = map.places + map.pivot_rows;
    const Node* end = map.places + map.rows;
    if (block.columns < block.row + block.rows) {
      begin = std::lower_bound(begin, end, block.column);
      end = std::lower_bound(begin, end, block.column + block.columns);
    }
    const auto pieces =
        pieces_in(map.boundary_pieces(), block.row, block.rows, front.boundary, &Piece::parent_row);
    add_pieces<Direction::to_parent>(front.update, child, pieces, begin - map.places,
                                     end - map.places);
  }
}

}  // namespace

Pivots factor_front(const Front& front, const Entries& entries, std::span<const Child> children,
                    Tasks* team) {
  sum_children<&RowMap::pivot_pieces>(front.diagonal, front.pivots, front.below.data, children,
                                      team);
  sum_children<&RowMap::boundary_pieces>(front.below, front.boundary,
                                         front.below.at(padded(front.boundary), 0), children, team);
  add_entries(front, entries);
  const Pivots pivots = factor_triangle(front.diagonal, front.pivots, team);
  divide_rows(front.below, front.boundary, front.diagonal, front.pivots, team);
  for_each_lower_block(team, front.boundary,
                       [&](const Block& block) HWY_ATTR { form_update(front, block, children); });
  return pivots;
}

std::int64_t current_target() { return HWY_TARGET; }

}  // namespace gmrf::dense::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gmrf::dense {

HWY_EXPORT(factor_front);
HWY_EXPORT(current_target);

Pivots factor_front(const Front& front, const Entries& entries, std::span<const Child> children,
                    Tasks* team) {
  return HWY_DYNAMIC_DISPATCH(factor_front)(front, entries, children, team);
}

std::int64_t current_target() { return HWY_DYNAMIC_DISPATCH(current_target)(); }

std::int64_t compiled_targets() { return HWY_TARGETS; }

}  // namespace gmrf::dense
#endif
