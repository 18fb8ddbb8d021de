#include "gmrf/inference/fit.hpp"

#include "inference/integration.hpp"
#include "sparse/algebra.hpp"
#include "sparse/import.hpp"

namespace gmrf {

struct FitState {
  std::shared_ptr<const Design> design;
  Method method = Method::reml;
  std::vector<Setting> settings = {};
  std::vector<Estimate> parameters = {};
  std::vector<Estimate> coefficients = {};
  double log_likelihood = 0;
  int evaluations = 0;
};

namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// A residual below this fraction of the values is rounding.
constexpr double perfect_fit_tolerance = 1e-13;

/// Values that the covariates reproduce have a likelihood without bound.
void check_residuals(const Design& design, const std::vector<Parameter>& parameters) {
  const RegressionData& data = *design.data;
  if (data.has_counts() || std::ranges::all_of(parameters, &Parameter::fixed)) return;
  const VectorXd trend = design.covariates.columns * design.covariates.first_coefficients;
  const double tolerance = perfect_fit_tolerance * trend.lpNorm<Eigen::Infinity>();
  for (Index row = 0; row < data.rows(); ++row) {
    if (std::abs(data.values[row] - trend[row]) > tolerance) return;
  }
  throw InvalidInput(
      "the values are constant, or the covariates reproduce them exactly, so there is no variation "
      "to fit");
}

template <class Part>
Marginals mixture(const std::vector<Setting>& settings, const Part& part_of) {
  std::vector<Marginals::Part> parts;
  for (const Setting& setting : settings) {
    parts.push_back(part_of(setting));
    parts.back().weight = setting.weight;
  }
  return Marginals(std::move(parts));
}

template <class Named>
std::vector<Estimate> estimates_of(const std::vector<Named>& named, const Marginals& marginals) {
  const std::vector<double> means = marginals.means();
  const std::vector<double> variances = marginals.variances();
  std::vector<Estimate> estimates;
  estimates.reserve(named.size());
  for (std::size_t k = 0; k < named.size(); ++k)
    estimates.push_back({named[k].name, means[k], std::sqrt(variances[k])});
  return estimates;
}

void summarise_settings(FitState& state, const std::vector<Parameter>& parameters) {
  const auto part = [](const VectorXd& means, const VectorXd& variances) {
    return Marginals::Part{1, {means.begin(), means.end()}, {variances.begin(), variances.end()}};
  };
  state.coefficients =
      estimates_of(state.design->data->covariates, mixture(state.settings, [&](const Setting& at) {
                     return part(at.coefficient_means, at.coefficient_variances);
                   }));
  state.parameters = estimates_of(parameters, mixture(state.settings, [&](const Setting& at) {
                                    return part(at.theta, VectorXd::Zero(at.theta.size()));
                                  }));
  for (std::size_t k = 0; k < parameters.size(); ++k) {
    if (parameters[k].fixed) state.parameters[k] = {parameters[k].name, parameters[k].value};
  }
}

void estimate(FitState& state, const std::vector<Parameter>& parameters, const FitOptions& options,
              const FitProgress& progress) {
  Objective objective(state.design, parameters, options, progress);
  const Optimum optimum = maximise(objective, options);
  state.settings.push_back(setting_at(objective, optimum.point));
  state.log_likelihood = objective.log_likelihood();
  const MatrixXd covariance = optimum_covariance(objective, optimum, options.information);
  const bool integrates = options.method == Method::bayes && objective.size() > 0;
  if (integrates) state.settings = integrate(objective, optimum, covariance);
  summarise_settings(state, parameters);
  const VectorXd units = objective.units(optimum.point);
  for (Index k = 0;
       !integrates && k < objective.size() && objective.place(k) < std::ssize(parameters); ++k) {
    Estimate& own = state.parameters[objective.place(k)];
    own.sd = units[objective.place(k)] * std::sqrt(covariance(k, k));
    own.on_boundary = optimum.on_boundary[k];
  }
  state.evaluations = objective.evaluations();
}

}  // namespace

Fit::Fit(const Regression& regression, const FitOptions& options, const FitProgress& progress) {
  if (!(options.tolerance > 0)) throw InvalidInput("the tolerance of a fit must be positive");
  if (options.method == Method::bayes) check_integrable(regression.parameters());
  FitState state{std::make_shared<const Design>(regression.data(), options.options),
                 options.method};
  check_residuals(*state.design, regression.parameters());
  estimate(state, regression.parameters(), options, progress);
  const std::vector<ParameterHandle> handles = regression.handles();
  for (std::size_t k = 0; k < handles.size(); ++k) state.parameters[k].handle = handles[k];
  state_ = std::make_shared<const FitState>(std::move(state));
}

double Fit::log_likelihood() const { return state_->log_likelihood; }

const std::vector<Estimate>& Fit::parameters() const { return state_->parameters; }

const std::vector<Estimate>& Fit::coefficients() const { return state_->coefficients; }

const Estimate& Fit::operator[](const std::string& name) const {
  for (const std::vector<Estimate>* list : {&parameters(), &coefficients()}) {
    const auto found = std::ranges::find(*list, name, &Estimate::name);
    if (found != list->end()) return *found;
  }
  throw InvalidInput("there is no parameter or coefficient called " + name);
}

const Estimate& Fit::operator[](const ParameterHandle& handle) const {
  const auto found = std::ranges::find(parameters(), handle, &Estimate::handle);
  if (found == parameters().end()) throw InvalidInput("the fit has no parameter with that handle");
  return *found;
}

int Fit::evaluations() const { return state_->evaluations; }

Marginals Fit::fitted() const {
  return mixture(state_->settings, [](const Setting& setting) { return setting.rows.fitted; });
}

Marginals Fit::predict(const std::vector<SparseView>& projections,
                       const MatrixView& covariates) const {
  const RegressionData& data = *state_->design->data;
  if (projections.size() != data.components.size()) {
    throw InvalidInput("there are " + std::to_string(data.components.size()) + " fields, but " +
                       std::to_string(projections.size()) + " projections");
  }
  Index rows = covariates.rows;
  for (const SparseView& projection : projections) rows = std::max(rows, projection.rows);
  Tasks tasks(state_->design->options);
  std::vector<SparseMatrix> blocks;
  for (std::size_t k = 0; k < projections.size(); ++k) {
    const Component& component = data.components[k];
    blocks.push_back(
        projections[k].rows == 0
            ? from_triplets(static_cast<Node>(rows), component.projection->columns(), {})
            : import_projection(projections[k], *component.model, rows, component.name, tasks));
  }
  MatrixXd columns = MatrixXd::Zero(rows, std::ssize(data.covariates));
  if (covariates.rows > 0) {
    check_dense(covariates, rows, "the covariate matrix", tasks);
    if (covariates.columns != columns.cols()) {
      throw InvalidInput("the fit has " + std::to_string(columns.cols()) + " covariates, but " +
                         std::to_string(covariates.columns) + " were given");
    }
    copy_columns(covariates, columns, tasks);
  }
  if (rows == 0) return Marginals({Marginals::Part{}});
  const SparseMatrix by_row = transpose(stack_projections(blocks, rows, tasks));
  Laplace laplace(state_->design, state_->method);
  return mixture(state_->settings, [&](const Setting& setting) {
    laplace.evaluate(setting.theta);
    return laplace.predict(by_row, columns);
  });
}

// Without row i, a setting's weight is divided by the density that it gives to that row.
LeaveOneOut Fit::leave_one_out() const {
  const RegressionData& data = *state_->design->data;
  const std::vector<Setting>& settings = state_->settings;
  LeaveOneOut result = settings.front().rows.left_out;
  std::vector<double> weights(settings.size());
  for (Index row = 0; row < data.rows(); ++row) {
    const bool is_scored = data.is_observed(row) && std::isfinite(result.log_densities[row]);
    const auto surprise = [&](const Setting& setting) {
      return is_scored ? -setting.rows.left_out.log_densities[row] : 0;
    };
    const double highest = surprise(*std::ranges::max_element(settings, {}, surprise));
    double total = 0;
    double mean = 0;
    for (std::size_t k = 0; k < settings.size(); ++k) {
      total += weights[k] = settings[k].weight * std::exp(surprise(settings[k]) - highest);
      mean += weights[k] * settings[k].rows.left_out.means[row];
    }
    result.means[row] = mean /= total;
    result.variances[row] = 0;
    for (std::size_t k = 0; k < settings.size(); ++k) {
      const LeaveOneOut& own = settings[k].rows.left_out;
      result.variances[row] +=
          weights[k] / total * (own.variances[row] + std::pow(own.means[row] - mean, 2));
    }
    if (is_scored) result.log_densities[row] = -highest - std::log(total);
    if (data.is_observed(row))
      result.log_score += result.log_densities[row] / state_->design->observed_rows;
  }
  return result;
}

}  // namespace gmrf
