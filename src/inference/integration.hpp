#pragma once

#include "inference/search.hpp"

namespace gmrf {

/// What is known at one value of the parameters.
struct Setting {
  double weight = 1;
  Eigen::VectorXd theta;
  Eigen::VectorXd coefficient_means;
  Eigen::VectorXd coefficient_variances;
  RowPosterior rows;
};

/// Evaluates there if need be.
[[nodiscard]] Setting setting_at(Objective& objective, const Eigen::VectorXd& point);

/// @throws InvalidInput unless the free parameters are few, and each has a proper prior.
void check_integrable(const std::vector<Parameter>& parameters);

/// The points of a lattice that covers the posterior of the parameters, with weights that sum to 1.
/// `covariance` shapes the lattice. @throws NotConverged if the posterior has no end.
[[nodiscard]] std::vector<Setting> integrate(Objective& objective, const Optimum& mode,
                                             const Eigen::MatrixXd& covariance);

}  // namespace gmrf
