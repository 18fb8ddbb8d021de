// y = η + noise of variance sd²/size, and its limit y = η.
#include "likelihoods/likelihood.hpp"
#include "support/constants.hpp"

namespace gmrf {
namespace {

class GaussianLikelihood : public Likelihood {
 public:
  GaussianLikelihood(const VectorView& values, const VectorView& weights)
      : Likelihood(values, weights, "the weight", [](Index row, double /*value*/, double weight) {
          require_positive(weight, "the weight", row);
        }) {}

  RowLikelihood at(Index row, double predictor, ParameterValues theta) const override {
    const double weight = size(row) / (theta[0] * theta[0]);
    const double residual = value(row) - predictor;
    return {-weight * residual * residual / 2, weight * residual, weight};
  }

  double constant(Index row) const override { return (std::log(size(row)) - log_two_pi) / 2; }

  // The noise of a row of average weight starts at half the standard deviation of the values.
  std::vector<Parameter> parameters() const override {
    double count = 0;
    double mean = 0;
    double squares = 0;
    double weights = 0;
    for (const Index row : observed()) {
      const double step = value(row) - mean;
      mean += step / ++count;
      squares += step * (value(row) - mean);
      weights += size(row);
    }
    const double start = squares > 0 ? std::sqrt(squares * weights) / count / 2 : 1;
    return {Parameter::positive("noise.sd", start).as(Role::sd)};
  }

  double normaliser(ParameterValues theta) const override { return -std::log(theta[0]); }

  RowLikelihood slope(Index row, double predictor, ParameterValues theta,
                      Index /*k*/) const override {
    const RowLikelihood term = GaussianLikelihood::at(row, predictor, theta);
    const double rate = -2 / theta[0];
    return {rate * (term.value + 0.5), rate * term.score, rate * term.weight};
  }

  bool is_quadratic() const override { return true; }

  RowIntegral integral(Index row, double mean, double variance, double /*mode*/,
                       ParameterValues theta) const override {
    const double noise = theta[0] * theta[0] / size(row);
    return {log_normal_density(value(row) - mean, variance + noise), 1 / noise};
  }
};

class ExactLikelihood : public Likelihood {
 public:
  explicit ExactLikelihood(const VectorView& values)
      : Likelihood(values, {}, {}, [](auto... /*any value will do*/) {}) {}

  RowLikelihood at(Index /*row*/, double /*predictor*/, ParameterValues /*theta*/) const override {
    return {};
  }

  // The density of y is the field's, which has this factor for each node that is not integrated
  // out.
  double constant(Index /*row*/) const override { return -log_two_pi / 2; }
  bool is_quadratic() const override { return true; }
  bool is_exact() const override { return true; }

  RowIntegral integral(Index row, double mean, double variance, double /*mode*/,
                       ParameterValues /*theta*/) const override {
    return {log_normal_density(value(row) - mean, variance)};
  }
};

}  // namespace

LikelihoodPointer gaussian_likelihood(const VectorView& values, const VectorView& weights) {
  return std::make_shared<const GaussianLikelihood>(values, weights);
}

LikelihoodPointer exact_likelihood(const VectorView& values) {
  return std::make_shared<const ExactLikelihood>(values);
}

}  // namespace gmrf
