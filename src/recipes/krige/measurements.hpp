// The measured rows, checked, and their fixed effects.
#pragma once

#include "geometry/points.hpp"
#include "gmrf/recipes/krige.hpp"

namespace gmrf::kriging {

/// The columns of X: ones, the covariates, and coordinates about a centre.
struct FixedEffects {
  struct Trend {
    int axis;
    double centre;
  };

  std::vector<std::string> covariates;
  std::vector<Trend> trends;

  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] MatrixView at(const Places& places) const;
};

/// The rows that have a value. Its views own their numbers.
struct Measurements {
  Domain domain = Domain::plane;
  MatrixView points;
  std::vector<double> times;
  std::vector<double> values;
  FixedEffects effects;
  MatrixView design;              ///< X.
  std::vector<double> residuals;  ///< Of least squares on X.

  [[nodiscard]] Index size() const { return points.rows; }
  [[nodiscard]] double residual_sd() const;
};

/// @throws InvalidInput unless `places` has two coordinates, the covariates of `effects` and, if
/// asked for, a time.
/// @throws InvalidRow unless all are finite, and in the domain and on any mesh of `settings`.
void check_targets(const Places& places, const FixedEffects& effects, bool has_time,
                   const KrigingSettings& settings);

/// @throws InvalidInput as Kriging does.
[[nodiscard]] Measurements measurements_of(const Places& places, const VectorView& values,
                                           const KrigingSettings& settings);

/// The residuals of the `count` points nearest to the middle one, which show what happens over
/// short distances as well as all the points do.
[[nodiscard]] Measurements central_window(const Measurements& data, Index count);

}  // namespace gmrf::kriging
