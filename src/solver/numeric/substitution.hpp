// A solve's work on one front, for sweeps that do it along with other work.
#pragma once

#include "solver/numeric/sweep.hpp"

namespace gmrf {

enum class Substitution { forward, backward };

/// Each front takes its pivots' rows straight from the caller's matrix and puts them back there, so
/// nothing is permuted or copied as a whole.
template <Substitution direction>
struct Substitute {
  const Structure& structure;
  const MatrixSpan& columns;  ///< At most sides_per_sweep.

  void operator()(const Visit& visit) const;
};

}  // namespace gmrf
