#pragma once

#include "inference/stacked_model.hpp"

namespace gmrf {

/// What the fields would take up of some columns Q of data, and what they would leave.
struct Absorption {
  Eigen::MatrixXd fields;     ///< E = ΣAᵀWQ.
  Eigen::MatrixXd forces;     ///< ΛE.
  Eigen::MatrixXd residuals;  ///< Q − AE.
};

/// The precision of the fields and the coefficients at given parameters and weights W, factored.
///
/// The coefficients stay outside the sparse matrix H. With Σ = H⁻¹, the fields follow a change in
/// them by −G, for G = ΣAᵀWX̃, and their own precision is S = (X̃ − AG)ᵀW(X̃ − AG) + GᵀΛG.
/// For exact data, Σ is that of the unobserved nodes, and 0 at the others.
class JointPrecision {
 public:
  /// Borrows the model.
  explicit JointPrecision(const StackedModel& model);

  /// Computes Λ.
  void set_parameters(ParameterValues theta);
  [[nodiscard]] const SparseMatrix& prior(Index field) const { return priors_[field]; }
  /// ΛB.
  [[nodiscard]] Eigen::MatrixXd times_prior(const MatrixView& columns) const;

  /// Factors H and S. @return Σ · `force`, which shares the solve for G.
  /// @throws NotPositiveDefinite, NotConverged; InvalidInput if a field can stand in for a
  /// covariate.
  [[nodiscard]] Eigen::VectorXd refactor(const Eigen::VectorXd& weights, Eigen::MatrixXd force);

  // The rest is about the last refactor(), which must have succeeded.

  [[nodiscard]] const Engine& engine() const { return factor_.engine(); }
  /// Of X̃, so that its `fields` are G.
  [[nodiscard]] const Absorption& covariates() const { return covariates_; }
  /// Its lower triangle is L, with LLᵀ = S.
  [[nodiscard]] const Eigen::MatrixXd& coefficient_root() const { return coefficient_root_; }
  /// For a quadratic likelihood, AᵀWA on the pattern of H, with the rows' sizes for weights.
  [[nodiscard]] const Buffer<double>& unit_gram() const { return unit_gram_; }

  /// ΣB.
  [[nodiscard]] Eigen::MatrixXd times_covariance(Eigen::MatrixXd columns) const;
  /// The change in (x, β) that a force causes, given Σ times its part on x, and its part on β once
  /// the fields are eliminated.
  [[nodiscard]] Latent with_coefficients(const Eigen::VectorXd& fields,
                                         Eigen::VectorXd force) const;
  /// ML⁻ᵀ, whose rows' inner products are the covariances of Mβ.
  [[nodiscard]] Eigen::MatrixXd whitened(Eigen::MatrixXd matrix) const;
  /// The variances of Mβ.
  [[nodiscard]] Eigen::VectorXd coefficient_variances(const Eigen::MatrixXd& matrix) const;
  /// The variances of Bᵀx, given β.
  [[nodiscard]] Eigen::VectorXd field_variances(SparseMatrix columns) const;

  /// Also turns `extra` columns B into ΣB, in the same solve.
  [[nodiscard]] Absorption absorb(const Eigen::MatrixXd& columns, Eigen::MatrixXd& extra) const;
  /// Q₁ᵀ Cov(y)⁻¹ Q₂, as a sum that does not cancel.
  [[nodiscard]] Eigen::MatrixXd overlap(const Absorption& first, const Absorption& second) const;

 private:
  void assemble(std::span<double> values) const;
  void factor_coefficients();

  const StackedModel& model_;
  bool is_exact_;
  ConstrainedFactor factor_;
  std::vector<SparseMatrix> priors_;
  Buffer<double> unit_gram_;
  Eigen::VectorXd weights_;
  Absorption covariates_;
  Eigen::MatrixXd coefficient_root_;
};

}  // namespace gmrf
