#pragma once

#include "inference/regression_data.hpp"

namespace gmrf {

/// X̃ = XT for an upper triangular T, such that the columns of X̃ are orthogonal over the observed
/// rows, with mean square 1. A fit works with its coefficients T⁻¹β, so units do not matter.
struct OrthogonalCovariates {
  /// @throws InvalidInput, naming them, if covariates are collinear or have an infinite effect.
  explicit OrthogonalCovariates(const RegressionData& data);

  Eigen::MatrixXd columns;    ///< X̃.
  Eigen::MatrixXd transform;  ///< T.
  /// The least-squares coefficients of X̃ for the likelihood's rough predictors.
  Eigen::VectorXd first_coefficients;
  bool has_intercept = false;  ///< Whether the columns span a constant.
};

}  // namespace gmrf
