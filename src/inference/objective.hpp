#pragma once

#include "inference/laplace.hpp"

namespace gmrf {

/// What a fit maximises, as a function of the free parameters on their scales of search: the
/// log-likelihood, the log priors and, under Method::bayes, the log Jacobian of those scales.
class Objective {
 public:
  /// `progress` is borrowed. @throws InvalidInput for a parameter outside its limits.
  Objective(const std::shared_ptr<const Design>& design, std::vector<Parameter> parameters,
            const FitOptions& options, const FitProgress& progress);

  [[nodiscard]] Index size() const { return std::ssize(free_); }
  [[nodiscard]] const Parameter& parameter(Index k) const { return parameters_[free_[k]]; }
  /// Its place in θ.
  [[nodiscard]] Index place(Index k) const { return free_[k]; }
  [[nodiscard]] const Eigen::VectorXd& start() const { return start_; }

  /// The parameters' own limits, drawn in where they are infinite or cannot be reached.
  [[nodiscard]] const Eigen::VectorXd& lower() const { return lower_; }
  [[nodiscard]] const Eigen::VectorXd& upper() const { return upper_; }
  /// Whether point[k] is at a limit that only stands in for 0 or infinity.
  [[nodiscard]] bool has_run_away(const Eigen::VectorXd& point, Index k) const;

  /// All of θ, and its derivative by the point.
  [[nodiscard]] Eigen::VectorXd theta(const Eigen::VectorXd& point) const;
  [[nodiscard]] Eigen::VectorXd units(const Eigen::VectorXd& point) const;

  /// Evaluates, unless the last evaluation was at this point too.
  /// @throws NotPositiveDefinite, NotConverged, Cancelled
  double value(const Eigen::VectorXd& point);

  /// The same, with −∞ where the precisions cannot be factored or there is no mode.
  double try_value(const Eigen::VectorXd& point);

  // About the last evaluation.
  [[nodiscard]] Eigen::VectorXd gradient();
  [[nodiscard]] Eigen::MatrixXd information();
  [[nodiscard]] double log_likelihood() const { return log_likelihood_; }
  [[nodiscard]] Laplace& laplace() { return laplace_; }

  [[nodiscard]] int evaluations() const { return evaluations_; }

 private:
  /// What coordinate k adds to the log-likelihood, and its derivative.
  [[nodiscard]] Number penalty(Index k, Number coordinate) const;
  [[nodiscard]] double penalty_slope(Index k, double coordinate) const;

  Laplace laplace_;
  std::vector<Parameter> parameters_;
  bool has_jacobian_;
  const FitProgress& progress_;
  std::vector<Index> free_;
  Eigen::VectorXd start_;
  Eigen::VectorXd lower_;
  Eigen::VectorXd upper_;
  std::optional<Eigen::VectorXd> point_;
  double value_ = 0;
  double log_likelihood_ = 0;
  int evaluations_ = 0;
};

}  // namespace gmrf
