#include "gmrf/recipes/krige.hpp"

#include "geometry/space.hpp"
#include "recipes/krige/unresolved.hpp"

namespace gmrf {
namespace {

/// A mesh needs about this many vertices to be a field at all.
constexpr Index fewest_nodes = 50;

bool every_row(Index /*row*/) { return true; }

/// The ratio 1/r along one direction is the ratio r across it. Each angle follows its ratio.
void standardise_directions(std::vector<Estimate>& parameters) {
  for (std::size_t k = 0; k < parameters.size(); ++k) {
    if (!parameters[k].name.ends_with("angle")) continue;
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
  noise = {noise.name, sd, noise.sd * noise.estimate / sd, noise.on_boundary};
  return parameters;
}

}  // namespace

struct Kriging::State {
  Domain domain;
  Options options;
  krige::FixedEffects effects;
  krige::Layout layout;
  krige::Choice choice;
  krige::UnresolvedVariance unresolved;
  KrigingSummary summary;
};

Kriging::Kriging(const Places& places, const VectorView& values, const KrigingSettings& settings,
                 const FitProgress& progress) {
  if (settings.nodes != 0 && settings.nodes < fewest_nodes) {
    throw InvalidInput("a mesh needs at least " + std::to_string(fewest_nodes) + " nodes");
  }
  if (settings.mesh && settings.mesh->domain() != settings.domain) {
    throw InvalidInput("the mesh and the data are in different domains");
  }
  const krige::Sample sample = krige::make_sample(places, values, settings);
  krige::Layout layout = krige::lay_out(sample, settings.beyond, settings.nodes, settings.mesh);
  const krige::Projections projections =
      layout.project(sample.points.view(), sample.times, settings.options);
  KrigingSummary summary;
  krige::Choice choice =
      krige::choose_model(sample, layout, projections, settings.options, progress, summary.trials);
  const krige::UnresolvedVariance unresolved(
      choice.values, layout.fine.coarseness(projections.in_space), layout.places);

  summary.observations = sample.size();
  summary.nodes = projections.main.columns + (choice.form.has_second ? layout.second.size() : 0);
  summary.is_on_lattice = layout.fine.is_lattice();
  summary.resolution = layout.fine.resolution(projections.in_space);
  if (layout.times) summary.times = layout.times->axis(0);
  summary.log_likelihood = choice.fit.log_likelihood();
  summary.parameters = reported_parameters(choice.parameters, unresolved.noise());
  summary.coefficients = choice.fit.coefficients();
  state_ = std::make_shared<const State>(State{settings.domain, settings.options, sample.effects,
                                               std::move(layout), std::move(choice), unresolved,
                                               std::move(summary)});
}

const KrigingSummary& Kriging::summary() const { return state_->summary; }

Prediction Kriging::predict(const Places& places) const {
  const auto& [domain, options, effects, layout, choice, unresolved, summary] = *state_;
  krige::check_places(places, domain, effects.covariates, layout.times.has_value(), every_row);
  if (places.points.rows == 0) return {};
  const krige::Projections projections = layout.project(places.points, places.times, options);
  std::vector<SparseView> fields{projections.main};
  if (choice.form.has_second) fields.push_back(projections.second);
  const Marginals marginals = choice.fit.predict(fields, effects.at(places).view());

  const std::vector<krige::Coarseness> coarseness = layout.fine.coarseness(projections.in_space);
  Prediction prediction{marginals.means(), marginals.variances(), {}};
  for (Index i = 0; i < places.points.rows; ++i) {
    const double variance = prediction.sd[i] + unresolved.at(coarseness[i]);
    prediction.sd[i] = std::sqrt(variance);
    prediction.predictive_sd.push_back(std::sqrt(variance + unresolved.noise()));
  }
  return prediction;
}

}  // namespace gmrf
