// Comes before Highway's headers, to choose the instruction sets that kernels are compiled for.
//
// Highway's variants of these add nothing for doubles, and vectors whose length is unknown at
// compile time (SVE, RVV) cannot be kept in arrays of accumulators.
#pragma once

#define HWY_DISABLED_TARGETS \
  (~(HWY_AVX3 | HWY_AVX2 | HWY_SSE4 | HWY_NEON | HWY_EMU128 | HWY_SCALAR))

/// Before a loop of constant length whose variables must stay in registers.
#define GMRF_UNROLL _Pragma("GCC unroll 8")
