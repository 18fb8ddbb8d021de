#include "inference/objective.hpp"

#include "gmrf/inference/fit.hpp"
#include "support/constants.hpp"

namespace gmrf {

double Objective::value(const Eigen::VectorXd& point) {
  if (value_ && point_ == point) return *value_;
  value_.reset();
  point_ = point;
  ++evaluations_;
  return value_.emplace(evaluate(point));
}

double Objective::try_value(const Eigen::VectorXd& point) {
  try {
    return value(point);
  } catch (const NotPositiveDefinite&) {
    return -infinity;
  } catch (const NotConverged&) {
    return -infinity;
  } catch (const InvalidInput&) {  // A check that passed at the start can fail by rounding.
    return -infinity;
  }
}

}  // namespace gmrf
