#pragma once

#include <Eigen/Core>

#include "inference/covariates.hpp"
#include "models/constrained_factor.hpp"

namespace gmrf {

/// All that the evaluations of a regression's likelihood share. The fields are stacked into one x,
/// with the prior precision Λ and the projection A; its posterior precision is H = Λ + AᵀWA.
struct Design {
  /// Analyses H. @throws InvalidInput if the covariates are collinear.
  Design(std::shared_ptr<const RegressionData> source, const Options& settings);

  [[nodiscard]] Index nodes() const { return by_row.rows(); }

  /// Writes AᵀWA on the pattern of H.
  void gram(const Eigen::VectorXd& weights, std::span<double> result, Tasks& tasks) const;

  /// The diagonal of AΣAᵀ, given Σ on the pattern of H.
  [[nodiscard]] Eigen::VectorXd row_variances(std::span<const double> covariance,
                                              Tasks& tasks) const;

  std::shared_ptr<const RegressionData> data;
  Options options;
  SparseMatrix by_node;  ///< A.
  SparseMatrix by_row;   ///< Aᵀ.
  OrthogonalCovariates covariates;
  /// For exact data, 0 at the nodes that are observed and 1 at the others; otherwise empty.
  Eigen::VectorXd unobserved;
  ConstrainedPattern pattern;
  /// For each field, where the entries of its precision lie among those of H.
  std::vector<Buffer<Index>> places;

  Index observed_rows = 0;
  /// The directions of x that have neither a prior nor a constraint.
  Index free_directions = 0;
  /// The terms of the log-likelihood that depend on no parameter, if β is given.
  double constant = 0;
};

/// The projections of the fields side by side, as one matrix of `rows` rows.
[[nodiscard]] SparseMatrix stack_projections(std::span<const SparseMatrix> projections, Index rows,
                                             Tasks& tasks);

/// MᵀB.
[[nodiscard]] Eigen::MatrixXd transposed_times(const SparseMatrix& matrix,
                                               const MatrixView& columns, Tasks& tasks);

}  // namespace gmrf
