// Vectors, and moving dense blocks about. Like every *_inl.hpp, compiled once per instruction set.
#if defined(GMRF_DENSE_VECTORS) == defined(HWY_TARGET_TOGGLE)
#ifdef GMRF_DENSE_VECTORS
#undef GMRF_DENSE_VECTORS
#else
#define GMRF_DENSE_VECTORS
#endif

#include "solver/dense/targets.hpp"

#include <hwy/highway.h>

#include "solver/dense/panels.hpp"

HWY_BEFORE_NAMESPACE();
namespace gmrf::dense::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Doubles = hn::CappedTag<double, tile>;
using Vector = hn::Vec<Doubles>;
constexpr Doubles doubles;
/// The rows in one vector: a strip of a panel.
constexpr Index lanes = hn::MaxLanes(doubles);

HWY_INLINE Vector load(const double* from) { return hn::Load(doubles, from); }
HWY_INLINE void store(Vector value, double* to) { hn::Store(value, doubles, to); }
HWY_INLINE Vector broadcast(double value) { return hn::Set(doubles, value); }

/// Zeroes whole panel columns.
HWY_INLINE void clear(double* begin, const double* end) { std::fill_n(begin, end - begin, 0.0); }

/// One round of a transposition: swaps the second `run` lanes of `a` with the first of `b`, all
/// along the vectors.
template <Index run, class V>
HWY_INLINE void interleave(V& a, V& b) {
  const V first = a;
  if constexpr (run == 1) {
    a = InterleaveLower(doubles, first, b);
    b = InterleaveUpper(doubles, first, b);
  } else if constexpr (2 * run == lanes) {
    a = ConcatLowerLower(doubles, b, first);
    b = ConcatUpperUpper(doubles, b, first);
  } else {
    a = OddEvenBlocks(SwapAdjacentBlocks(b), first);
    b = OddEvenBlocks(b, SwapAdjacentBlocks(first));
  }
}

/// Transposes the square whose columns are `columns`.
template <Index run = 1>
HWY_INLINE void transpose(Vector (&columns)[lanes]) {
  if constexpr (run < lanes) {
    GMRF_UNROLL
    for (Index j = 0; j < lanes; ++j) {
      if ((j & run) == 0) interleave<run>(columns[j], columns[j + run]);
    }
    transpose<2 * run>(columns);
  }
}

/// The vector whose lane j is the sum of the lanes of vectors[j]: a transposition that adds as it
/// goes.
template <Index run = 1>
HWY_INLINE Vector totals(Vector (&vectors)[lanes]) {
  if constexpr (run < lanes) {
    GMRF_UNROLL
    for (Index j = 0; j < lanes; j += 2 * run) {
      interleave<run>(vectors[j], vectors[j + run]);
      vectors[j] = hn::Add(vectors[j], vectors[j + run]);
    }
    return totals<2 * run>(vectors);
  } else {
    return vectors[0];
  }
}

/// Writes the transpose of a tile. With `symmetric`, entries on and below the diagonal are copied
/// as they are.
template <bool symmetric = false>
HWY_INLINE void transpose_tile(const double* HWY_RESTRICT from, double* HWY_RESTRICT to) {
  for (Index row = 0; row < tile; row += lanes) {
    for (Index column = 0; column < tile; column += lanes) {
      Vector square[lanes];
      GMRF_UNROLL
      for (Index j = 0; j < lanes; ++j) square[j] = load(from + tile * (row + j) + column);
      transpose(square);
      GMRF_UNROLL
      for (Index j = 0; j < lanes; ++j) {
        const Index at = tile * (column + j) + row;
        if constexpr (symmetric) {
          const auto above = hn::FirstN(doubles, std::clamp<Index>(column + j - row, 0, lanes));
          square[j] = hn::IfThenElse(above, square[j], load(from + at));
        }
        store(square[j], to + at);
      }
    }
  }
}

}  // namespace gmrf::dense::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
