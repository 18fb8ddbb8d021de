// The measured rows, checked, and their fixed effects.
#pragma once

#include <span>

#include "gmrf/recipes/krige.hpp"

namespace gmrf::krige {

/// A matrix that owns its columns.
struct Matrix {
  Index rows = 0;
  std::vector<double> values;

  [[nodiscard]] Index columns() const { return rows == 0 ? 0 : std::ssize(values) / rows; }
  [[nodiscard]] MatrixView view() const {
    return {values.data(), values.empty() ? 0 : rows, columns(), rows};
  }
};

[[nodiscard]] Matrix select_rows(const MatrixView& matrix, std::span<const Index> rows);

/// The columns of X: ones, the covariates, and coordinates about a centre.
struct FixedEffects {
  struct Trend {
    int axis;
    double centre;
  };

  std::vector<std::string> covariates;
  std::vector<Trend> trends;

  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] Matrix at(const Places& places) const;
};

struct Sample {
  Domain domain = Domain::plane;
  Matrix points;
  std::vector<double> times;
  std::vector<double> values;
  FixedEffects effects;
  Matrix design;                  ///< X.
  std::vector<double> residuals;  ///< Of least squares on X.

  [[nodiscard]] Index size() const { return points.rows; }
  [[nodiscard]] double residual_sd() const;
};

/// @throws InvalidInput unless `places` has two coordinates, these covariates and, if asked for, a
/// time, all finite in each row for which is_needed(row).
void check_places(const Places& places, Domain domain, const std::vector<std::string>& covariates,
                  bool has_time, const std::function<bool(Index)>& is_needed);

/// The rows that have a value. @throws InvalidInput as Kriging does.
[[nodiscard]] Sample make_sample(const Places& places, const VectorView& values,
                                 const KrigingSettings& settings);

/// The residuals of the `count` points nearest to the middle one, which show what happens over
/// short distances as well as all the points do.
[[nodiscard]] Sample central_window(const Sample& sample, Index count);

}  // namespace gmrf::krige
