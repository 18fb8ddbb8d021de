#pragma once

#include "inference/objective.hpp"

namespace gmrf {

struct Optimum {
  Eigen::VectorXd point;
  double value = 0;
  Eigen::VectorXd gradient;
  /// The average information, from this point or from one nearby.
  Eigen::MatrixXd information;
  std::vector<bool> on_boundary;
};

/// Climbs from the objective's start. @throws NotConverged, and what the first evaluation throws.
[[nodiscard]] Optimum maximise(Objective& objective, const FitOptions& options);

/// The covariance of the point from the curvature at the optimum. Coordinates on a boundary are
/// held there; they, and those that the curvature does not determine, have a variance of NaN.
[[nodiscard]] Eigen::MatrixXd optimum_covariance(Objective& objective, const Optimum& optimum,
                                                 Information information);

}  // namespace gmrf
