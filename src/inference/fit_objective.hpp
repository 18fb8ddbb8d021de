#pragma once

#include "inference/laplace.hpp"
#include "inference/search.hpp"

namespace gmrf {

/// What a fit maximises, as a function of the free parameters on their scales of search: the
/// log-likelihood, the log priors and, under Method::bayes, the log Jacobian of those scales. If
/// the model searches_coefficients(), they are the last coordinates.
class FitObjective : public Objective {
 public:
  /// `progress` is borrowed. @throws InvalidInput for a parameter outside its limits.
  FitObjective(const std::shared_ptr<const StackedModel>& model, std::vector<Parameter> parameters,
               Method method, const FitProgress& progress);

  /// The parameters' own limits, drawn in where they are infinite or cannot be reached.
  [[nodiscard]] const SearchBox& box() const override { return box_; }
  [[nodiscard]] Eigen::VectorXd gradient() override;
  [[nodiscard]] Eigen::MatrixXd information() override;

  /// Each coordinate's place in θ.
  [[nodiscard]] const std::vector<Index>& places() const { return places_; }
  /// The derivative of each coordinate's parameter by that coordinate.
  [[nodiscard]] std::vector<double> units(const Eigen::VectorXd& point) const;

  /// The maximum. @throws NotConverged, naming the parameters; what the first evaluation throws.
  [[nodiscard]] Optimum optimum(const Stopping& stopping);

  // About the last evaluation.
  [[nodiscard]] double log_likelihood() const { return log_likelihood_; }
  [[nodiscard]] LaplaceLikelihood& laplace() { return laplace_; }

 private:
  double evaluate(const Eigen::VectorXd& point) override;
  [[nodiscard]] const Parameter& parameter(Index k) const { return parameters_[places_[k]]; }
  [[nodiscard]] std::vector<double> theta(const Eigen::VectorXd& point) const;
  /// What coordinate k adds to the log-likelihood, and its derivative.
  [[nodiscard]] Number penalty(Index k, Number coordinate) const;
  [[nodiscard]] double penalty_slope(Index k, double coordinate) const;
  [[noreturn]] void give_up(const SearchFailure& failure) const;

  LaplaceLikelihood laplace_;
  std::vector<Parameter> parameters_;
  const FitProgress& progress_;
  std::vector<Index> places_;
  SearchBox box_;
  double log_likelihood_ = 0;
};

}  // namespace gmrf
