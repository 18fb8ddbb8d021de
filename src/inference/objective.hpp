#pragma once

#include <Eigen/Core>
#include <optional>

#include "gmrf/sparse/views.hpp"

namespace gmrf {

/// Where an objective may be evaluated. A step of 1 should be a large change, but not a drastic
/// one.
struct SearchBox {
  Eigen::VectorXd start;
  Eigen::VectorXd lower;
  Eigen::VectorXd upper;
  /// A point well away from the limits, near which the function may level off.
  Eigen::VectorXd interior;
};

/// A log density to maximise or to integrate: all that the search and the integrator see of a
/// model.
class Objective {
 public:
  virtual ~Objective() = default;

  [[nodiscard]] virtual const SearchBox& box() const = 0;
  [[nodiscard]] Index size() const { return box().start.size(); }

  /// Evaluates, unless the last evaluation was at this point too.
  double value(const Eigen::VectorXd& point);
  /// The same, with −∞ where evaluate() throws NotPositiveDefinite, NotConverged or InvalidInput.
  double try_value(const Eigen::VectorXd& point);
  [[nodiscard]] int evaluations() const { return evaluations_; }

  // About the last evaluation.
  [[nodiscard]] virtual Eigen::VectorXd gradient() = 0;
  /// A positive semi-definite guess at minus the Hessian.
  [[nodiscard]] virtual Eigen::MatrixXd information() = 0;

 protected:
  virtual double evaluate(const Eigen::VectorXd& point) = 0;
  /// Of the last evaluation.
  [[nodiscard]] const Eigen::VectorXd& last_point() const { return point_; }

 private:
  Eigen::VectorXd point_;
  std::optional<double> value_;
  int evaluations_ = 0;
};

}  // namespace gmrf
