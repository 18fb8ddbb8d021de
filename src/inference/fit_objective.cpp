#include "inference/fit_objective.hpp"

#include "models/parameter.hpp"
#include "support/format.hpp"

namespace gmrf {
namespace {

using Eigen::VectorXd;

/// A search goes no further than a factor e²⁵ ≈ 10¹¹ from its start,
constexpr double log_reach = 25;
/// and no nearer to the end of an interval than e⁻¹⁸ ≈ 10⁻⁸ of its length.
constexpr double logit_reach = 18;
/// A prior's curvature is the difference of its slopes over this step.
constexpr double prior_step = 1e-4;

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

}  // namespace

FitObjective::FitObjective(const std::shared_ptr<const StackedModel>& model,
                           std::vector<Parameter> parameters, Method method,
                           const FitProgress& progress)
    : laplace_(model, method), parameters_(std::move(parameters)), progress_(progress) {
  std::vector<double> start = checked_values(parameters_, {});
  if (model->searches_coefficients(method)) {
    // They start at their joint mode with the fields. If there is none, there is no maximum either.
    const VectorXd joint =
        ModeFinder(*model, Method::reml).find(std::move(start)).point.coefficients;
    for (Index j = 0; j < joint.size(); ++j)
      parameters_.push_back(Parameter::real(model->data->covariates[j].name, joint[j]));
  }
  for (Index k = 0; k < std::ssize(parameters_); ++k) {
    if (!parameters_[k].fixed) places_.push_back(k);
  }
  box_.start = box_.lower = box_.upper = box_.interior = VectorXd::Zero(std::ssize(places_));
  for (Index k = 0; k < std::ssize(places_); ++k) {
    const Parameter& own = parameter(k);
    const double first = box_.start[k] = to_search_scale(own, own.value);
    const double interior = box_.interior[k] = own.scale == Scale::logit ? 0 : first;
    const double reach = own.scale == Scale::logit ? logit_reach
                         : own.scale == Scale::log ? log_reach
                                                   : INFINITY;
    box_.lower[k] = std::max(to_search_scale(own, own.lower), std::min(first, interior - reach));
    box_.upper[k] = std::min(to_search_scale(own, own.upper), std::max(first, interior + reach));
  }
}

std::vector<double> FitObjective::theta(const VectorXd& point) const {
  std::vector<double> values(parameters_.size());
  std::ranges::transform(parameters_, values.begin(), &Parameter::value);
  for (Index k = 0; k < size(); ++k) {
    const Parameter& own = parameter(k);
    values[places_[k]] = std::clamp(from_search_scale(own, point[k]).real(), own.lower, own.upper);
  }
  return values;
}

std::vector<double> FitObjective::units(const VectorXd& point) const {
  std::vector<double> values(size());
  for (Index k = 0; k < size(); ++k) values[k] = unit_of(parameter(k), point[k]).real();
  return values;
}

Number FitObjective::penalty(Index k, Number coordinate) const {
  const Parameter& own = parameter(k);
  return (own.prior ? own.prior(from_search_scale(own, coordinate)) : 0.0) +
         (laplace_.mode().method == Method::bayes ? std::log(unit_of(own, coordinate)) : 0.0);
}

double FitObjective::penalty_slope(Index k, double coordinate) const {
  return penalty(k, {coordinate, imaginary_step}).imag() / imaginary_step;
}

double FitObjective::evaluate(const VectorXd& point) {
  double sum = log_likelihood_ = laplace_.evaluate(theta(point));
  for (Index k = 0; k < size(); ++k) sum += penalty(k, point[k]).real();
  if (!std::isfinite(sum)) throw NotConverged("the likelihood or a prior is not finite");
  if (progress_ && !progress_(evaluations(), log_likelihood_)) throw Cancelled();
  return sum;
}

VectorXd FitObjective::gradient() {
  const std::vector<double> slopes = laplace_.gradient();
  const std::vector<double> rates = units(last_point());
  VectorXd result(size());
  for (Index k = 0; k < size(); ++k)
    result[k] = slopes[places_[k]] * rates[k] + penalty_slope(k, last_point()[k]);
  return result;
}

Eigen::MatrixXd FitObjective::information() {
  Eigen::MatrixXd result = laplace_.information(places_, units(last_point()));
  for (Index k = 0; k < size(); ++k) {
    const double bend =
        penalty_slope(k, last_point()[k]) - penalty_slope(k, last_point()[k] + prior_step);
    result(k, k) += std::max(bend / prior_step, 0.0);
  }
  return result;
}

Optimum FitObjective::optimum(const Stopping& stopping) {
  const std::expected<Optimum, SearchFailure> best = maximise(*this, stopping);
  if (!best) give_up(best.error());
  // A limit that only stands in for 0 or infinity is a maximum only if the slope has died away.
  for (Index k = 0; k < size(); ++k) {
    const bool has_run_away = parameter(k).scale == Scale::log &&
                              std::abs(best->point[k] - box_.start[k]) > log_reach - 1;
    if (has_run_away && std::abs(best->gradient[k]) > negligible_gain)
      give_up({"the likelihood rises without bound along " + parameter(k).name, best->point});
  }
  return *best;
}

void FitObjective::give_up(const SearchFailure& failure) const {
  const std::vector<double> values = theta(failure.point);
  std::string text = "the fit did not converge: " + failure.cause;
  for (Index k = 0; k < size(); ++k)
    text +=
        formatted(", {}{} = {:.4g}", k == 0 ? "at " : "", parameter(k).name, values[places_[k]]);
  throw NotConverged(text);
}

}  // namespace gmrf
