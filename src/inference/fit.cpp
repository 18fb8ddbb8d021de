// A fit from end to end: the search maximises the objective, the integrator chooses values of the
// parameters around that optimum, and the posterior is a mixture over them.
#include "gmrf/inference/fit.hpp"

#include "inference/fit_objective.hpp"
#include "inference/integration.hpp"
#include "inference/posterior.hpp"
#include "support/format.hpp"

namespace gmrf {

struct FitState {
  MixturePosterior posterior;
  double log_likelihood = 0;
  std::vector<Estimate> parameters = {};
  std::vector<Estimate> coefficients = {};
  int evaluations = 0;
};

namespace {

/// A residual below this fraction of the values is rounding.
constexpr double perfect_fit_tolerance = 1e-13;
/// The weights of an integral need the log density to a few digits only.
constexpr double integration_mode_tolerance = 1e-4;

void check_integrable(const std::vector<Parameter>& parameters) {
  for (const Parameter& parameter : parameters) {
    if (parameter.fixed || parameter.prior || std::isfinite(parameter.upper - parameter.lower))
      continue;
    throw InvalidInput(formatted(
        "to be integrated over, the parameter {} needs a prior or finite limits", parameter.name));
  }
  const Index count = std::ranges::count(parameters, false, &Parameter::fixed);
  if (count > most_integrated_dimensions) {
    throw InvalidInput(
        formatted("at most four parameters can be integrated over, but {} are free", count));
  }
}

/// Gaussian values that the covariates reproduce have a likelihood without bound.
void check_residuals(const StackedModel& model, const std::vector<Parameter>& parameters) {
  if (!model.likelihood.is_quadratic() || std::ranges::all_of(parameters, &Parameter::fixed))
    return;
  const Eigen::VectorXd trend = model.covariates.columns * model.covariates.first_coefficients;
  const double tolerance = perfect_fit_tolerance * trend.lpNorm<Eigen::Infinity>();
  for (const Index row : model.likelihood.observed()) {
    if (std::abs(model.likelihood.value(row) - trend[row]) > tolerance) return;
  }
  throw InvalidInput(
      "the values are constant, or the covariates reproduce them exactly, so there is no variation "
      "to fit");
}

template <class Named>
std::vector<Estimate> estimates_of(const std::vector<Named>& named, const Marginals& marginals) {
  const std::vector<double> means = marginals.means();
  const std::vector<double> variances = marginals.variances();
  std::vector<Estimate> estimates(named.size());
  for (std::size_t k = 0; k < named.size(); ++k)
    estimates[k] = {named[k].name, means[k], std::sqrt(variances[k])};
  return estimates;
}

/// The posterior moments of the parameters and the coefficients.
void summarise(FitState& state, const Regression& regression) {
  state.coefficients =
      estimates_of(regression.data()->covariates,
                   state.posterior.mix([](const Conditional& part) { return part.coefficients; }));
  const std::vector<Parameter>& parameters = regression.parameters();
  state.parameters = estimates_of(parameters, state.posterior.mix([](const Conditional& part) {
    return Marginals::Part{1, part.theta, std::vector(part.theta.size(), 0.0)};
  }));
  const std::vector<ParameterHandle> handles = regression.handles();
  for (std::size_t k = 0; k < parameters.size(); ++k) {
    if (parameters[k].fixed) state.parameters[k] = {parameters[k].name, parameters[k].value};
    state.parameters[k].handle = handles[k];
  }
}

FitState fit_state(const Regression& regression, const FitOptions& options,
                   const FitProgress& progress) {
  const std::vector<Parameter>& parameters = regression.parameters();
  if (!(options.tolerance > 0)) throw InvalidInput("the tolerance of a fit must be positive");
  if (options.method == Method::bayes) check_integrable(parameters);
  const auto model = std::make_shared<const StackedModel>(regression.data(), options.options);
  check_residuals(*model, parameters);

  FitObjective objective(model, parameters, options.method, progress);
  const Optimum optimum = objective.optimum({options.tolerance, options.most_evaluations});
  objective.value(optimum.point);
  FitState state{{model, options.method, {}, {1.0}}, objective.log_likelihood()};
  const auto add_part = [&](const Eigen::VectorXd& /*point*/) {
    state.posterior.parts.emplace_back(objective.laplace().mode(),
                                       objective.laplace().dispersion());
  };
  // Among coefficients the average information is all but exact, so they are not differenced.
  const Index free = std::ranges::count(parameters, false, &Parameter::fixed);
  const bool integrates = options.method == Method::bayes && free > 0;
  if (!integrates) add_part(optimum.point);
  const Eigen::MatrixXd covariance = optimum_covariance(
      objective, optimum, options.information == Information::observed ? free : 0);
  if (integrates) {
    objective.laplace().set_mode_tolerance(integration_mode_tolerance);
    state.posterior.weights = integrate(objective, optimum, covariance, add_part);
  }

  summarise(state, regression);
  const std::vector<double> units = objective.units(optimum.point);
  for (Index k = 0; !integrates && k < free; ++k) {
    Estimate& own = state.parameters[objective.places()[k]];
    own.sd = units[k] * std::sqrt(covariance(k, k));
    own.on_boundary = optimum.on_boundary[k];
  }
  state.evaluations = objective.evaluations();
  return state;
}

}  // namespace

Fit::Fit(const Regression& regression, const FitOptions& options, const FitProgress& progress)
    : state_(std::make_shared<const FitState>(fit_state(regression, options, progress))) {}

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
  return state_->posterior.mix([](const Conditional& part) { return part.fitted; });
}

Marginals Fit::predict(const std::vector<SparseView>& projections,
                       const MatrixView& covariates) const {
  return state_->posterior.predict(projections, covariates);
}

LeaveOneOut Fit::leave_one_out() const { return state_->posterior.leave_one_out(); }

}  // namespace gmrf
