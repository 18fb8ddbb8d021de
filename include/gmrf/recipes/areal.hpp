#pragma once

#include <string>
#include <vector>

#include "gmrf/geometry/graph.hpp"
#include "gmrf/inference/fit.hpp"

namespace gmrf {

/// The models of gmrf/models/areal.hpp.
enum class ArealModel { bym2, icar, leroux, car, sar };

/// A row for each measurement. A region may have any number of rows, or none.
struct ArealData {
  VectorView values;  ///< NaN where the value is to be predicted.
  /// The region of each row. By default, row i is region i.
  NodeSpan regions = {};
  /// Expected counts for Poisson data, trials for binomial data, or weights for Gaussian data. The
  /// default is 1.
  VectorView sizes = {};
  MatrixView covariates = {};  ///< Without the intercept, which is always fitted.
  std::vector<std::string> covariate_names = {};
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

  // The linear predictor of each row, without the log of its expected count.
  std::vector<double> mean = {};
  std::vector<double> sd = {};
  std::vector<double> lower = {};  ///< The 2.5% quantile.
  std::vector<double> upper = {};  ///< The 97.5% quantile.

  // For Poisson data only.
  std::vector<double> risk = {};      ///< The mean of the relative risk, exp η.
  std::vector<double> p_exceed = {};  ///< The probability that it is above 1.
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
