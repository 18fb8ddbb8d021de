#pragma once

#include <expected>
#include <string>

#include "inference/objective.hpp"

namespace gmrf {

/// Ill-conditioning can hide a gain of this size, so a search that is stuck has converged if it
/// expects less.
constexpr double negligible_gain = 1e-3;

/// As in FitOptions.
struct Stopping {
  double tolerance;
  int most_evaluations;
};

struct Optimum {
  Eigen::VectorXd point;
  double value = 0;
  Eigen::VectorXd gradient = {};
  /// The objective's information, from this point or from one nearby.
  Eigen::MatrixXd information = {};
  std::vector<bool> on_boundary = {};
};

struct SearchFailure {
  std::string cause;
  Eigen::VectorXd point;  ///< The best that was found.
};

/// Climbs from the objective's start. @throws what the first evaluation throws.
[[nodiscard]] std::expected<Optimum, SearchFailure> maximise(Objective& objective,
                                                             const Stopping& stopping);

/// The inverse of the curvature at the optimum, which comes from differences of the gradient for
/// the first `differenced` coordinates, and from the information for the rest. Coordinates on a
/// boundary are held there; they, and those that the curvature does not determine, have a variance
/// of NaN.
[[nodiscard]] Eigen::MatrixXd optimum_covariance(Objective& objective, const Optimum& optimum,
                                                 Index differenced);

}  // namespace gmrf
