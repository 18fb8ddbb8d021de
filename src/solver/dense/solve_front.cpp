// Forward and backward substitution on one front, for one right-hand side or for many.
#include "solver/dense/kernels.hpp"
#include "solver/dense/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "solver/dense/solve_front.cpp"
#include <hwy/foreach_target.h>

#include "solver/dense/exchange_inl.hpp"
#include "solver/dense/triangular_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gmrf::dense::HWY_NAMESPACE {
namespace {

/// The rows or columns of L in one task, and the step along a large triangle.
constexpr Index solve_block = 256;
/// Blocks of at most this many entries have been prefetched by the time that they are read.
constexpr Index cached_block = 2048;

/// How many rows further on to prefetch, to be at least 4 kB ahead.
HWY_INLINE Index rows_ahead(Index columns) { return columns >= 64 ? tile : 4 * tile; }

/// A run of rows of one right-hand side. It is bound by the speed of reading L.
struct OneSide {
  double* x;

  static OneSide over(double* data, Index /*rows*/, Index /*count*/) { return {data}; }
  static OneSide pivots_of(const Sides& sides) { return {sides.pivots.data}; }
  [[nodiscard]] OneSide from(Index row) const { return {x + row}; }
  void clear_rows(Index rows) const {
    for (Index i = 0; i < padded(rows); i += lanes) store(hn::Zero(doubles), x + i);
  }

  /// x −= Ly.
  HWY_INLINE void subtract(const Panels& l, Index rows, Index columns, OneSide y) const {
    const Index ahead = rows_ahead(columns);
    for (Index i = 0; i < padded(rows); i += lanes) {
      const double* strip = l.at(i, 0);
      Vector sums[4] = {load(x + i), hn::Zero(doubles), hn::Zero(doubles), hn::Zero(doubles)};
      const double* next = l.at(i + ahead, 0);
      const Index in_fours = columns & -4;
      for (Index j = 0; j < in_fours; j += 4) {
        GMRF_UNROLL
        for (Index p = 0; p < 4; ++p) {
          __builtin_prefetch(next + tile * (j + p), 0, 2);
          sums[p] = hn::NegMulAdd(load(strip + tile * (j + p)), broadcast(y.x[j + p]), sums[p]);
        }
      }
      for (Index j = in_fours; j < columns; ++j) {
        sums[0] = hn::NegMulAdd(load(strip + tile * j), broadcast(y.x[j]), sums[0]);
      }
      store(hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3])), x + i);
    }
  }

  /// x −= Lᵀy, for a block of L that is in cache: 8 columns at a time, summed in registers.
  HWY_INLINE void subtract_cached_transposed(const Panels& l, Index rows, Index columns,
                                             const double* y) const {
    for (Index j = 0; j < columns; j += lanes) {
      Vector sums[lanes];
      GMRF_UNROLL
      for (Vector& sum : sums) sum = hn::Zero(doubles);
      for (Index i = 0; i < rows; i += lanes) {
        const double* strip = l.at(i, j);
        const Vector weights = load(y + i);
        GMRF_UNROLL
        for (Index p = 0; p < lanes; ++p) {
          sums[p] = hn::MulAdd(load(strip + tile * p), weights, sums[p]);
        }
      }
      const auto exists = hn::FirstN(doubles, std::min(lanes, columns - j));
      store(hn::Sub(load(x + j), hn::IfThenElseZero(exists, totals(sums))), x + j);
    }
  }

  /// x −= Lᵀy, for at most solve_block columns. Memory is fastest when it is read in order, so a
  /// large block is first summed down to one panel, from its end, as the sweep runs.
  HWY_INLINE void subtract_transposed(const Panels& l, Index rows, Index columns, OneSide y) const {
    if (rows * columns <= cached_block || columns <= tile) {
      return subtract_cached_transposed(l, rows, columns, y.x);
    }
    alignas(64) double panel[tile * solve_block];
    alignas(64) static constexpr double ones[tile] = {1, 1, 1, 1, 1, 1, 1, 1};
    clear(panel, panel + tile * padded(columns));
    for (Index i = padded(rows) - lanes; i >= 0; i -= lanes) {
      const double* strip = l.at(i, 0);
      const double* next = strip - (l.at(i + rows_ahead(columns), 0) - strip);
      const Vector weights = load(y.x + i);
      for (Index at = tile * (columns - 1); at >= 0; at -= tile) {
        __builtin_prefetch(next + at, 0, 2);
        store(hn::MulAdd(load(strip + at), weights, load(panel + at)), panel + at);
      }
    }
    subtract_cached_transposed(Panels::rectangle(panel, columns), lanes, columns, ones);
  }

  /// x ← L⁻¹x.
  HWY_INLINE void divide_by(const Panels& l, Index order) const {
    for (Index first = 0; first < order; first += tile) {
      if (first > 0) from(first).subtract(l.from(first, 0), tile, first, *this);
      const double* diagonal = l.at(first, first);
      double solved[tile];
      GMRF_UNROLL
      for (Index i = 0; i < tile; ++i) {
        if (first + i >= order) break;
        double sum = x[first + i];
        GMRF_UNROLL
        for (Index p = 0; p < i; ++p) sum -= diagonal[tile * p + i] * solved[p];
        x[first + i] = solved[i] = sum * diagonal[tile * i + i];
      }
    }
  }

  /// x ← L⁻ᵀx.
  HWY_INLINE void divide_by_transpose(const Panels& l, Index order) const {
    for (Index first = padded(order) - tile; first >= 0; first -= tile) {
      const double* diagonal = l.at(first, first);
      double solved[tile];
      GMRF_UNROLL
      for (Index i = tile - 1; i >= 0; --i) {
        solved[i] = 0;
        if (first + i >= order) continue;
        double sum = x[first + i];
        GMRF_UNROLL
        for (Index p = tile - 1; p > i; --p) sum -= diagonal[tile * i + p] * solved[p];
        x[first + i] = solved[i] = sum * diagonal[tile * i + i];
      }
      subtract_cached_transposed(l.from(first, 0), tile, first, x + first);
    }
  }

  template <Direction direction>
  static HWY_INLINE void exchange(OneSide pivots, OneSide boundary, const Child& child) {
    constexpr Node only_column = 0;
    const RowMap& map = *child.map;
    if constexpr (direction == Direction::to_child) OneSide{child.block}.clear_rows(map.rows);
    for (Index p = 0; p < map.piece_count; ++p) {
      const Piece& piece = map.pieces[p];
      double* part = p < map.pivot_piece_count ? pivots.x : boundary.x;
      add_piece<direction>(piece, part + piece.parent_row, child.block + piece.child_row(),
                           &only_column, 0, 1);
    }
  }
};

/// The same operations on several right-hand sides, which make them matrix products.
struct ManySides {
  Panels x;
  Index count;

  static ManySides over(double* data, Index rows, Index count) {
    return {Panels::rectangle(data, rows), count};
  }
  static ManySides pivots_of(const Sides& sides) { return {sides.pivots, sides.count}; }
  [[nodiscard]] ManySides from(Index row) const { return {x.from(0, row), count}; }
  void clear_rows(Index rows) const { clear(x.data, x.data + rectangle_size(count, rows)); }

  void subtract(const Panels& l, Index rows, Index columns, const ManySides& y) const {
    multiply<Form::transposed>(x, y.x, l, count, rows, columns);
  }
  void subtract_transposed(const Panels& l, Index rows, Index columns, const ManySides& y) const {
    multiply<Form::plain>(x, y.x, l, count, columns, rows);
  }
  void divide_by(const Panels& l, Index order) const { divide_by_transposed(x, count, l, order); }
  void divide_by_transpose(const Panels& l, Index order) const { divide(x, count, l, order); }

  template <Direction direction>
  static void exchange(const ManySides& pivots, const ManySides& boundary, const Child& child) {
    const RowMap map = *child.map;
    const Panels rows = Panels::rectangle(child.block, map.rows);
    for (Index side = 0; side < padded(pivots.count); side += lanes) {
      double* parts[2] = {pivots.x.at(side, 0), boundary.x.at(side, 0)};
      double* in_child = rows.at(side, 0);
      for (Index i = 0; i < map.rows; ++i, in_child += tile) {
        double* in_parent = parts[i < map.pivot_rows ? 0 : 1] + tile * map.places[i];
        if constexpr (direction == Direction::to_parent) {
          store(hn::Add(load(in_parent), load(in_child)), in_parent);
        } else {
          store(load(in_parent), in_child);
        }
      }
    }
  }
};

template <class Run>
HWY_INLINE void subtract(const Run& x, const Panels& l, Index rows, Index columns, const Run& y,
                         Tasks* team) {
  for_each_range(team, rows, solve_block, [&](Index first, Index count) HWY_ATTR {
    x.from(first).subtract(l.from(first, 0), count, columns, y);
  });
}

template <class Run>
HWY_INLINE void subtract_transposed(const Run& x, const Panels& l, Index rows, Index columns,
                                    const Run& y, Tasks* team) {
  for_each_range(team, columns, solve_block, [&](Index first, Index count) HWY_ATTR {
    x.from(first).subtract_transposed(l.from(0, first), rows, count, y);
  });
}

template <class Run>
void forward(const Front& l, const Sides& sides, std::span<const Child> children, Tasks* team) {
  const Run pivots = Run::pivots_of(sides);
  const Run boundary = Run::over(sides.boundary, l.boundary, sides.count);
  boundary.clear_rows(l.boundary);
  for (const Child& child : children) {
    Run::template exchange<Direction::to_parent>(pivots, boundary, child);
  }
  for (Index j = 0; j < l.pivots; j += solve_block) {
    const Index next = j + solve_block;
    pivots.from(j).divide_by(l.diagonal.from(j, j), std::min(solve_block, l.pivots - j));
    if (next >= l.pivots) break;
    subtract(pivots.from(next), l.diagonal.from(next, j), l.pivots - next, solve_block,
             pivots.from(j), team);
  }
  subtract(boundary, l.below, l.boundary, l.pivots, pivots, team);
}

template <class Run>
void backward(const Front& l, const Sides& sides, std::span<const Child> children, Tasks* team) {
  const Run pivots = Run::pivots_of(sides);
  const Run boundary = Run::over(sides.boundary, l.boundary, sides.count);
  subtract_transposed(pivots, l.below, l.boundary, l.pivots, boundary, team);
  for (Index end = l.pivots, j = (end - 1) / solve_block * solve_block; end > 0;
       end = j, j -= solve_block) {
    pivots.from(j).divide_by_transpose(l.diagonal.from(j, j), end - j);
    if (j > 0) subtract_transposed(pivots, l.diagonal.from(j, 0), end - j, j, pivots.from(j), team);
  }
  for (const Child& child : children) {
    Run::template exchange<Direction::to_child>(pivots, boundary, child);
  }
}

}  // namespace

void solve_forward(const Front& factor, const Sides& sides, std::span<const Child> children,
                   Tasks* team) {
  (sides.count == 1 ? forward<OneSide> : forward<ManySides>)(factor, sides, children, team);
}

void solve_backward(const Front& factor, const Sides& sides, std::span<const Child> children,
                    Tasks* team) {
  (sides.count == 1 ? backward<OneSide> : backward<ManySides>)(factor, sides, children, team);
}

}  // namespace gmrf::dense::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gmrf::dense {

HWY_EXPORT(solve_forward);
HWY_EXPORT(solve_backward);

void solve_forward(const Front& factor, const Sides& sides, std::span<const Child> children,
                   Tasks* team) {
  HWY_DYNAMIC_DISPATCH(solve_forward)(factor, sides, children, team);
}

void solve_backward(const Front& factor, const Sides& sides, std::span<const Child> children,
                    Tasks* team) {
  HWY_DYNAMIC_DISPATCH(solve_backward)(factor, sides, children, team);
}

}  // namespace gmrf::dense
#endif
