#include "inference/mode.hpp"

#include "support/constants.hpp"

namespace gmrf {
namespace {

using Eigen::VectorXd;

/// Newton's method takes about five steps from nothing, and one for each unit that η must fall.
constexpr int most_newton_steps = 60;
/// No step changes a linear predictor by more, so exp η cannot overflow.
constexpr double longest_newton_step = 5;
constexpr int most_halvings = 30;
/// A step that is no longer than this is safe without a line search.
constexpr double safe_step = 0.1;
/// Steps below this that have stopped shrinking are rounding.
constexpr double rounding_step = 1e-6;

}  // namespace

ModeFinder::ModeFinder(const StackedModel& model, Method method)
    : mode_{model, method, JointPrecision(model)} {
  mode_.scores = mode_.weights = mode_.skewnesses = VectorXd::Zero(model.rows());
}

const Mode& ModeFinder::find(std::vector<double> theta) {
  // One step from anywhere finds a quadratic's mode; a fixed start also fixes its rounding.
  const bool is_quadratic = mode_.model.likelihood.is_quadratic();
  Latent start = std::exchange(has_mode_, false) && !is_quadratic ? mode_.point : first_guess();
  if (mode_.model.searches_coefficients(mode_.method))
    std::copy(theta.end() - start.coefficients.size(), theta.end(), start.coefficients.data());
  mode_.theta = std::move(theta);
  mode_.precision.set_parameters(mode_.theta);
  move_to(std::move(start));
  if (is_quadratic) {
    move_to(mode_.point.moved(1, newton_step()));
  } else {
    iterate();
  }
  has_mode_ = true;
  return mode_;
}

// The guess reproduces exact data, and every step keeps them so.
Latent ModeFinder::first_guess() const {
  const StackedModel& model = mode_.model;
  Latent guess{VectorXd::Zero(model.nodes()), model.covariates.first_coefficients};
  if (!model.likelihood.is_exact()) return guess;
  const VectorXd trend = model.predictors(guess);
  for (const Index row : model.likelihood.observed())
    guess.fields[model.by_row.pattern->column(row)[0]] = model.likelihood.value(row) - trend[row];
  return guess;
}

void ModeFinder::move_to(Latent point) {
  const Likelihood& likelihood = mode_.model.likelihood;
  mode_.point = std::move(point);
  mode_.predictors = mode_.model.predictors(mode_.point);
  mode_.forces = mode_.precision.times_prior(mode_.point.fields);
  Tasks tasks(mode_.model.options);
  mode_.value = sum_over(likelihood.rows(), tasks, [&](Index row) {
    if (!likelihood.is_observed(row)) return 0.0;
    const RowLikelihood term = likelihood.at(row, mode_.predictors[row], mode_.theta);
    mode_.scores[row] = term.score;
    mode_.weights[row] = term.weight;
    mode_.skewnesses[row] = term.skewness;
    return term.value;
  });
  mode_.value -= mode_.point.fields.dot(mode_.forces) / 2;
}

// The gradient is g = Aᵀ·score − Λx for the fields and X̃ᵀ·score for the coefficients. Eliminating
// the fields leaves S δβ = (X̃ − AG)ᵀ·score + GᵀΛx, and then δx = Σg − G δβ.
Latent ModeFinder::newton_step() {
  const StackedModel& model = mode_.model;
  const VectorXd fields = mode_.precision.refactor(
      mode_.weights, transposed_times(model.by_node, mode_.scores, model.options) - mode_.forces);
  if (model.searches_coefficients(mode_.method))
    return {fields, VectorXd::Zero(mode_.point.coefficients.size())};
  const Absorption& absorbed = mode_.precision.covariates();
  return mode_.precision.with_coefficients(fields, absorbed.residuals.transpose() * mode_.scores +
                                                       absorbed.fields.transpose() * mode_.forces);
}

void ModeFinder::iterate() {
  double last_length = infinity;
  for (int count = 0; count < most_newton_steps; ++count) {
    const Latent step = newton_step();
    const Latent from = mode_.point;
    const double before = mode_.value;
    const double length = mode_.model.predictors(step).lpNorm<Eigen::Infinity>();
    double fraction = std::min(1.0, longest_newton_step / length);
    for (int halvings = 0; halvings <= most_halvings; ++halvings, fraction /= 2) {
      move_to(from.moved(fraction, step));
      if (mode_.value >= before || !(fraction * length > safe_step)) break;
    }
    if (length < tolerance_ || (length < rounding_step && length > last_length / 2)) return;
    last_length = length;
  }
  throw NotConverged(
      "the counts have no finite best fit: all are at an extreme, or a covariate separates the "
      "zeros from the rest");
}

Dispersion::Dispersion(const Mode& mode)
    : shift{VectorXd::Zero(mode.model.nodes()), VectorXd::Zero(mode.point.coefficients.size())} {
  const StackedModel& model = mode.model;
  const JointPrecision& precision = mode.precision;
  Tasks tasks(model.options);
  covariance = precision.engine().covariance_on_pattern(tasks);
  for (Node j = 0; j < model.unobserved.size(); ++j)
    covariance.values[covariance.pattern->find(j, j)] *= model.unobserved[j];
  if (model.likelihood.is_quadratic()) return;
  const Eigen::MatrixXd& residuals = precision.covariates().residuals;
  VectorXd variances = row_variances = model.row_variances(covariance.values);
  if (mode.method != Method::ml) variances += precision.coefficient_variances(residuals);
  pull = -mode.skewnesses.cwiseProduct(variances) / 2;
  shift.fields = precision.times_covariance(transposed_times(model.by_node, pull, model.options));
  if (mode.method != Method::ml)
    shift = precision.with_coefficients(shift.fields, residuals.transpose() * pull);
}

}  // namespace gmrf
