#include "likelihoods/family.hpp"

#include "support/constants.hpp"

namespace gmrf {
namespace {

/// The trapezoidal rule for counts, in widths of the integrand's narrowest feature. This step
/// leaves an error near 10⁻⁶.
constexpr double quadrature_step = 0.75;
/// The rule ends where its terms have fallen to this fraction of their sums.
constexpr double negligible_term = 1e-7;
/// These bound the work on a posterior that is wider than about 50 units of η.
constexpr double most_steps_per_sd = 64;
constexpr int most_steps = 1000;

/// lgamma() writes a global.
double log_factorial(double count) {
  int sign = 0;
  return lgamma_r(count + 1, &sign);
}

double log_normal_density(double deviation, double variance) {
  return -(log_two_pi + std::log(variance) + deviation * deviation / variance) / 2;
}

/// The value is relative to its largest, so that large counts do not cancel.
RowLikelihood poisson_likelihood(double count, double expected, double predictor) {
  const double mean = expected * std::exp(predictor);
  const double log_ratio = count > 0 ? predictor - std::log(count / expected) : 0;
  return {count > 0 ? count * (log_ratio - std::expm1(log_ratio)) : -mean, count - mean, mean,
          mean};
}

RowLikelihood binomial_likelihood(double successes, double trials, double predictor) {
  const double tail = std::log1p(std::exp(-std::abs(predictor)));
  const double log_success = std::min(predictor, 0.0) - tail;
  const double log_failure = std::min(-predictor, 0.0) - tail;
  const double success = std::exp(log_success);
  const double failure = std::exp(log_failure);
  const double failures = trials - successes;
  const double weight = trials * success * failure;
  return {successes * log_success + failures * log_failure,
          successes * failure - failures * success, weight, weight * (failure - success)};
}

}  // namespace

RowLikelihood row_likelihood(const RegressionData& data, Index row, double predictor,
                             double noise) {
  if (!data.is_observed(row) || data.family == Family::exact) return {};
  const double value = data.values[row];
  const double size = data.sizes[row];
  if (data.family == Family::poisson) return poisson_likelihood(value, size, predictor);
  if (data.family == Family::binomial) return binomial_likelihood(value, size, predictor);
  const double weight = size / (noise * noise);
  const double residual = value - predictor;
  return {-weight * residual * residual / 2, weight * residual, weight, 0};
}

double row_constant(const RegressionData& data, Index row) {
  if (!data.is_observed(row) || data.family == Family::exact) return 0;
  const double value = data.values[row];
  const double size = data.sizes[row];
  if (data.family == Family::gaussian) return (std::log(size) - log_two_pi) / 2;
  if (data.family == Family::binomial) {
    return log_factorial(size) - log_factorial(value) - log_factorial(size - value);
  }
  return value > 0 ? value * (std::log(value) - 1) - log_factorial(value) : 0;
}

double empirical_predictor(const RegressionData& data, Index row) {
  const double value = data.values[row];
  if (!data.has_counts()) return value;
  const double size = data.sizes[row];
  return std::log((value + 0.5) / (data.family == Family::poisson ? size : size - value + 0.5));
}

// For counts the integrand is log-concave, so the sums run outwards until they settle.
Weighed weigh(const RegressionData& data, Index row, double mean, double variance, double mode,
              double noise) {
  const RowLikelihood peak = row_likelihood(data, row, mode, noise);
  if (!data.has_counts()) {
    return {log_normal_density(data.values[row] - mean, variance + noise * noise / data.sizes[row]),
            peak.weight};
  }
  if (variance == 0) return {peak.value + row_constant(data, row), peak.weight};
  const double precision = 1 / variance + peak.weight;
  // However wide the Gaussian is, the likelihood turns over one unit of η.
  const double step = std::max(quadrature_step / std::sqrt(precision + 1),
                               1 / (most_steps_per_sd * std::sqrt(precision)));
  double mass = 1;
  double moment = peak.weight;
  for (const double stride : {-step, step}) {
    for (int k = 1; k <= most_steps; ++k) {
      const double shift = k * stride;
      const RowLikelihood there = row_likelihood(data, row, mode + shift, noise);
      const double term =
          std::exp(there.value - peak.value - shift * (mode - mean + shift / 2) / variance);
      if (!(term > 0)) break;
      mass += term;
      moment += term * there.weight;
      if (term <= negligible_term * mass && term * there.weight <= negligible_term * moment) break;
    }
  }
  return {row_constant(data, row) + peak.value + log_normal_density(mode - mean, variance) +
              std::log(mass * step),
          moment / mass};
}

}  // namespace gmrf
