// y ~ Poisson(size · exp η).
#include "likelihoods/likelihood.hpp"

namespace gmrf {
namespace {

/// A zero count that expects less than this fraction of the average says as little as no count.
constexpr double least_expected_share = 0.01;

class PoissonLikelihood : public Likelihood {
 public:
  PoissonLikelihood(const VectorView& counts, const VectorView& expected)
      : Likelihood(counts, expected, "the expected count",
                   [](Index row, double count, double size) {
                     require_count(count, "the count", row);
                     if (count != 0 || size != 0) require_positive(size, "the expected count", row);
                   }) {}

  // The value is measured from its maximum over η, so that large counts do not cancel.
  RowLikelihood at(Index row, double predictor, ParameterValues /*theta*/) const override {
    const double count = value(row);
    const double mean = size(row) * std::exp(predictor);
    if (count == 0) return {-mean, -mean, mean, mean};
    const double log_ratio = predictor - std::log(count / size(row));
    return {count * (log_ratio - std::expm1(log_ratio)), count - mean, mean, mean};
  }

  double constant(Index row) const override {
    const double count = value(row);
    return count > 0 ? count * (std::log(count) - 1) - log_factorial(count) : 0;
  }

  double rough_predictor(Index row) const override {
    return std::log((value(row) + 0.5) / size(row));
  }

  Extreme extreme(Index row) const override {
    return value(row) == 0 ? Extreme::lowest : Extreme::none;
  }

  std::string_view extreme_rows() const override { return "rows whose counts are all 0"; }

  // A row's weight is size · exp η. Under a flat prior on an intercept, the weights' posterior
  // means add up to the number of cases exactly; scaling them so removes the error that they share.
  std::vector<double> exponential_means(std::span<const double> weights,
                                        bool has_intercept) const override {
    double cases = 0;
    double fitted_cases = 0;
    double mean_size = 0;
    for (const Index row : observed()) {
      cases += value(row);
      fitted_cases += weights[row];
      mean_size += size(row) / observed().size();
    }
    const double scale = has_intercept ? cases / fitted_cases : 1;
    std::vector<double> risks(rows(), NAN);
    for (const Index row : observed()) {
      if (value(row) > 0 || size(row) >= least_expected_share * mean_size)
        risks[row] = scale * weights[row] / size(row);
    }
    return risks;
  }
};

}  // namespace

LikelihoodPointer poisson_likelihood(const VectorView& counts, const VectorView& expected) {
  return std::make_shared<const PoissonLikelihood>(counts, expected);
}

}  // namespace gmrf
