// The matrix product, which does nearly all of the arithmetic.
#if defined(GMRF_DENSE_PRODUCT) == defined(HWY_TARGET_TOGGLE)
#ifdef GMRF_DENSE_PRODUCT
#undef GMRF_DENSE_PRODUCT
#else
#define GMRF_DENSE_PRODUCT
#endif

#include "solver/dense/blocks.hpp"
#include "solver/dense/vectors_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gmrf::dense::HWY_NAMESPACE {

/// C −= ABᵀ or C −= AB.
enum class Form { transposed, plain };
/// Whether C is read, or taken to be zero.
enum class Into { existing, zero };

/// Three strips by this many columns of sums fill the registers: 24 of 32, or 12 of 16.
constexpr Index kernel_columns = lanes == tile ? 8 : 4;
/// With narrower vectors a kernel uses only half of some cache lines, and the next kernel the other
/// half. At this depth they are still in a first-level cache of 32 kB by then. It decides the order
/// of sums, so it may depend on nothing but the instruction set.
constexpr Index block_depth = lanes == tile ? most_block_depth : 96;
/// A product this deep hides the wait for C, if C is asked for at its start.
constexpr Index prefetch_depth = 32;

template <Index strips, Index columns>
HWY_INLINE void accumulate(Vector (&sums)[strips][columns], const double* const (&a)[strips],
                           Index at, const double* b, Index b_step) {
  Vector left[strips];
  GMRF_UNROLL
  for (Index i = 0; i < strips; ++i) left[i] = load(a[i] + at);
  GMRF_UNROLL
  for (Index j = 0; j < columns; ++j) {
    const Vector right = broadcast(b[j * b_step]);
    GMRF_UNROLL
    for (Index i = 0; i < strips; ++i) sums[i][j] = hn::NegMulAdd(left[i], right, sums[i][j]);
  }
}

/// The product for `strips` vectors of rows, from `row`, and the first `width` of `columns`
/// columns.
template <Form form, Index strips, Index columns>
HWY_INLINE void multiply_strips(const Panels& c, const Panels& a, const Panels& b, Index row,
                                Index column, Index width, Index depth, Into into) {
  const double* left[strips];
  double* out[strips];
  Vector sums[strips][columns];
  GMRF_UNROLL
  for (Index i = 0; i < strips; ++i) {
    left[i] = a.at(row + i * lanes, 0);
    out[i] = c.at(row + i * lanes, column);
    GMRF_UNROLL
    for (Index j = 0; j < columns; ++j) sums[i][j] = hn::Zero(doubles);
  }
  if (depth >= prefetch_depth) {
    GMRF_UNROLL
    for (Index j = 0; j < columns; ++j) {
      GMRF_UNROLL
      for (Index i = 0; i < strips; ++i) __builtin_prefetch(out[i] + tile * j, 1);
    }
  }
  // Each step also asks for a line of the part of B that the next 8 columns will need.
  if constexpr (form == Form::transposed) {
    const double* right = b.at(column, 0);
    const double* next = b.at(column + tile, 0);
    for (Index at = 0; at < tile * depth; at += tile) {
      __builtin_prefetch(next + at, 0, 2);
      accumulate(sums, left, at, right + at, 1);
    }
  } else {
    const double* right = b.at(0, column);
    for (Index first = 0, step = b.stride; first < depth;
         first += tile, right += step, step += b.growth) {
      const Index count = std::min(tile, depth - first);
#pragma GCC unroll 1
      for (Index p = 0; p < count; ++p) {
        __builtin_prefetch(right + tile_size + tile * p, 0, 2);
        accumulate(sums, left, tile * (first + p), right + p, tile);
      }
    }
  }
  GMRF_UNROLL
  for (Index j = 0; j < columns; ++j) {
    if (j >= width) break;
    GMRF_UNROLL
    for (Index i = 0; i < strips; ++i) {
      double* to = out[i] + tile * j;
      store(into == Into::zero ? sums[i][j] : hn::Add(load(to), sums[i][j]), to);
    }
  }
}

template <Form form, Index columns>
HWY_INLINE void multiply_columns(const Panels& c, const Panels& a, const Panels& b, Index row,
                                 Index end_row, Index column, Index width, Index depth, Into into) {
  // Four strips go as two pairs: one strip alone cannot keep the multipliers busy.
  for (; end_row - row >= 3 * lanes && end_row - row != 4 * lanes; row += 3 * lanes) {
    multiply_strips<form, 3, columns>(c, a, b, row, column, width, depth, into);
  }
  for (; end_row - row >= 2 * lanes; row += 2 * lanes) {
    multiply_strips<form, 2, columns>(c, a, b, row, column, width, depth, into);
  }
  if (row < end_row) multiply_strips<form, 1, columns>(c, a, b, row, column, width, depth, into);
}

/// A `diagonal` that lies above every block.
constexpr Index no_diagonal = -(Index{1} << 40);

/// C −= ABᵀ or AB, for whole panels of at most about block_rows rows. Tiles of C that lie above
/// (diagonal + j, j) are left alone.
template <Form form>
HWY_NOINLINE void multiply(const Panels& c, const Panels& a, const Panels& b, Index rows,
                           Index columns, Index depth, Into into = Into::existing,
                           Index diagonal = no_diagonal) {
  const Panels out = c;
  const Index end_row = padded(rows);
  for (Index first = 0; first < depth; first += block_depth, into = Into::existing) {
    const Index steps = std::min(block_depth, depth - first);
    const Panels left = a.from(0, first);
    const Panels right = form == Form::transposed ? b.from(0, first) : b.from(first, 0);
    for (Index column = 0; column < columns; column += kernel_columns) {
      const Index row = std::max<Index>(0, diagonal + (column & -tile));
      const Index width = columns - column;
      if (kernel_columns > 4 && width > 4) {
        multiply_columns<form, kernel_columns>(out, left, right, row, end_row, column, width, steps,
                                               into);
      } else {
        multiply_columns<form, 4>(out, left, right, row, end_row, column, width, steps, into);
      }
    }
  }
}

/// One block of the lower triangle of C −= AAᵀ.
HWY_INLINE void subtract_gram(const Panels& c, const Panels& a, const Block& block, Index depth,
                              Into into) {
  multiply<Form::transposed>(c.from(block.row, block.column), a.from(block.row, 0),
                             a.from(block.column, 0), block.rows, block.columns, depth, into,
                             block.column - block.row);
}

}  // namespace gmrf::dense::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
