#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gmrf/formula/join.hpp"
#include "gmrf/geometry/graph.hpp"
#include "gmrf/inference/fit.hpp"

namespace gmrf {

/// The models of gmrf/models/areal.hpp.
enum class ArealModel { bym2, icar, leroux, car, sar };

/// A row for each measurement. A region may have any number of rows, or none.
struct ArealData {
  VectorView values;  ///< NaN where the value is to be predicted.
  /// The region of each row. By default, row i is region i. join_regions() finds them from ids.
  NodeSpan regions = {};
  /// Expected counts for Poisson data, trials for binomial data, or weights for Gaussian data. The
  /// default is 1.
  VectorView sizes = {};
  /// Without the intercept, which is always fitted. CovariateCoding makes them from dates and
  /// categories.
  MatrixView covariates = {};
  std::vector<std::string> covariate_names = {};
  /// For Poisson data, in place of `sizes`: the population or time at risk. A row's expected count
  /// is this times the overall rate of the rows that have a count.
  VectorView exposure = {};
};

struct ArealSettings {
  ArealModel model = ArealModel::bym2;
  Family family = Family::gaussian;  ///< Gaussian, Poisson or binomial.
  Method method = Method::bayes;
  Options options = {};
};

struct ArealResult {
  Fit fit;
  /// Those of the fit, called "sd", "phi", "lambda" and "noise_sd".
  std::vector<Estimate> parameters = {};
  /// The mean log density of a value, given all the others.
  double log_score = 0;
  /// With an exposure: the counts' sum over the exposure's. Risks are relative to this rate.
  std::optional<double> overall_rate = {};
  /// What the user should be told about the data.
  std::vector<std::string> notes = {};

  // The linear predictor of each row, without the log of its expected count.
  std::vector<double> mean = {};
  std::vector<double> sd = {};
  std::vector<double> lower = {};  ///< The 2.5% quantile.
  std::vector<double> upper = {};  ///< The 97.5% quantile.

  // For Poisson data only.
  /// The posterior mean of exp η: the row's rate relative to what was expected. Where a row without
  /// a count is so uncertain that this mean lies above its 95% interval, it is the median instead.
  std::vector<double> risk = {};
  std::vector<double> p_exceed = {};  ///< The probability that the risk is above 1.
};

/// Fits an intercept, the covariates and a spatial effect, and predicts every row.
///
/// One Gaussian value a region cannot tell noise from a region's own effect. So then BYM2's
/// independent part is the noise, and CAR and SAR have none, as in their classical form; their
/// prediction of a row is that from all the other rows.
///
/// Under Method::bayes, a standard deviation has a half-normal prior of scale 5, times the standard
/// deviation of the values if they are Gaussian. φ is Beta(½, ½), and λ is uniform.
/// @throws InvalidInput, naming the row; NotConverged, MemoryLimitExceeded, Cancelled
[[nodiscard]] GMRF_API ArealResult areal(const Graph& graph, const ArealData& data,
                                         const ArealSettings& settings = {},
                                         const FitProgress& progress = {});

}  // namespace gmrf
