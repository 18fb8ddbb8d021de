// Models on equally spaced times. Each one's first parameter is "sd".
// All throw InvalidInput if there are too few nodes for the order or the period.
#pragma once

#include "gmrf/models/model.hpp"

namespace gmrf {

/// Independent effects of standard deviation "sd".
[[nodiscard]] GMRF_API ModelPointer independent(Index size);

/// The stationary autoregression AR(order), with marginal standard deviation "sd". The other
/// parameters are its partial autocorrelations, each in (−1, 1): "correlation" at lag 1, then
/// "partial_2", "partial_3" and so on.
[[nodiscard]] GMRF_API ModelPointer autoregressive(Index size, int order = 1);

/// The random walk whose differences of `order` 1 or 2 are independent, with standard deviation
/// "sd". A fit holds its sum at zero; the second-order walk's linear trend stays free.
[[nodiscard]] GMRF_API ModelPointer random_walk(Index size, int order = 1);

/// Effects whose sums over `period` consecutive times are independent, with standard deviation
/// "sd". Patterns that repeat exactly and sum to zero are free.
[[nodiscard]] GMRF_API ModelPointer seasonal(Index size, Index period);

}  // namespace gmrf
