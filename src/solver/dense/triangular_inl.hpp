// Division by a triangle from the right, by substitution: inverting even a tile would cost
// accuracy.
#if defined(GMRF_DENSE_TRIANGULAR) == defined(HWY_TARGET_TOGGLE)
#ifdef GMRF_DENSE_TRIANGULAR
#undef GMRF_DENSE_TRIANGULAR
#else
#define GMRF_DENSE_TRIANGULAR
#endif

#include "solver/dense/product_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gmrf::dense::HWY_NAMESPACE {

/// X ← XL⁻ᵀ for one diagonal tile L of `width` columns.
HWY_INLINE void divide_by_transposed_tile(const Panels& x, Index rows, const double* l,
                                          Index width) {
  for (Index row = 0; row < padded(rows); row += lanes) {
    double* strip = x.at(row, 0);
    Vector solved[tile];
    GMRF_UNROLL
    for (Index j = 0; j < tile; ++j) {
      if (j >= width) break;
      Vector sum = load(strip + tile * j);
      GMRF_UNROLL
      for (Index p = 0; p < j; ++p) sum = hn::NegMulAdd(solved[p], broadcast(l[tile * p + j]), sum);
      solved[j] = hn::Mul(sum, broadcast(l[tile * j + j]));
      store(solved[j], strip + tile * j);
    }
  }
}

/// X ← XL⁻¹ for one diagonal tile L of `width` columns.
HWY_INLINE void divide_by_tile(const Panels& x, Index rows, const double* l, Index width) {
  for (Index row = 0; row < padded(rows); row += lanes) {
    double* strip = x.at(row, 0);
    Vector solved[tile];
    GMRF_UNROLL
    for (Index j = tile - 1; j >= 0; --j) {
      solved[j] = hn::Zero(doubles);
      if (j >= width) continue;
      Vector sum = load(strip + tile * j);
      GMRF_UNROLL
      for (Index p = tile - 1; p > j; --p) {
        sum = hn::NegMulAdd(solved[p], broadcast(l[tile * j + p]), sum);
      }
      solved[j] = hn::Mul(sum, broadcast(l[tile * j + j]));
      store(solved[j], strip + tile * j);
    }
  }
}

/// X ← XL⁻ᵀ, for at most about block_rows rows, `step` columns at a time from the left.
template <Index step = block_depth>
HWY_INLINE void divide_by_transposed(const Panels& x, Index rows, const Panels& l, Index order) {
  for (Index j = 0; j < order; j += step) {
    const Index width = std::min(step, order - j);
    if (j > 0) multiply<Form::transposed>(x.from(0, j), x, l.from(j, 0), rows, width, j);
    if constexpr (step == tile) {
      divide_by_transposed_tile(x.from(0, j), rows, l.at(j, j), width);
    } else {
      divide_by_transposed<tile>(x.from(0, j), rows, l.from(j, j), width);
    }
  }
}

/// X ← XL⁻¹, for at most about block_rows rows, `step` columns at a time from the right.
template <Index step = block_depth>
HWY_INLINE void divide(const Panels& x, Index rows, const Panels& l, Index order) {
  for (Index end = order, j = (order - 1) / step * step; end > 0; end = j, j -= step) {
    if (end < order) {
      multiply<Form::plain>(x.from(0, j), x.from(0, end), l.from(end, j), rows, step, order - end);
    }
    if constexpr (step == tile) {
      divide_by_tile(x.from(0, j), rows, l.at(j, j), end - j);
    } else {
      divide<tile>(x.from(0, j), rows, l.from(j, j), end - j);
    }
  }
}

}  // namespace gmrf::dense::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
