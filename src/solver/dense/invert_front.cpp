// Selected inversion of one front. From ΣL = L⁻ᵀ:
//
//     Σ₂₁ = −Σ₂₂L₂₁L₁₁⁻¹        Σ₁₁L₁₁ = L₁₁⁻ᵀ − Σ₂₁ᵀL₂₁
//
// The second equation is a smaller case of the same pair, so Σ₁₁ is found by cutting it in turn
// into blocks, from the last, and those into tiles.
#include <array>

#include "solver/dense/kernels.hpp"
#include "solver/dense/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "solver/dense/invert_front.cpp"
#include <hwy/foreach_target.h>

#include "solver/dense/exchange_inl.hpp"
#include "solver/dense/triangular_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gmrf::dense::HWY_NAMESPACE {
namespace {

/// Room to rearrange a product's left operand: the caller's, or a task's own.
struct Scratch {
  double* packed;
  Workspace& workspace;
  Tasks* team;

  template <class Body>
  HWY_INLINE void with_room(const Body& body) const {
    const Workspace::Block own = team != nullptr
                                     ? Workspace::Block(workspace, block_rows * block_depth)
                                     : Workspace::Block();
    body(team != nullptr ? own.data() : packed);
  }
};

/// Writes a block of the symmetric matrix whose lower triangle is `lower`.
void pack_symmetric(const Panels& to, const Panels& lower, const Block& block) {
  for (Index j = 0; j < block.columns; j += tile) {
    for (Index i = 0; i < block.rows; i += tile) {
      const Index row = block.row + i;
      const Index column = block.column + j;
      if (row > column) {
        std::copy_n(lower.at(row, column), tile_size, to.at(i, j));
      } else if (row < column) {
        transpose_tile(lower.at(column, row), to.at(i, j));
      } else {
        transpose_tile<true>(lower.at(row, column), to.at(i, j));
      }
    }
  }
}

/// Writes a block of the transpose of `matrix`.
void pack_transposed(const Panels& to, const Panels& matrix, const Block& block) {
  for (Index j = 0; j < block.columns; j += tile) {
    for (Index i = 0; i < block.rows; i += tile) {
      transpose_tile(matrix.at(block.column + j, block.row + i), to.at(i, j));
    }
  }
}

/// One block of C −= pack(A)·B, where the sum runs over [first, depth).
template <auto pack>
HWY_INLINE void multiply_packed(const Panels& c, const Panels& a, const Panels& b,
                                const Block& block, Index first, Index depth, Into into,
                                Index diagonal, double* room) {
  for (; first < depth; first += block_depth, into = Into::existing) {
    const Index steps = std::min(block_depth, depth - first);
    const Panels packed = Panels::rectangle(room, padded(steps));
    pack(packed, a, {block.row, block.rows, first, steps});
    multiply<Form::plain>(c.from(block.row, block.column), packed, b.from(first, block.column),
                          block.rows, block.columns, steps, into, diagonal);
  }
}

/// Σ₂₁ ← (Σ₂₁ − Σ₂₂L₂₁)L₁₁⁻¹, and then Σ₁₁ ← Σ₁₁ − Σ₂₁ᵀL₂₁.
void apply_boundary(const Front& l, const Front& sigma, Into into, const Scratch& scratch) {
  for_each_row_block(scratch.team, l.boundary, [&](Index row, Index rows) HWY_ATTR {
    // Left of these rows' diagonal, Σ₂₂ is stored as the product needs it.
    const Index stored = row / block_depth * block_depth;
    const Panels result = sigma.below.from(row, 0);
    if (stored > 0) {
      multiply<Form::plain>(result, sigma.update.from(row, 0), l.below, rows, l.pivots, stored,
                            into);
    }
    scratch.with_room([&](double* room) HWY_ATTR {
      multiply_packed<pack_symmetric>(sigma.below, sigma.update, l.below, {row, rows, 0, l.pivots},
                                      stored, l.boundary, stored > 0 ? Into::existing : into,
                                      no_diagonal, room);
    });
    divide(result, rows, l.diagonal, l.pivots);
  });
  for_each_lower_block(scratch.team, l.pivots, [&](const Block& block) HWY_ATTR {
    scratch.with_room([&](double* room) HWY_ATTR {
      multiply_packed<pack_transposed>(sigma.diagonal, sigma.below, l.below, block, 0, l.boundary,
                                       into, block.column - block.row, room);
    });
  });
}

constexpr auto identity_tile = [] {
  std::array<double, tile_size> identity{};
  for (Index i = 0; i < tile; ++i) identity[tile * i + i] = 1;
  return identity;
}();

/// Σ ← (L⁻ᵀ + Σ)L⁻¹ for one diagonal tile.
HWY_INLINE void finish_tile(double* sigma, const double* l, Index width) {
  alignas(64) std::array<double, tile_size> identity = identity_tile;
  double* inverse = identity.data();
  divide_by_transposed_tile(Panels::triangle(inverse), tile, l, width);
  for (Index at = 0; at < tile * width; at += lanes) {
    store(hn::Add(load(sigma + at), load(inverse + at)), sigma + at);
  }
  divide_by_tile(Panels::triangle(sigma), tile, l, width);
}

/// Columns [begin, end) of a triangle as the pivots of a front, with the rest as its boundary.
HWY_INLINE Front cut(const Panels& triangle, Index order, Index begin, Index end) {
  const Index below = padded(end);
  return {end - begin, order - end, triangle.from(begin, begin), triangle.from(below, begin),
          triangle.from(below, below)};
}

/// Solves ΣL = L⁻ᵀ + R for a symmetric Σ, whose lower triangle holds that of R to begin with.
template <Index step = block_rows>
HWY_INLINE void finish_triangle(const Panels& sigma, const Panels& l, Index order,
                                const Scratch& scratch) {
  for (Index end = order, j = (order - 1) / step * step; end > 0; end = j, j -= step) {
    if (end < order) {
      apply_boundary(cut(l, order, j, end), cut(sigma, order, j, end), Into::existing, scratch);
    }
    if constexpr (step == tile) {
      finish_tile(sigma.at(j, j), l.at(j, j), end - j);
    } else {
      finish_triangle<tile>(sigma.from(j, j), l.from(j, j), end - j,
                            {scratch.packed, scratch.workspace, nullptr});
    }
  }
}

HWY_INLINE void gather_child(const Front& sigma, const Child& child, Tasks* team) {
  const RowMap& map = *child.map;
  const Panels triangle = Panels::triangle(child.block);
  for_each_row_block(team, map.rows, [&](Index row, Index rows) HWY_ATTR {
    const auto in_pivots = pieces_in(map.pivot_pieces(), row, rows, map.rows, &Piece::child_row);
    const auto in_boundary =
        pieces_in(map.boundary_pieces(), row, rows, map.rows, &Piece::child_row);
    clear(triangle.at(row, 0), triangle.at(row + padded(rows), 0));
    add_pieces<Direction::to_child>(sigma.diagonal, child, in_pivots, 0, map.pivot_rows);
    add_pieces<Direction::to_child>(sigma.below, child, in_boundary, 0, map.pivot_rows);
    add_pieces<Direction::to_child>(sigma.update, child, in_boundary, map.pivot_rows, map.rows);
  });
}

}  // namespace

void invert_front(const Front& factor, std::span<const Child> children, double* room,
                  Workspace& workspace, Tasks* team) {
  const Front sigma = Front::over(factor.pivots, factor.boundary, room, factor.update.data);
  const Scratch scratch{room + Front::columns_size(factor.pivots, factor.boundary) + overread,
                        workspace, team};
  if (factor.boundary > 0) {
    apply_boundary(factor, sigma, Into::zero, scratch);
  } else {
    clear(sigma.diagonal.data, sigma.below.data);
  }
  finish_triangle(sigma.diagonal, factor.diagonal, factor.pivots, scratch);
  for (const Child& child : children) gather_child(sigma, child, team);
}

}  // namespace gmrf::dense::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gmrf::dense {

HWY_EXPORT(invert_front);

Index inversion_scratch(Index pivots, Index boundary) {
  const Index side = padded(std::max(pivots, boundary));
  return Front::columns_size(pivots, boundary) + overread +
         std::min(side, block_rows) * std::min(side, most_block_depth);
}

void invert_front(const Front& factor, std::span<const Child> children, double* scratch,
                  Workspace& workspace, Tasks* team) {
  HWY_DYNAMIC_DISPATCH(invert_front)(factor, children, scratch, workspace, team);
}

}  // namespace gmrf::dense
#endif
