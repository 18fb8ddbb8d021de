#pragma once

#include "gmrf/inference/fit.hpp"
#include "inference/covariates.hpp"
#include "models/constrained_factor.hpp"

namespace gmrf {

/// A value of the fields x and of the coefficients β of X̃, or a change in one.
struct Latent {
  Eigen::VectorXd fields;
  Eigen::VectorXd coefficients;

  [[nodiscard]] Latent moved(double fraction, const Latent& step) const {
    return {fields + fraction * step.fields, coefficients + fraction * step.coefficients};
  }
};

/// A regression with its fields stacked into one x, so that η = Ax + X̃β: all that does not depend
/// on the parameters. The prior precision of x is Λ, and its posterior precision H = Λ + AᵀWA for
/// the likelihood's weights W. Immutable.
struct StackedModel {
  /// Analyses H. @throws InvalidInput for covariates or exact data that cannot be fitted.
  StackedModel(std::shared_ptr<const RegressionData> source, const Options& settings);

  [[nodiscard]] Index nodes() const { return by_row.rows(); }
  [[nodiscard]] Index rows() const { return by_row.columns(); }

  /// Whether β follows the parameters in θ. Under ml it does if W, and so log |H|, depends on it;
  /// otherwise it is found along with x.
  [[nodiscard]] bool searches_coefficients(Method method) const {
    return method == Method::ml && !likelihood.is_quadratic();
  }

  [[nodiscard]] Eigen::VectorXd predictors(const Latent& point) const;

  /// Writes AᵀWA on the pattern of H.
  void gram(const Eigen::VectorXd& weights, std::span<double> result) const;

  /// The diagonal of AΣAᵀ, given Σ on the pattern of H.
  [[nodiscard]] Eigen::VectorXd row_variances(std::span<const double> covariance) const;

  std::shared_ptr<const RegressionData> data;
  const Likelihood& likelihood;
  const std::vector<FieldTerm>& fields;
  Options options;
  SparseMatrix by_node;  ///< A.
  SparseMatrix by_row;   ///< Aᵀ.
  OrthogonalCovariates covariates;
  /// For exact data, 0 at the nodes that are observed and 1 at the others; otherwise empty.
  Eigen::VectorXd unobserved;
  ConstrainedPattern pattern;  ///< Of H.
  /// For each field, where the entries of its precision lie among those of H.
  std::vector<Buffer<Index>> places;
  /// The directions of x that have neither a prior nor a constraint.
  Index free_directions = 0;
};

/// block(k) for each field k, side by side.
[[nodiscard]] SparseMatrix stack_projections(const RegressionData& data, const Options& options,
                                             FunctionRef<SparseMatrix(Index)> block);

/// MᵀB.
[[nodiscard]] Eigen::MatrixXd transposed_times(const SparseMatrix& matrix,
                                               const MatrixView& columns, const Options& options);

}  // namespace gmrf
