#include "gmrf/recipes/areal.hpp"

#include <cmath>

#include "gmrf/models/areal.hpp"
#include "sparse/algebra.hpp"
#include "sparse/import.hpp"
#include "support/format.hpp"

namespace gmrf {
namespace {

/// The scale of the half-normal priors on standard deviations: wide, so that the data decide.
constexpr double prior_scale = 5;
/// A typical standard deviation of log risks.
constexpr double first_sd = 0.5;
/// Where the search stops. Under ML and REML its result is the answer, and is good to six digits.
/// Under Bayes it only centres the points of the integration.
constexpr double estimate_tolerance = 1e-12;
constexpr double mode_tolerance = 1e-5;
constexpr double interval_tail = 0.025;
/// Expected counts that add up to more than this times the cases are probably a population.
constexpr double largest_excess = 10;
constexpr ParameterHandle region_sd{0, Role::sd};

Buffer<Node> regions_of(const Graph& graph, const ArealData& data) {
  const Index listed = data.regions.size == 0 ? graph.size() : data.regions.size;
  if (listed != data.values.rows) {
    throw InvalidInput(formatted("there are {} values for {} regions", data.values.rows, listed));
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

/// Σ counts / Σ sizes over the rows that have a count. `name` is what an error calls the sizes.
double overall_rate(const VectorView& counts, const VectorView& sizes, std::string_view name) {
  if (sizes.rows != counts.rows) {
    throw InvalidInput(
        formatted("there are {} values, but {} for {}", counts.rows, sizes.rows, name));
  }
  double cases = 0;
  double total = 0;
  for (Index row = 0; row < counts.rows; ++row) {
    if (std::isnan(counts(row))) continue;
    if (std::isnan(sizes(row)))
      throw InvalidInput(formatted("{} is missing in row {{}}; fill it in or remove the row", name),
                         {row});
    if (!std::isfinite(sizes(row)) || sizes(row) < 0 || (sizes(row) == 0 && counts(row) > 0)) {
      throw InvalidInput(
          formatted("{} in row {{}} is {}, but it must be positive", name, sizes(row)), {row});
    }
    cases += counts(row);
    total += sizes(row);
  }
  return cases / total;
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
    throw InvalidInput(
        formatted("there are {} covariates, but {} names", count, data.covariate_names.size()));
  }
  regression.add_intercept();
  for (Index j = 0; j < count; ++j) {
    const std::string& name = data.covariate_names[j];
    for (Index row = 0; row < columns.rows; ++row) {
      if (!std::isnan(columns(row, j))) continue;
      throw InvalidInput(
          formatted("the covariate {} is missing in row {{}}; fill it in or remove the row", name),
          {row});
    }
    regression.add_covariate(name, {columns.column(j), columns.rows, 1, columns.rows});
  }
}

/// Starts and priors, in the units of the data.
void scale_parameters(Regression& regression, const ArealData& data,
                      const ArealSettings& settings) {
  constexpr ParameterHandle noise = ParameterHandle::noise();
  // The noise starts at half the standard deviation of the values.
  const double unit = settings.family == Family::gaussian
                          ? 2 * Regression::gaussian(data.values).parameter(noise).value
                          : 1;
  regression.parameter(region_sd).value = first_sd * unit;
  if (settings.method != Method::bayes) return;
  for (const ParameterHandle& handle : regression.handles()) {
    Parameter& parameter = regression.parameter(handle);
    if (handle == region_sd) parameter.prior = half_normal_prior(prior_scale * unit);
    if (handle == noise) parameter.prior = half_normal_prior(2 * prior_scale * parameter.value);
    if (handle.role == Role::share && settings.model == ArealModel::bym2)
      parameter.prior = beta_prior(0.5, 0.5);
  }
}

/// With the names that ArealResult promises.
std::vector<Estimate> named_plainly(std::vector<Estimate> parameters, ArealModel model) {
  for (Estimate& parameter : parameters) {
    parameter.name = model == ArealModel::bym2 ? "phi" : "lambda";
    if (parameter.handle.role == Role::sd)
      parameter.name = parameter.handle == region_sd ? "sd" : "noise_sd";
  }
  return parameters;
}

ArealResult fit_regions(const Graph& graph, const ArealData& data, const ArealSettings& settings,
                        const FitProgress& progress) {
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
  result.parameters = named_plainly(result.fit.parameters(), settings.model);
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

}  // namespace

ArealResult areal(const Graph& graph, const ArealData& data, const ArealSettings& settings,
                  const FitProgress& progress) {
  if (settings.family == Family::exact)
    throw InvalidInput("areal data are Gaussian, Poisson or binomial");
  if (data.exposure.rows > 0) {
    if (settings.family != Family::poisson || data.sizes.rows > 0)
      throw InvalidInput("an exposure is for Poisson data that have no expected counts");
    const double rate = overall_rate(data.values, data.exposure, "the exposure");
    std::vector expected(data.exposure.data, data.exposure.data + data.exposure.rows);
    // Counts that give no rate are refused by the fit, which names the cause.
    for (double& count : expected) count *= rate > 0 && std::isfinite(rate) ? rate : 1;
    ArealData scaled = data;
    scaled.sizes = expected;
    ArealResult result = fit_regions(graph, scaled, settings, progress);
    result.overall_rate = rate;
    return result;
  }
  const bool has_expected = settings.family == Family::poisson && data.sizes.rows > 0;
  const double ratio =
      has_expected ? overall_rate(data.values, data.sizes, "the expected count") : 1;
  ArealResult result = fit_regions(graph, data, settings, progress);
  if (ratio * largest_excess < 1) {
    result.notes.push_back(
        formatted("the expected counts add up to {:.0f} times the cases, so every risk is far "
                  "below 1. If they are a population, give them as the exposure instead",
                  1 / ratio));
  }
  return result;
}

}  // namespace gmrf
