#include "inference/objective.hpp"

#include "models/complex_step.hpp"
#include "models/parameter.hpp"

namespace gmrf {
namespace {

using Eigen::VectorXd;

/// A search goes no further than a factor e²⁵ ≈ 10¹¹ from its start,
constexpr double log_reach = 25;
/// and no nearer to the end of an interval than e⁻¹⁸ ≈ 10⁻⁸ of its length.
constexpr double logit_reach = 18;
/// For the curvature of a prior.
constexpr double difference_step = 1e-4;

double to_search_scale(const Parameter& parameter, double value) {
  if (parameter.scale == Scale::linear) return value;
  if (parameter.scale == Scale::log) return std::log(value);
  return std::log((value - parameter.lower) / (parameter.upper - value));
}

Number from_search_scale(const Parameter& parameter, Number coordinate) {
  if (parameter.scale == Scale::linear) return coordinate;
  if (parameter.scale == Scale::log) return std::exp(coordinate);
  return parameter.lower + (parameter.upper - parameter.lower) / (1.0 + std::exp(-coordinate));
}

/// The derivative of from_search_scale().
Number unit_of(const Parameter& parameter, Number coordinate) {
  if (parameter.scale == Scale::linear) return 1;
  if (parameter.scale == Scale::log) return std::exp(coordinate);
  return (parameter.upper - parameter.lower) / (2.0 + 2.0 * std::cosh(coordinate));
}

/// They start at their joint mode with the fields. If there is none, there is no maximum either.
void append_coefficients(const std::shared_ptr<const Design>& design,
                         std::vector<Parameter>& parameters) {
  const std::vector<double> theta = checked_values(parameters, {});
  Laplace joint(design, Method::reml);
  joint.evaluate(Eigen::Map<const VectorXd>(theta.data(), std::ssize(theta)));
  for (Index j = 0; j < joint.coefficient_mode().size(); ++j) {
    parameters.push_back(
        Parameter::real(design->data->covariates[j].name, joint.coefficient_mode()[j]));
  }
}

}  // namespace

Objective::Objective(const std::shared_ptr<const Design>& design, std::vector<Parameter> parameters,
                     const FitOptions& options, const FitProgress& progress)
    : laplace_(design, options.method),
      parameters_(std::move(parameters)),
      has_jacobian_(options.method == Method::bayes),
      progress_(progress) {
  if (laplace_.takes_coefficients()) append_coefficients(design, parameters_);
  for (Index k = 0; k < std::ssize(parameters_); ++k) {
    check_parameter(parameters_[k], parameters_[k].value);
    if (!parameters_[k].fixed) free_.push_back(k);
  }
  start_ = lower_ = upper_ = VectorXd::Zero(size());
  for (Index k = 0; k < size(); ++k) {
    const Parameter& own = parameter(k);
    start_[k] = to_search_scale(own, own.value);
    lower_[k] = to_search_scale(own, own.lower);
    upper_[k] = to_search_scale(own, own.upper);
    if (own.scale == Scale::linear) continue;
    const bool is_log = own.scale == Scale::log;
    lower_[k] =
        std::max(lower_[k], is_log ? start_[k] - log_reach : std::min(start_[k], -logit_reach));
    upper_[k] =
        std::min(upper_[k], is_log ? start_[k] + log_reach : std::max(start_[k], logit_reach));
  }
}

bool Objective::has_run_away(const VectorXd& point, Index k) const {
  return parameter(k).scale == Scale::log && std::abs(point[k] - start_[k]) > log_reach - 1;
}

VectorXd Objective::theta(const VectorXd& point) const {
  VectorXd values(parameters_.size());
  for (Index k = 0; k < values.size(); ++k) values[k] = parameters_[k].value;
  for (Index k = 0; k < size(); ++k) {
    const Parameter& own = parameter(k);
    values[free_[k]] = std::clamp(from_search_scale(own, point[k]).real(), own.lower, own.upper);
  }
  return values;
}

VectorXd Objective::units(const VectorXd& point) const {
  VectorXd values = VectorXd::Zero(std::ssize(parameters_));
  for (Index k = 0; k < size(); ++k) values[free_[k]] = unit_of(parameter(k), point[k]).real();
  return values;
}

Number Objective::penalty(Index k, Number coordinate) const {
  const Parameter& own = parameter(k);
  return (own.prior ? own.prior(from_search_scale(own, coordinate)) : 0.0) +
         (has_jacobian_ ? std::log(unit_of(own, coordinate)) : 0.0);
}

double Objective::penalty_slope(Index k, double coordinate) const {
  return penalty(k, {coordinate, imaginary_step}).imag() / imaginary_step;
}

double Objective::value(const VectorXd& point) {
  if (point_ && *point_ == point) return value_;
  point_.reset();
  ++evaluations_;
  value_ = log_likelihood_ = laplace_.evaluate(theta(point));
  for (Index k = 0; k < size(); ++k) value_ += penalty(k, point[k]).real();
  if (!std::isfinite(value_)) throw NotConverged("the likelihood or a prior is not finite");
  point_ = point;
  if (progress_ && !progress_(evaluations_, log_likelihood_)) throw Cancelled();
  return value_;
}

double Objective::try_value(const VectorXd& point) {
  constexpr double impossible = -std::numeric_limits<double>::infinity();
  try {
    return value(point);
  } catch (const NotPositiveDefinite&) {
    return impossible;
  } catch (const NotConverged&) {
    return impossible;
  } catch (const InvalidInput&) {  // What held at the start has been lost to rounding.
    return impossible;
  }
}

VectorXd Objective::gradient() {
  VectorXd result = laplace_.gradient().cwiseProduct(units(*point_))(free_);
  for (Index k = 0; k < size(); ++k) result[k] += penalty_slope(k, (*point_)[k]);
  return result;
}

Eigen::MatrixXd Objective::information() {
  Eigen::MatrixXd result = laplace_.information(free_, units(*point_));
  for (Index k = 0; k < size(); ++k) {
    const double bend =
        penalty_slope(k, (*point_)[k]) - penalty_slope(k, (*point_)[k] + difference_step);
    result(k, k) += std::max(bend / difference_step, 0.0);
  }
  return result;
}

}  // namespace gmrf
