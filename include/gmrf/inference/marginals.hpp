#pragma once

#include <vector>

#include "gmrf/support/types.hpp"

namespace gmrf {

/// The distribution of each of several linear predictors η: a Gaussian, or after integration over
/// the parameters a mixture of Gaussians. Each method returns a value for each predictor.
class GMRF_API Marginals {
 public:
  /// The Gaussians at one setting of the parameters.
  struct Part {
    double weight = 1;
    std::vector<double> means;
    std::vector<double> variances;
    /// Empty if η is truly Gaussian. Otherwise E exp η, or NaN where only the Gaussian is known.
    std::vector<double> exponential_means = {};
  };

  /// The weights must sum to 1, and the parts be of one size.
  explicit Marginals(std::vector<Part> parts) : parts_(std::move(parts)) {}

  [[nodiscard]] std::vector<double> means() const;
  [[nodiscard]] std::vector<double> variances() const;
  /// @throws InvalidInput unless 0 < probability < 1.
  [[nodiscard]] std::vector<double> quantiles(double probability) const;
  /// P(η > threshold).
  [[nodiscard]] std::vector<double> probabilities_above(double threshold) const;
  /// E exp η: the relative risk of a Poisson model.
  ///
  /// For counts, the Gaussians overstate the upper tail, which dominates this mean. So a fitted
  /// Poisson row uses its exact likelihood. Any other row, and a zero count with under 1% of the
  /// average expected count, gets the Gaussians' mean, or the median if that mean is above the
  /// 97.5% quantile.
  [[nodiscard]] std::vector<double> exponential_means() const;

 private:
  std::vector<Part> parts_;
};

}  // namespace gmrf
