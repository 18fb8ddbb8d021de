#include "gmrf/recipes/krige.hpp"

#include "recipes/krige/targets.hpp"

namespace gmrf {

struct Kriging::State : kriging::FittedModel {
  using FittedModel::FittedModel;
};

Kriging::Kriging(const Places& places, const VectorView& values, const KrigingSettings& settings,
                 const FitProgress& progress)
    : state_(std::make_shared<const State>(kriging::measurements_of(places, values, settings),
                                           settings, progress)) {}

const KrigingSummary& Kriging::summary() const { return state_->summary(); }

Prediction Kriging::predict(const Places& places) const { return state_->predict(places); }

KrigingResult krige(const Places& places, const VectorView& values, const KrigingRequest& request,
                    KrigingSettings settings, const FitProgress& progress) {
  using namespace kriging;
  const std::optional<double>& step = request.grid_step;
  if (step && request.at) throw InvalidInput("predict either at given places or on a grid");
  const Measurements data = measurements_of(places, values, settings);
  if (step && !data.effects.covariates.empty()) {
    throw InvalidInput(
        "the covariates are not known on a grid; give its points and their covariates as the "
        "places to predict at");
  }
  // The targets are checked before the fit, which may be long.
  Places targets =
      step ? grid_over(places.points, *step, {}, settings) : request.at.value_or(places);
  if (!step) check_targets(targets, data.effects, !data.times.empty(), settings);
  if (settings.beyond.points.rows == 0) settings.beyond = corners_of(targets, settings.domain);

  const FittedModel model(data, settings, progress);
  const std::vector<double>& knots = model.summary().times;
  if (step && !knots.empty()) targets = grid_over(places.points, *step, knots, settings);
  KrigingResult result{model.summary(), targets, model.predict(targets), {}};
  if (request.map) result.map = map_of(model, targets, result.prediction, settings);
  return result;
}

}  // namespace gmrf
