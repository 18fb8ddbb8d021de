#pragma once

#include <Eigen/Core>

#include "inference/regression_data.hpp"

namespace gmrf {

/// X̃ = XT for an upper triangular T, such that the columns of X̃ are orthogonal over the observed
/// rows, with mean square 1. A fit works with its coefficients T⁻¹β, so units do not matter.
struct OrthogonalCovariates {
  Eigen::MatrixXd columns;    ///< X̃.
  Eigen::MatrixXd transform;  ///< T.
  /// The least-squares coefficients of X̃ for the empirical predictors.
  Eigen::VectorXd first_coefficients;
};

/// @throws InvalidInput, naming them, if covariates are collinear over the observed rows.
[[nodiscard]] OrthogonalCovariates orthogonal_covariates(const RegressionData& data);

}  // namespace gmrf
