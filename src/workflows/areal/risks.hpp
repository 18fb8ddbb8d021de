#pragma once

#include "gmrf/workflows/areal.hpp"

namespace gmrf {

/// E exp η for each row of Poisson data, given the rest of the result.
///
/// The Gaussian marginals of a fit will not do: where counts are sparse they are wide, and their
/// E exp η comes from a right tail that the row's own likelihood cuts off.
[[nodiscard]] std::vector<double> mean_risks(const RegressionData& data, const ArealResult& result,
                                             const LeaveOneOut& left_out);

}  // namespace gmrf
