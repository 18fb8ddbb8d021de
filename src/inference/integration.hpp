#pragma once

#include "inference/search.hpp"
#include "support/function_ref.hpp"

namespace gmrf {

constexpr Index most_integrated_dimensions = 4;

/// Chooses points that cover the density exp(objective), and calls visit(point) just after
/// evaluating at each. `covariance` shapes their lattice.
/// @return their weights, which sum to 1. @throws NotConverged if the density has no end.
[[nodiscard]] std::vector<double> integrate(Objective& objective, const Optimum& mode,
                                            const Eigen::MatrixXd& covariance,
                                            FunctionRef<void(const Eigen::VectorXd&)> visit);

}  // namespace gmrf
