#include "recipes/krige/fitted.hpp"

#include "geometry/space.hpp"

namespace gmrf::kriging {
namespace {

/// The ratio 1/r along one direction is the ratio r across it. Each angle follows its ratio.
void standardise_directions(std::vector<Estimate>& parameters) {
  for (std::size_t k = 0; k < parameters.size(); ++k) {
    if (parameters[k].handle.role != Role::angle) continue;
    Estimate& ratio = parameters[k - 1];
    Estimate& angle = parameters[k];
    double degrees = angle.estimate * degrees_per_radian;
    if (ratio.estimate < 1) {
      ratio.estimate = 1 / ratio.estimate;
      ratio.sd *= ratio.estimate * ratio.estimate;
      degrees += 90;
    }
    angle.estimate = degrees - 180 * std::floor(degrees / 180);
    angle.sd *= degrees_per_radian;
  }
}

std::vector<Estimate> reported_parameters(std::vector<Estimate> parameters, double noise_variance) {
  standardise_directions(parameters);
  Estimate& noise = parameters.front();
  const double sd = std::sqrt(noise_variance);
  noise.sd = noise.sd * noise.estimate / sd;
  noise.estimate = sd;
  return parameters;
}

}  // namespace

FittedModel::FittedModel(const Measurements& data, const KrigingSettings& settings,
                         const FitProgress& progress)
    : domain_(settings.domain),
      options_(settings.options),
      effects_(data.effects),
      nodes_(discretise(data, settings.beyond, settings.nodes, settings.mesh)),
      to_data_(nodes_.project(data.points, data.times, options_)),
      choice_(choose_model(data, nodes_, to_data_, options_, progress, summary_.trials)),
      unresolved_(choice_.values, nodes_.fine.coarseness(to_data_.in_space), nodes_.places) {
  summary_.observations = data.size();
  summary_.nodes = to_data_.main.columns + (choice_.form.has_second ? nodes_.second.size() : 0);
  summary_.is_on_lattice = nodes_.fine.is_lattice();
  summary_.resolution = nodes_.fine.resolution(to_data_.in_space);
  if (nodes_.times) summary_.times = nodes_.times->axis(0);
  summary_.log_likelihood = choice_.fit.log_likelihood();
  summary_.parameters = reported_parameters(choice_.parameters, unresolved_.noise());
  summary_.coefficients = choice_.fit.coefficients();
  summary_.looks_like_degrees = domain_ == Domain::plane && looks_like_degrees(data.points);
  to_data_ = {};
}

Prediction FittedModel::predict(const Places& places) const {
  check_targets(places, effects_, nodes_.times.has_value(), {.domain = domain_});
  if (places.points.rows == 0) return {};
  const Projections projections = nodes_.project(places.points, places.times, options_);
  std::vector<SparseView> fields{projections.main};
  if (choice_.form.has_second) fields.push_back(projections.second);
  const Marginals marginals = choice_.fit.predict(fields, effects_.at(places));

  const std::vector<Coarseness> coarseness = nodes_.fine.coarseness(projections.in_space);
  Prediction prediction{marginals.means(), marginals.variances(), {}};
  for (Index i = 0; i < places.points.rows; ++i) {
    const double variance = prediction.sd[i] + unresolved_.at(coarseness[i]);
    prediction.sd[i] = std::sqrt(variance);
    prediction.predictive_sd.push_back(std::sqrt(variance + unresolved_.noise()));
  }
  return prediction;
}

}  // namespace gmrf::kriging
