// y ~ Binomial(size, 1/(1 + exp −η)).
#include "gmrf/support/errors.hpp"
#include "likelihoods/likelihood.hpp"
#include "support/format.hpp"

namespace gmrf {
namespace {

constexpr std::string_view trials_name = "the number of trials";

void check_successes(Index row, double successes, double trials) {
  require_count(successes, "the count", row);
  require_count(trials, trials_name, row);
  if (successes <= trials) return;
  throw InvalidInput(
      formatted("row {{}} has {:g} successes in only {:g} trials", successes, trials), {row});
}

class BinomialLikelihood : public Likelihood {
 public:
  BinomialLikelihood(const VectorView& successes, const VectorView& trials)
      : Likelihood(successes, copy_column(trials, successes.rows, trials_name), trials_name,
                   &check_successes) {}

  RowLikelihood at(Index row, double predictor, ParameterValues /*theta*/) const override {
    const double tail = std::log1p(std::exp(-std::abs(predictor)));
    const double log_success = std::min(predictor, 0.0) - tail;
    const double log_failure = std::min(-predictor, 0.0) - tail;
    const double success = std::exp(log_success);
    const double failure = std::exp(log_failure);
    const double weight = size(row) * success * failure;
    return {value(row) * log_success + failures(row) * log_failure,
            value(row) * failure - failures(row) * success, weight, weight * (failure - success)};
  }

  double constant(Index row) const override {
    return log_factorial(size(row)) - log_factorial(value(row)) - log_factorial(failures(row));
  }

  double rough_predictor(Index row) const override {
    return std::log((value(row) + 0.5) / (failures(row) + 0.5));
  }

  Extreme extreme(Index row) const override {
    if (value(row) == 0) return Extreme::lowest;
    return failures(row) == 0 ? Extreme::highest : Extreme::none;
  }

  std::string_view extreme_rows() const override {
    return "rows with no successes, or no failures";
  }

 private:
  double failures(Index row) const { return size(row) - value(row); }
};

}  // namespace

LikelihoodPointer binomial_likelihood(const VectorView& successes, const VectorView& trials) {
  return std::make_shared<const BinomialLikelihood>(successes, trials);
}

}  // namespace gmrf
