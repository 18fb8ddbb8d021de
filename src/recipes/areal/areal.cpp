#include "gmrf/recipes/areal.hpp"

#include <cmath>

#include "gmrf/models/areal.hpp"
#include "sparse/algebra.hpp"
#include "sparse/import.hpp"

namespace gmrf {
namespace {

/// The scale of the priors on standard deviations, which leaves them to the data.
constexpr double prior_scale = 5;
/// A typical standard deviation of log risks.
constexpr double first_sd = 0.5;
/// Estimates are good to six digits, for an evaluation or two more. An integral needs only to start
/// near the mode.
constexpr double estimate_tolerance = 1e-12;
constexpr double mode_tolerance = 1e-5;
constexpr double interval_tail = 0.025;

Buffer<Node> regions_of(const Graph& graph, const ArealData& data) {
  const Index listed = data.regions.size == 0 ? graph.size() : data.regions.size;
  if (listed != data.values.rows) {
    throw InvalidInput("there are " + std::to_string(data.values.rows) + " values for " +
                       std::to_string(listed) + " regions");
  }
  if (data.regions.size > 0) return import_nodes(data.regions, graph.size(), "the regions");
  return first_nodes(listed);
}

/// Whether the data are Gaussian, with no two values in one region and no weights, so that noise
/// would be just another independent effect.
bool lacks_replicates(const Graph& graph, const ArealData& data, const Buffer<Node>& regions,
                      Family family) {
  if (family != Family::gaussian || data.sizes.rows > 0) return false;
  std::vector<bool> is_taken(graph.size());
  for (Index row = 0; row < data.values.rows; ++row) {
    if (std::isnan(data.values(row))) continue;
    if (is_taken[regions[row]]) return false;
    is_taken[regions[row]] = true;
  }
  return true;
}

ModelPointer model_of(const Graph& graph, const ArealSettings& settings, bool is_unreplicated) {
  if (graph.edges() == 0) throw InvalidInput("no region of the graph has a neighbour");
  switch (settings.model) {
    case ArealModel::bym2:
      return is_unreplicated ? scaled_icar(graph, settings.options) : bym2(graph, settings.options);
    case ArealModel::icar:
      return icar(graph, settings.options);
    case ArealModel::leroux:
      return leroux(graph);
    case ArealModel::car:
      return car(graph, settings.options);
    case ArealModel::sar:
      return sar(graph, settings.options);
  }
  throw InvalidInput("there is no such areal model");
}

Regression regression_of(const ArealData& data, Family family) {
  if (family == Family::exact) return Regression::exact(data.values);
  if (family == Family::poisson) return Regression::poisson(data.values, data.sizes);
  if (family == Family::gaussian) return Regression::gaussian(data.values, data.sizes);
  const std::vector<double> ones(data.values.rows, 1.0);
  return Regression::binomial(data.values, data.sizes.rows > 0 ? data.sizes : VectorView(ones));
}

void add_covariates(Regression& regression, const ArealData& data) {
  const MatrixView& columns = data.covariates;
  const Index count = columns.rows == 0 ? 0 : columns.columns;
  if (count != std::ssize(data.covariate_names)) {
    throw InvalidInput("there are " + std::to_string(count) + " covariates, but " +
                       std::to_string(data.covariate_names.size()) + " names");
  }
  regression.add_intercept();
  for (Index j = 0; j < count; ++j) {
    regression.add_covariate(data.covariate_names[j],
                             {columns.column(j), columns.rows, 1, columns.rows});
  }
}

/// Starts and priors, in the units of the data.
void scale_parameters(Regression& regression, const ArealData& data,
                      const ArealSettings& settings) {
  const bool is_gaussian = settings.family == Family::gaussian;
  const double unit =
      is_gaussian ? 2 * Regression::gaussian(data.values).parameter("noise.sd").value : 1;
  regression.parameter("region.sd").value = first_sd * unit;
  if (settings.method != Method::bayes) return;
  for (const Parameter& listed : regression.parameters()) {
    Prior& prior = regression.parameter(listed.name).prior;
    if (listed.name == "region.sd") prior = half_normal_prior(prior_scale * unit);
    if (listed.name == "noise.sd") prior = half_normal_prior(2 * prior_scale * listed.value);
    if (listed.name == "region.phi") prior = beta_prior(0.5, 0.5);
  }
}

std::vector<Estimate> named_plainly(std::vector<Estimate> parameters) {
  for (Estimate& parameter : parameters) {
    parameter.name = parameter.name == "noise.sd"
                         ? "noise_sd"
                         : parameter.name.substr(parameter.name.find('.') + 1);
  }
  return parameters;
}

}  // namespace

ArealResult areal(const Graph& graph, const ArealData& data, const ArealSettings& settings,
                  const FitProgress& progress) {
  if (settings.family == Family::exact)
    throw InvalidInput("areal data are Gaussian, Poisson or binomial");
  const Buffer<Node> regions = regions_of(graph, data);
  const bool is_unreplicated = lacks_replicates(graph, data, regions, settings.family);
  const bool is_exact =
      is_unreplicated && (settings.model == ArealModel::car || settings.model == ArealModel::sar);
  Regression regression = regression_of(data, is_exact ? Family::exact : settings.family);
  add_covariates(regression, data);
  regression.add("region", model_of(graph, settings, is_unreplicated), regions);
  scale_parameters(regression, data, settings);

  const bool integrates = settings.method == Method::bayes;
  ArealResult result{Fit(regression,
                         {.method = settings.method,
                          .tolerance = integrates ? mode_tolerance : estimate_tolerance,
                          .options = settings.options},
                         progress)};
  result.parameters = named_plainly(result.fit.parameters());
  const LeaveOneOut left_out = result.fit.leave_one_out();
  result.log_score = left_out.log_score;
  const Marginals rows = [&] {
    if (is_exact) return Marginals({{1, left_out.means, left_out.variances}});
    return result.fit.fitted();
  }();
  result.mean = rows.means();
  result.sd = rows.variances();
  for (double& sd : result.sd) sd = std::sqrt(sd);
  result.lower = rows.quantiles(interval_tail);
  result.upper = rows.quantiles(1 - interval_tail);
  if (settings.family == Family::poisson) {
    result.risk = rows.exponential_means();
    result.p_exceed = rows.probabilities_above(0);
  }
  return result;
}

}  // namespace gmrf
