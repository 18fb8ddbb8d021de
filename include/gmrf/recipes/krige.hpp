// From measurements at points to predictions anywhere, with no model to specify.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gmrf/geometry/mesh.hpp"
#include "gmrf/inference/fit.hpp"

namespace gmrf {

/// Where, and under what conditions, something is measured or predicted. Each has a row a place.
struct Places {
  MatrixView points = {};      ///< x and y, or longitude and latitude.
  MatrixView covariates = {};  ///< A column for each, or empty.
  VectorView times = {};       ///< Empty for a purely spatial field.
};

struct KrigingSettings {
  Domain domain = Domain::plane;  ///< Or the sphere.
  /// One for each covariate, for coefficients() and messages. By default "covariate_1" and so on.
  std::vector<std::string> covariate_names = {};
  /// Points and times, far from the data, at which predictions will be wanted.
  Places beyond = {};
  /// The mesh's vertices. With 0 they follow from the data, and gridded data use their own grid.
  Index nodes = 0;
  /// Whether the mean has a linear trend in x and y, where the plane has enough data for one.
  bool trend = true;
  Options options = {};
  /// The caller's own mesh, in place of `nodes`. It must be in `domain` and cover every place.
  std::optional<Mesh> mesh = {};
};

/// A refinement of the model that was tried. It is kept if `gain` exceeds `needed`.
struct Trial {
  std::string name;
  double gain = 0;    ///< In log-likelihood; NaN if the refined model's fit did not converge.
  double needed = 0;  ///< Half the log of the number of observations, for each new parameter.
  Index observations = 0;

  [[nodiscard]] bool is_kept() const { return gain > needed; }
};

/// What was fitted.
struct KrigingSummary {
  Index observations = 0;
  Index nodes = 0;  ///< Of all fields together.
  bool is_on_lattice = false;
  double resolution = 0;      ///< The typical distance between nodes at the data.
  std::vector<double> times;  ///< The knots in time, if there is time.
  double log_likelihood = 0;  ///< Restricted: the coefficients are integrated out.
  /// "noise.sd", then those of "field" and of any "broad" or "lasting" field, named as in
  /// models/spatial.hpp. Ratios are at least 1 and angles are in degrees, from 0 to 180.
  std::vector<Estimate> parameters;
  /// "intercept", the covariates, and any "trend_x" and "trend_y", which are 0 at the data's
  /// centre.
  std::vector<Estimate> coefficients;
  std::vector<Trial> trials;
};

/// A value for each place.
struct Prediction {
  std::vector<double> mean;
  std::vector<double> sd;             ///< Of the field, with its covariates.
  std::vector<double> predictive_sd;  ///< Of a new measurement.
};

/// Values = fixed effects + a Matérn field + noise, fitted by restricted maximum likelihood.
///
/// Anisotropy, a second range and a second field are each kept if the likelihood supports them.
/// With times, the field follows a first-order autoregression, and the second field is one that
/// lasts. Immutable, cheap to copy and safe to share between threads.
class GMRF_API Kriging {
 public:
  /// Rows whose value is NaN are left out. Several rows may be at one place.
  /// @throws InvalidInput for too few or constant values, for covariates that are constant or
  /// collinear, and, with the row as its only place, for anything else that is not finite.
  /// @throws NotConverged, MemoryLimitExceeded, Cancelled
  Kriging(const Places& places, const VectorView& values, const KrigingSettings& settings = {},
          const FitProgress& progress = {});

  [[nodiscard]] const KrigingSummary& summary() const;

  /// Each call factors once. The parameters are taken as known, the coefficients are not.
  /// @throws InvalidInput, with the row as its only place, for a row that is not finite or that
  /// lies beyond both the surroundings of the data and KrigingSettings::beyond.
  [[nodiscard]] Prediction predict(const Places& places) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace gmrf
