#include <numbers>

#include "inference/posterior.hpp"
#include "sparse/algebra.hpp"
#include "sparse/dense_algebra.hpp"
#include "support/constants.hpp"

namespace gmrf {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// If the other rows supply less than this fraction of a row's precision, they supply none.
constexpr double least_outside_share = 1e-12;
/// The mean of a distribution with one mode lies within √3 standard deviations of it.
constexpr double farthest_mean = std::numbers::sqrt3;

Marginals::Part gaussians(const VectorXd& means, const VectorXd& variances) {
  return {1, {means.begin(), means.end()}, {variances.begin(), variances.end()}};
}

/// Var η at the rows of the data.
VectorXd predictor_variances(const Mode& mode, const Dispersion& dispersion) {
  return mode.precision.coefficient_variances(mode.precision.covariates().residuals) +
         (mode.model.likelihood.is_quadratic()
              ? mode.model.row_variances(dispersion.covariance.values)
              : dispersion.row_variances);
}

/// How much of Dispersion::shift leads from the mode to the mean. The shift is of first order in
/// the variances, so it overshoots where nearly all counts are zero, and is then shortened.
double shift_fraction(const Mode& mode, const Dispersion& dispersion, const VectorXd& variances) {
  const VectorXd moves = mode.model.predictors(dispersion.shift);
  double fraction = 1;
  for (const Index row : mode.model.likelihood.observed()) {
    const double limit = farthest_mean * std::sqrt(variances[row]);
    if (limit > 0) fraction = std::min(fraction, limit / std::abs(moves[row]));
  }
  return fraction;
}

// Dividing the marginal of ηᵢ by row i's Gaussian term leaves the precision 1/vᵢ − wᵢ, and undoes
// the pull of its score and of its own skewness.
void leave_out_noisy(const Mode& mode, double fraction, LeaveOneOut& rows) {
  for (const Index row : mode.model.likelihood.observed()) {
    const double variance = rows.variances[row];
    const double share = 1 - mode.weights[row] * variance;
    const double pull = mode.scores[row] -
                        mode.weights[row] * (rows.means[row] - mode.predictors[row]) -
                        fraction * mode.skewnesses[row] * variance / 2;
    const bool is_determined = share > least_outside_share;
    rows.variances[row] = is_determined ? variance / share : infinity;
    if (is_determined) rows.means[row] -= rows.variances[row] * pull;
  }
}

// With the unobserved nodes a and the coefficients integrated out, the observed node j has the
// precision Λ_jj − Λ_ja Σ Λ_aj − (ΛG)_j S⁻¹ (ΛG)_jᵀ given the others.
void leave_out_exact(const Mode& mode, LeaveOneOut& rows) {
  const StackedModel& model = mode.model;
  const SparseMatrix& prior = mode.precision.prior(0);
  Tasks tasks(model.options);
  const SparseMatrix links =
      build_columns(prior.rows(), prior.rows(), tasks, [&](Node j, const auto& emit) {
        for_column(prior, j, [&](Node i, double value) {
          if (model.unobserved[i] > model.unobserved[j]) emit(i, value);
        });
      });
  VectorXd lost = mode.precision.coefficient_variances(mode.precision.covariates().forces);
  if (!links.values.empty()) lost += mode.precision.field_variances(links);
  for (const Index row : model.likelihood.observed()) {
    const Node j = model.by_row.pattern->column(row).front();
    const double precision = prior.at(j, j) - lost[j];
    const bool is_determined = precision > least_outside_share * prior.at(j, j);
    rows.variances[row] = is_determined ? 1 / precision : infinity;
    if (is_determined) rows.means[row] -= mode.forces[j] / precision;
  }
}

}  // namespace

Conditional::Conditional(const Mode& mode, const Dispersion& dispersion) : theta(mode.theta) {
  const StackedModel& model = mode.model;
  const Likelihood& likelihood = model.likelihood;
  const VectorXd variances = predictor_variances(mode, dispersion);
  const double fraction = shift_fraction(mode, dispersion, variances);
  const Latent mean = mode.point.moved(fraction, dispersion.shift);
  const MatrixXd& transform = model.covariates.transform;
  coefficients =
      gaussians(transform * mean.coefficients, mode.precision.coefficient_variances(transform));
  fitted = gaussians(model.predictors(mean), variances);

  left_out = {fitted.means, fitted.variances, std::vector<double>(model.rows(), NAN)};
  if (likelihood.is_exact()) {
    leave_out_exact(mode, left_out);
  } else {
    leave_out_noisy(mode, fraction, left_out);
  }
  std::vector<double> mean_weights(model.rows());
  constexpr Index integrals_per_task = 256;
  Tasks(model.options).for_ranges(model.rows(), integrals_per_task, [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      if (!likelihood.is_observed(row)) continue;
      const RowIntegral integral = likelihood.integral(
          row, left_out.means[row], left_out.variances[row], mode.predictors[row], theta);
      left_out.log_densities[row] = integral.log_density;
      mean_weights[row] = integral.weight;
    }
  });
  if (likelihood.is_quadratic()) return;
  fitted.exponential_means =
      likelihood.exponential_means(mean_weights, model.covariates.has_intercept);
}

// Var(bᵀx + cᵀβ) = bᵀΣb + (c − Gᵀb)ᵀ S⁻¹ (c − Gᵀb), with c in terms of X̃.
Marginals::Part predict_at(const Mode& mode, const SparseMatrix& by_row,
                           const MatrixView& covariates) {
  const StackedModel& model = mode.model;
  const bool is_skewed = !model.likelihood.is_quadratic();
  Latent mean = mode.point;
  if (is_skewed) {
    const Dispersion dispersion(mode);
    const VectorXd variances = predictor_variances(mode, dispersion);
    mean = mean.moved(shift_fraction(mode, dispersion, variances), dispersion.shift);
  }
  MatrixXd orthogonal(covariates.rows, covariates.columns);
  dense_product(covariates, model.covariates.transform, orthogonal);
  const MatrixXd excess =
      orthogonal - transposed_times(by_row, mode.precision.covariates().fields, model.options);
  Marginals::Part part = gaussians(
      transposed_times(by_row, mean.fields, model.options) + orthogonal * mean.coefficients,
      mode.precision.field_variances(by_row) + mode.precision.coefficient_variances(excess));
  if (is_skewed) part.exponential_means.assign(part.means.size(), NAN);
  return part;
}

}  // namespace gmrf
