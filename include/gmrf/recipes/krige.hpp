// From measurements at points to predictions anywhere, with no model to specify.
#pragma once

#include <array>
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

/// A row of some Places, or its value, cannot be used. The row is also the only one of places().
class GMRF_API InvalidRow : public InvalidInput {
 public:
  InvalidRow(const std::string& cause, Index row, bool is_target)
      : InvalidInput(cause + " in row {}", {row}), cause_(cause), is_target_(is_target) {}

  /// The message without the row, for a caller that names rows in its own way.
  [[nodiscard]] const std::string& cause() const { return cause_; }
  [[nodiscard]] Index row() const { return places().front(); }
  /// Whether the row is among the places to predict at, as opposed to the data.
  [[nodiscard]] bool is_target() const { return is_target_; }

 private:
  std::string cause_;
  bool is_target_;
};

struct KrigingSettings {
  Domain domain = Domain::plane;  ///< Or the sphere.
  /// One for each covariate, for coefficients() and messages. By default "covariate_1" and so on.
  std::vector<std::string> covariate_names = {};
  /// Points and times, far from the data, at which predictions will be wanted. If there are none,
  /// krige() takes the corners of the box around its targets.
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
  /// Whether points that were taken as planar could be degrees over much of the globe.
  bool looks_like_degrees = false;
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
  /// collinear.
  /// @throws InvalidRow for anything else that is not finite, beyond a pole or off the given mesh.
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

/// What krige() is to predict. By default that is the data's own places, with or without a value.
struct KrigingRequest {
  std::optional<Places> at = {};
  /// In place of `at`: the multiples of this step that enclose the data, x running fastest, at
  /// every knot in time. Across the date line, longitudes run on past 180. Points off the settings'
  /// mesh are left out. Covariates are not known on a grid.
  std::optional<double> grid_step = {};
  bool map = false;  ///< Whether to make KrigingResult::map.
};

/// What a map shows at one time.
struct MapLayer {
  MatrixView points;  ///< Owned by the view. Longitudes are as unwrap_longitudes() gives them.
  /// The width and height of the cell around each point; zeros if the points are scattered.
  std::array<double, 2> cell = {};
  std::optional<double> time = {};
  std::vector<double> mean = {};
  std::vector<double> sd = {};
};

struct KrigingResult {
  KrigingSummary summary;
  /// Where the predictions are: the caller's own views, or views that own the grid.
  Places places;
  Prediction prediction;
  /// Places that fill a grid are the map's cells, with a layer for each knot in time that they are
  /// near. Around scattered places, 250 cells across are predicted, at up to three of their times.
  /// With covariates, which are known only at the places, scattered places stay as they are.
  std::vector<MapLayer> map;
};

/// Fits a Kriging and predicts what is requested: all that `gmrf krige` does between its files.
/// The targets are checked before the fit.
/// @throws what Kriging's constructor throws, and InvalidRow for a target too.
/// @throws InvalidInput for a grid that has covariates, no points or too many for the memory.
[[nodiscard]] GMRF_API KrigingResult krige(const Places& places, const VectorView& values,
                                           const KrigingRequest& request = {},
                                           KrigingSettings settings = {},
                                           const FitProgress& progress = {});

}  // namespace gmrf
