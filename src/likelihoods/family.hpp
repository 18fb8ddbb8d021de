// The likelihood of one row, as a function of its linear predictor η.
#pragma once

#include "inference/regression_data.hpp"

namespace gmrf {

/// log p(y | η) without its constant, and its derivatives by η.
struct RowLikelihood {
  double value = 0;
  double score = 0;
  double weight = 0;    ///< Minus the second derivative.
  double skewness = 0;  ///< The derivative of the weight.
};

/// All zero for a row that is missing or exact. `noise` is the sd of Gaussian data.
[[nodiscard]] RowLikelihood row_likelihood(const RegressionData& data, Index row, double predictor,
                                           double noise);

/// What row_likelihood() leaves out of its value, besides −log noise for Gaussian data.
[[nodiscard]] double row_constant(const RegressionData& data, Index row);

/// A rough η from an observed row alone.
[[nodiscard]] double empirical_predictor(const RegressionData& data, Index row);

/// A Gaussian belief about η, weighed by the likelihood of one row.
struct Weighed {
  double log_density = 0;  ///< log ∫ p(y | η) N(η; mean, variance) dη.
  double weight = 0;       ///< The posterior mean of RowLikelihood::weight.
};

/// For an observed row, whose integrand is largest near `mode`. The variance may be infinite.
[[nodiscard]] Weighed weigh(const RegressionData& data, Index row, double mean, double variance,
                            double mode, double noise);

}  // namespace gmrf
