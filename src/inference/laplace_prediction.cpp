#include <numbers>

#include "inference/laplace.hpp"
#include "likelihoods/family.hpp"
#include "sparse/algebra.hpp"

namespace gmrf {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// If the other rows supply less than this fraction of a row's precision, they supply none.
constexpr double least_outside_share = 1e-12;

/// The mean of a distribution with one mode lies within √3 standard deviations of it.
constexpr double farthest_mean = std::numbers::sqrt3;

/// A zero count that expects less than this fraction of the average says as little as no count.
constexpr double least_expected_share = 0.01;
/// The covariates span a constant if they reproduce all but this fraction of its square.
constexpr double constant_tolerance = 1e-9;
constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

std::vector<double> as_vector(const VectorXd& values) {
  return {values.data(), values.data() + values.size()};
}

LeaveOneOut starting_from(const Marginals::Part& fitted) {
  return {fitted.means, fitted.variances, std::vector(fitted.means.size(), unknown)};
}

/// E exp η where a Poisson count restrains it, given each row's posterior mean of expected · exp η.
///
/// Under a flat prior on an intercept, those means add up to the number of cases exactly. Scaling
/// them so that they do removes the error that they share.
std::vector<double> risks(const Design& design, const VectorXd& rates) {
  const RegressionData& data = *design.data;
  std::vector<double> result(data.rows(), unknown);
  if (data.family != Family::poisson) return result;
  VectorXd shares = VectorXd::Zero(data.rows());
  double cases = 0;
  double mean_expected = 0;
  for (Index row = 0; row < data.rows(); ++row) {
    if (!data.is_observed(row)) continue;
    shares[row] = 1.0 / design.observed_rows;
    cases += data.values[row];
    mean_expected += shares[row] * data.sizes[row];
  }
  const bool has_intercept =
      (design.covariates.columns.transpose() * shares).squaredNorm() > 1 - constant_tolerance;
  const double scale = has_intercept ? cases / rates.sum() : 1;
  for (Index row = 0; row < data.rows(); ++row) {
    if (!data.is_observed(row)) continue;
    if (data.values[row] > 0 || data.sizes[row] >= least_expected_share * mean_expected)
      result[row] = scale * rates[row] / data.sizes[row];
  }
  return result;
}

}  // namespace

// The first-order shift grows as a variance does. Where nearly all counts are zero it overshoots,
// and is shortened.
double Laplace::shift_fraction() {
  if (!data_.has_counts()) return 0;
  const VectorXd moves = predictors_of(spread().shift);
  const VectorXd variances =
      spread().row_variances + whitened(covariates_.residuals).rowwise().squaredNorm();
  double fraction = 1;
  for (Index row = 0; row < data_.rows(); ++row) {
    const double limit = farthest_mean * std::sqrt(variances[row]);
    if (data_.is_observed(row) && limit > 0)
      fraction = std::min(fraction, limit / std::abs(moves[row]));
  }
  return fraction;
}

Laplace::Latent Laplace::mean() {
  if (!data_.has_counts()) return mode_;
  const Latent& shift = spread().shift;
  const double fraction = shift_fraction();
  return {mode_.fields + fraction * shift.fields,
          mode_.coefficients + fraction * shift.coefficients};
}

VectorXd Laplace::coefficient_means() {
  return design_->covariates.transform * mean().coefficients;
}

VectorXd Laplace::coefficient_variances() const {
  return whitened(design_->covariates.transform).rowwise().squaredNorm();
}

RowPosterior Laplace::rows() {
  const Spread& known = spread();
  const VectorXd variances = data_.has_counts()
                                 ? known.row_variances
                                 : design_->row_variances(known.covariance.values, tasks_);
  RowPosterior result{
      {1, as_vector(predictors_of(mean())),
       as_vector(variances + whitened(covariates_.residuals).rowwise().squaredNorm())},
      {}};
  VectorXd mean_weights = VectorXd::Zero(data_.rows());
  result.left_out =
      is_exact() ? leave_out_exact(result.fitted) : leave_out_noisy(result.fitted, mean_weights);
  if (data_.has_counts()) result.fitted.exponential_means = risks(*design_, mean_weights);
  return result;
}

// Dividing the marginal of ηᵢ by row i's Gaussian term leaves the precision 1/vᵢ − wᵢ, and undoes
// the pull of its score and of its own skewness.
LeaveOneOut Laplace::leave_out_noisy(const Marginals::Part& fitted, VectorXd& mean_weights) {
  const double fraction = shift_fraction();
  LeaveOneOut result = starting_from(fitted);
  constexpr Index integrals_per_task = 256;
  tasks_.for_ranges(data_.rows(), integrals_per_task, [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      if (!data_.is_observed(row)) continue;
      const double variance = fitted.variances[row];
      const double share = 1 - weights_[row] * variance;
      const double pull = scores_[row] - weights_[row] * (fitted.means[row] - predictors_[row]) -
                          fraction * skewnesses_[row] * variance / 2;
      const bool is_determined = share > least_outside_share;
      result.variances[row] =
          is_determined ? variance / share : std::numeric_limits<double>::infinity();
      if (is_determined) result.means[row] -= result.variances[row] * pull;
      const Weighed weighed =
          weigh(data_, row, result.means[row], result.variances[row], predictors_[row], noise());
      result.log_densities[row] = weighed.log_density;
      mean_weights[row] = weighed.weight;
    }
  });
  return result;
}

// With the unobserved nodes a and the coefficients integrated out, the observed node j has the
// precision Λ_jj − Λ_ja Σ Λ_aj − (ΛG)_j S⁻¹ (ΛG)_jᵀ given the others.
LeaveOneOut Laplace::leave_out_exact(const Marginals::Part& fitted) {
  const SparseMatrix& prior = priors_.front();
  const SparseMatrix links =
      build_columns(prior.rows(), prior.rows(), tasks_, [&](Node j, const auto& emit) {
        for_column(prior, j, [&](Node i, double value) {
          if (design_->unobserved[i] > design_->unobserved[j]) emit(i, value);
        });
      });
  VectorXd lost = VectorXd::Zero(prior.rows());
  if (!links.values.empty())
    factor_.engine().variances(links, {lost.data(), lost.data() + lost.size()}, tasks_);
  lost += whitened(covariates_.stiffness).rowwise().squaredNorm();
  LeaveOneOut result = starting_from(fitted);
  for (Index row = 0; row < data_.rows(); ++row) {
    if (!data_.is_observed(row)) continue;
    const Node j = design_->by_row.pattern->column(row).front();
    const double precision = prior.at(j, j) - lost[j];
    const bool is_determined = precision > least_outside_share * prior.at(j, j);
    result.variances[row] = is_determined ? 1 / precision : std::numeric_limits<double>::infinity();
    if (is_determined) result.means[row] -= stiffness_[j] / precision;
    result.log_densities[row] =
        weigh(data_, row, result.means[row], result.variances[row], 0, 0).log_density;
  }
  return result;
}

// Var(aᵀx + cᵀβ) = aᵀΣa + (c − Gᵀa)ᵀ S⁻¹ (c − Gᵀa).
Marginals::Part Laplace::predict(const SparseMatrix& by_row, const MatrixXd& covariates) {
  const Latent centre = mean();
  const MatrixXd orthogonal = covariates * design_->covariates.transform;
  VectorXd variances(by_row.columns());
  const std::span<double> target(variances.data(), variances.size());
  if (is_exact()) {
    SparseMatrix uncertain = by_row;
    for (Index e = 0; e < by_row.pattern->entries(); ++e)
      uncertain.values[e] *= design_->unobserved[by_row.pattern->indices[e]];
    factor_.engine().variances(uncertain, target, tasks_);
  } else {
    factor_.engine().variances(by_row, target, tasks_);
  }
  variances += whitened(orthogonal - transposed_times(by_row, covariates_.fields, tasks_))
                   .rowwise()
                   .squaredNorm();
  return {
      1,
      as_vector(transposed_times(by_row, centre.fields, tasks_) + orthogonal * centre.coefficients),
      as_vector(variances), std::vector(data_.has_counts() ? variances.size() : 0, unknown)};
}

}  // namespace gmrf
