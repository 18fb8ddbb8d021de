#pragma once

#include "inference/joint_precision.hpp"

namespace gmrf {

/// The most probable fields and coefficients at given parameters, and the curvature there.
struct Mode {
  const StackedModel& model;
  Method method;
  JointPrecision precision;
  std::vector<double> theta = {};
  Latent point = {};
  double value = 0;             ///< Σ Likelihood::at().value − ½ xᵀΛx.
  Eigen::VectorXd forces = {};  ///< Λx.
  Eigen::VectorXd predictors =
      {};  ///< η, and next each row's RowLikelihood, or 0 if it is missing.
  Eigen::VectorXd scores = {};
  Eigen::VectorXd weights = {};
  Eigen::VectorXd skewnesses = {};
};

/// Newton's method for the mode, which starts from the last one that it found.
class ModeFinder {
 public:
  /// Borrows the model.
  ModeFinder(const StackedModel& model, Method method);

  /// If the model searches_coefficients(), θ ends with them, and only the fields move.
  /// @return the mode, which the next call overwrites. @throws NotPositiveDefinite, NotConverged
  const Mode& find(std::vector<double> theta);
  [[nodiscard]] const Mode& last() const { return mode_; }

  /// The iteration ends when no linear predictor moves by more than this.
  void set_tolerance(double tolerance) { tolerance_ = tolerance; }

 private:
  [[nodiscard]] Latent first_guess() const;
  void move_to(Latent point);
  [[nodiscard]] Latent newton_step();
  void iterate();

  Mode mode_;
  bool has_mode_ = false;
  double tolerance_ = 1e-10;
};

/// What a selected inversion tells of the distribution around a mode.
struct Dispersion {
  explicit Dispersion(const Mode& mode);

  SparseMatrix covariance;  ///< Σ on the pattern of H.
  /// From the mode to the mean, to first order: Cov(·, η) times `pull`. Zero if Gaussian.
  Latent shift;
  // These are empty if the likelihood is quadratic.
  Eigen::VectorXd row_variances;  ///< diag(AΣAᵀ).
  Eigen::VectorXd pull;  ///< The derivative of Laplace's determinants by each η: −½ w′ Var η.
};

}  // namespace gmrf
