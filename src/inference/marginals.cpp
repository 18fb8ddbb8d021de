#include "gmrf/inference/marginals.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "gmrf/support/errors.hpp"

namespace gmrf {
namespace {

using Parts = std::vector<Marginals::Part>;

/// Halley's method triples its digits, so a step of this many standard deviations is the last.
constexpr double last_step = 1e-4;
constexpr int most_quantile_steps = 200;
/// For counts, E exp η is capped at this quantile, since the Gaussians are wrong beyond it.
constexpr double trusted_probability = 0.975;

/// Σ weight · term(mean, variance, row) for each row.
template <class Term>
std::vector<double> average(const Parts& parts, const Term& term) {
  std::vector<double> sums(parts.front().means.size(), 0.0);
  for (const Marginals::Part& part : parts) {
    for (std::size_t row = 0; row < sums.size(); ++row) {
      sums[row] += part.weight * term(part.means[row], part.variances[row], row);
    }
  }
  return sums;
}

/// P(N(0, variance) > deviation).
double upper_tail(double deviation, double variance) {
  if (variance == 0) return deviation < 0 ? 1 : 0;
  return std::erfc(deviation / std::sqrt(2 * variance)) / 2;
}

/// Halley's method from `guess`, within a bracket that Chebyshev's inequality gives.
double quantile(const Parts& parts, std::size_t row, double probability, double mean, double sd,
                double guess) {
  double low = mean - sd / std::sqrt(probability);
  double high = mean + sd / std::sqrt(1 - probability);
  for (int count = 0; count < most_quantile_steps && low < high; ++count) {
    double excess = -probability;
    double density = 0;
    double slope = 0;
    for (const Marginals::Part& part : parts) {
      const double deviation = guess - part.means[row];
      const double variance = part.variances[row];
      excess += part.weight * upper_tail(-deviation, variance);
      if (variance == 0) continue;
      const double height = part.weight * std::exp(-deviation * deviation / (2 * variance)) /
                            std::sqrt(2 * std::numbers::pi * variance);
      density += height;
      slope -= height * deviation / variance;
    }
    (excess > 0 ? high : low) = guess;
    const double step = -excess / (density - excess * slope / (2 * density));
    if (std::abs(excess) < last_step * sd * density) return guess + step;
    guess = low < guess + step && guess + step < high ? guess + step : (low + high) / 2;
  }
  return guess;
}

}  // namespace

std::vector<double> Marginals::means() const {
  return average(parts_,
                 [](double mean, double /*variance*/, std::size_t /*row*/) { return mean; });
}

std::vector<double> Marginals::variances() const {
  const std::vector<double> centres = means();
  return average(parts_, [&](double mean, double variance, std::size_t row) {
    return variance + (mean - centres[row]) * (mean - centres[row]);
  });
}

std::vector<double> Marginals::quantiles(double probability) const {
  if (!(probability > 0 && probability < 1))
    throw InvalidInput("a quantile's probability must lie strictly between 0 and 1");
  const double standard = quantile({{1, {0}, {1}}}, 0, probability, 0, 1, 0);
  std::vector<double> result = means();
  const std::vector<double> spreads = variances();
  for (std::size_t row = 0; row < result.size(); ++row) {
    const double sd = std::sqrt(spreads[row]);
    const double guess = result[row] + standard * sd;
    result[row] =
        parts_.size() == 1 ? guess : quantile(parts_, row, probability, result[row], sd, guess);
  }
  return result;
}

std::vector<double> Marginals::probabilities_above(double threshold) const {
  std::vector<double> result =
      average(parts_, [&](double mean, double variance, std::size_t /*row*/) {
        return upper_tail(threshold - mean, variance);
      });
  for (double& probability : result) probability = std::min(probability, 1.0);
  return result;
}

std::vector<double> Marginals::exponential_means() const {
  std::vector<double> result =
      average(parts_, [](double mean, double variance, std::size_t /*row*/) {
        return std::exp(mean + variance / 2);
      });
  if (parts_.front().exponential_means.empty()) return result;
  const std::vector<double> centres = means();
  const std::vector<double> spreads = variances();
  for (std::size_t row = 0; row < result.size(); ++row) {
    double known = 0;
    for (const Part& part : parts_) known += part.weight * part.exponential_means[row];
    const auto at = [&](double probability) {
      return std::exp(
          quantile(parts_, row, probability, centres[row], std::sqrt(spreads[row]), centres[row]));
    };
    if (!std::isnan(known) || result[row] > at(trusted_probability))
      result[row] = std::isnan(known) ? at(0.5) : known;
  }
  return result;
}

}  // namespace gmrf
