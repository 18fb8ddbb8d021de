#include "workflows/areal/risks.hpp"

#include <algorithm>

#include "fit/regression_data.hpp"

namespace gmrf {
namespace {

/// The trapezoidal rule's step, in widths of the integrand's narrowest feature.
constexpr double quadrature_step = 0.4;
/// The rule ends where the terms have fallen to this fraction of their sums.
constexpr double negligible_term = 1e-10;
/// A row that expects less than this fraction of the average says as little as one without a count.
constexpr double least_expected_share = 0.01;

/// E exp η under the density ∝ Poisson(count | expected · exp η) · N(η; mean, variance). It is
/// log-concave, so the sums run outwards from `centre`, a point in its bulk, until they settle.
double mean_risk(double count, double expected, double mean, double variance, double centre) {
  if (!std::isfinite(variance)) return count / expected;
  if (variance == 0) return std::exp(centre);
  const double rate = expected * std::exp(centre);
  // However wide the Gaussian is, the likelihood falls away over one unit of η.
  const double step = quadrature_step / std::sqrt(1 / variance + rate + 1);
  double mass = 1;
  double moment = 1;
  for (const double stride : {-step, step}) {
    for (Index k = 1;; ++k) {
      const double shift = static_cast<double>(k) * stride;
      const double log_term =
          count * shift - rate * std::expm1(shift) - shift * (centre - mean + shift / 2) / variance;
      const double term = std::exp(log_term);
      const double raised = std::exp(log_term + shift);
      mass += term;
      moment += raised;
      if (!(term > negligible_term * mass || raised > negligible_term * moment)) break;
    }
  }
  return std::exp(centre) * moment / mass;
}

}  // namespace

std::vector<double> mean_risks(const RegressionData& data, const ArealResult& result,
                               const LeaveOneOut& left_out) {
  double total_expected = 0;
  double observed_rows = 0;
  for (Index row = 0; row < data.rows(); ++row) {
    if (!data.is_observed(row)) continue;
    total_expected += data.sizes[row];
    ++observed_rows;
  }
  const double least_expected = least_expected_share * total_expected / observed_rows;
  std::vector<double> risks = result.fit.fitted().exponential_means();
  for (Index row = 0; row < data.rows(); ++row) {
    if (data.is_observed(row)) {
      // The fit's Gaussians can only overstate the mean. Where they are narrow they are the better
      // guide, because `left_out` merges the settings of the parameters into one Gaussian.
      risks[row] =
          std::min(risks[row], mean_risk(data.values[row], data.sizes[row], left_out.means[row],
                                         left_out.variances[row], result.mean[row]));
    }
    // Nothing cuts off the tail of such a row, and a mean beyond the interval describes only that.
    if (!data.is_observed(row) || data.sizes[row] < least_expected)
      risks[row] = std::min(risks[row], std::exp(result.upper[row]));
  }
  return risks;
}

}  // namespace gmrf
