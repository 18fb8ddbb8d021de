#include "inference/laplace.hpp"

#include "likelihoods/family.hpp"
#include "sparse/algebra.hpp"
#include "support/constants.hpp"
#include "support/messages.hpp"

namespace gmrf {
namespace {

using Eigen::MatrixXd;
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
/// A coefficient's precision below this fraction of the terms that it came from is rounding.
constexpr double confounded_fraction = 1e-14;

/// The same failure in terms of the field that it is in.
[[noreturn]] void throw_in_field(const NotPositiveDefinite& error, const RegressionData& data) {
  for (const Component& component : data.components) {
    std::vector<Index> nodes;
    for (const Index node : error.places()) {
      const Index own = node - component.first_node;
      if (own >= 0 && own < component.model->size()) nodes.push_back(own);
    }
    if (nodes.empty()) continue;
    throw NotPositiveDefinite(error.cause(),
                              "the model and the data do not determine " +
                                  list_of_places("node", nodes.size()) + " of " + component.name,
                              nodes);
  }
  throw NotPositiveDefinite(error.cause(), error.text(), error.places());
}

}  // namespace

Laplace::Laplace(std::shared_ptr<const Design> design, Method method)
    : design_(std::move(design)),
      data_(*design_->data),
      is_restricted_(method != Method::ml),
      takes_coefficients_(method == Method::ml && data_.has_counts()),
      tasks_(design_->options),
      factor_(design_->pattern),
      scores_(data_.rows()),
      weights_(data_.rows()),
      skewnesses_(data_.rows()) {
  for (const Component& component : data_.components) {
    const std::shared_ptr<const Pattern>& pattern = component.model->stored_pattern();
    solvers_.push_back(component.model->solver(design_->options));
    priors_.push_back({pattern, Buffer<double>(pattern->entries())});
  }
  if (data_.family != Family::gaussian) return;
  for (Index row = 0; row < data_.rows(); ++row)
    weights_[row] = row_likelihood(data_, row, 0, 1).weight;
  unit_gram_.resize(factor_.values().size());
  design_->gram(weights_, unit_gram_, tasks_);
}

double Laplace::evaluate(const VectorXd& theta) {
  theta_ = theta;
  spread_.reset();
  double value = design_->constant;
  for (std::size_t k = 0; k < priors_.size(); ++k) {
    const Component& component = data_.components[k];
    component.model->values(parameters_of(component), priors_[k].values, design_->options);
    value += solvers_[k]->log_determinant(parameters_of(component), {}) / 2;
  }
  if (!std::exchange(has_mode_, false) || !data_.has_counts()) start_afresh();
  if (takes_coefficients_) mode_.coefficients = theta.tail(mode_.coefficients.size());
  value += find_mode();
  has_mode_ = true;
  value -= factor_.engine().log_determinant(tasks_) / 2;
  if (data_.family == Family::gaussian) value -= design_->observed_rows * std::log(noise());
  if (is_restricted_) {
    // The flat prior has density 1 for the coefficients of X itself.
    const VectorXd roots = coefficient_precision_.matrixLLT().diagonal();
    value +=
        (log_two_pi / 2 + (design_->covariates.transform.diagonal().array() / roots.array()).log())
            .sum();
  }
  return value;
}

void Laplace::start_afresh() {
  mode_ = {VectorXd::Zero(design_->nodes()), design_->covariates.first_coefficients};
  if (!is_exact()) return;
  VectorXd residuals = -design_->covariates.columns * mode_.coefficients;
  for (Index row = 0; row < data_.rows(); ++row) {
    residuals[row] = data_.is_observed(row) ? residuals[row] + data_.values[row] : 0;
  }
  mode_.fields = transposed_times(design_->by_node, residuals, tasks_);
}

double Laplace::find_mode() {
  double value = move_to(mode_);
  double last_length = std::numeric_limits<double>::infinity();
  for (int count = 0; count < most_newton_steps; ++count) {
    factorise();
    const Latent step = newton_step();
    const Latent from = mode_;
    const auto move_by = [&](double fraction) {
      return move_to(
          {from.fields + fraction * step.fields, from.coefficients + fraction * step.coefficients});
    };
    if (!data_.has_counts()) return move_by(1);
    const double length = predictors_of(step).lpNorm<Eigen::Infinity>();
    double fraction = std::min(1.0, longest_newton_step / length);
    const double before = std::exchange(value, move_by(fraction));
    for (int k = 0; k < most_halvings && fraction * length > safe_step && !(value >= before); ++k) {
      value = move_by(fraction /= 2);
    }
    if (length < mode_tolerance_ || (length < rounding_step && length > last_length / 2))
      return value;
    last_length = length;
  }
  throw NotConverged(
      "the counts have no finite best fit: all are at an extreme, or a covariate separates the "
      "zeros from the rest");
}

double Laplace::move_to(Latent point) {
  mode_ = std::move(point);
  predictors_ = predictors_of(mode_);
  stiffness_ = times_prior(mode_.fields);
  const double likelihood = sum_over(data_.rows(), tasks_, [&](Index row) {
    const RowLikelihood term = row_likelihood(data_, row, predictors_[row], noise());
    scores_[row] = term.score;
    weights_[row] = term.weight;
    skewnesses_[row] = term.skewness;
    return term.value;
  });
  return likelihood - mode_.fields.dot(stiffness_) / 2;
}

void Laplace::factorise() {
  const std::span<double> values = factor_.values();
  if (data_.family == Family::gaussian) {
    const double weight = 1 / (noise() * noise());
    tasks_.for_ranges(std::ssize(values), rows_per_task, [&](Index begin, Index end) {
      for (Index e = begin; e < end; ++e) values[e] = weight * unit_gram_[e];
    });
  } else {
    design_->gram(weights_, values, tasks_);
  }
  for (std::size_t k = 0; k < priors_.size(); ++k) {
    const Buffer<Index>& places = design_->places[k];
    tasks_.for_ranges(std::ssize(places), rows_per_task, [&](Index begin, Index end) {
      for (Index e = begin; e < end; ++e) values[places[e]] += priors_[k].values[e];
    });
  }
  if (is_exact()) {  // Observed nodes are cut loose, with a precision of 1.
    const VectorXd& unobserved = design_->unobserved;
    Index e = 0;
    for_each_entry(priors_.front(), [&](Node i, Node j, double value) {
      values[design_->places.front()[e++]] = unobserved[i] * unobserved[j] > 0 ? value
                                             : i == j                          ? 1
                                                                               : 0;
    });
  }
  try {
    factor_.factorise(tasks_);
  } catch (const NotPositiveDefinite& error) {
    throw_in_field(error, data_);
  }
}

void Laplace::factor_coefficients() {
  const MatrixXd precision = overlap(covariates_, covariates_);
  coefficient_precision_.compute(precision);
  const bool has_factored = coefficient_precision_.info() == Eigen::Success;
  if (design_->free_directions > 0) {
    // Only now can a field do a covariate's work at no cost.
    for (Index j = 0; j < precision.rows(); ++j) {
      const Eigen::LLT<MatrixXd> leading(precision.topLeftCorner(j + 1, j + 1));
      const SparseMatrix& matrix = *factor_.engine().definition().precision;
      const double terms = sum_over(design_->nodes(), tasks_, [&](Index i) {
        return matrix.at(static_cast<Node>(i), i) * std::pow(covariates_.fields(i, j), 2);
      });
      if (leading.info() == Eigen::Success &&
          std::pow(leading.matrixLLT()(j, j), 2) > confounded_fraction * terms)
        continue;
      throw InvalidInput("the covariate " + data_.covariates[j].name +
                         " is collinear with a direction in which a field is free; leave it out");
    }
  }
  if (!has_factored) throw NotConverged("the data do not determine the coefficients");
}

// The gradient is g = Aᵀ·score − Λx for the fields and Xᵀ·score for the coefficients. Eliminating
// the fields leaves S δβ = (X − AG)ᵀ·score + GᵀΛx, and then δx = Σg − G δβ.
Laplace::Latent Laplace::newton_step() {
  MatrixXd fields = transposed_times(design_->by_node, scores_, tasks_) - stiffness_;
  covariates_ = respond(design_->covariates.columns, fields);
  factor_coefficients();
  if (takes_coefficients_) return {fields, VectorXd::Zero(mode_.coefficients.size())};
  const VectorXd slope =
      covariates_.residuals.transpose() * scores_ + covariates_.fields.transpose() * stiffness_;
  const VectorXd coefficients = coefficient_precision_.solve(slope);
  return {fields - covariates_.fields * coefficients, coefficients};
}

MatrixXd Laplace::times_prior(const MatrixView& columns) {
  MatrixXd result(columns.rows, columns.columns);
  for (std::size_t k = 0; k < priors_.size(); ++k) {
    const Index first = data_.components[k].first_node;
    const MatrixView own(columns.data + first, priors_[k].rows(), columns.columns, columns.stride);
    result.middleRows(first, own.rows) = transposed_times(priors_[k], own, tasks_);
  }
  return result;
}

MatrixXd Laplace::times_covariance(MatrixXd columns) {
  if (is_exact()) columns = design_->unobserved.asDiagonal() * columns;
  if (columns.cols() > 0) factor_.engine().apply_covariance(columns, tasks_);
  return columns;
}

VectorXd Laplace::predictors_of(const Latent& point) {
  return transposed_times(design_->by_row, point.fields, tasks_) +
         design_->covariates.columns * point.coefficients;
}

// Exact data are taken over as they are, and the other nodes move to their conditional means.
Laplace::Response Laplace::respond(const MatrixXd& columns, MatrixXd& extra) {
  const VectorXd weights = VectorXd::NullaryExpr(data_.rows(), [&](Index row) {
    return is_exact() && data_.is_observed(row) ? 1 : weights_[row];
  });
  const MatrixXd weighted = weights.asDiagonal() * columns;
  const MatrixXd gathered = transposed_times(design_->by_node, weighted, tasks_);
  MatrixXd both(design_->nodes(), columns.cols() + extra.cols());
  both.leftCols(columns.cols()) = gathered;
  if (is_exact()) both.leftCols(columns.cols()) = -times_prior(gathered);
  both.rightCols(extra.cols()) = extra;
  both = times_covariance(std::move(both));
  extra = both.rightCols(extra.cols());
  Response response{both.leftCols(columns.cols()), {}, {}};
  if (is_exact()) response.fields += gathered;
  response.stiffness = times_prior(response.fields);
  response.residuals = columns - transposed_times(design_->by_row, response.fields, tasks_);
  return response;
}

MatrixXd Laplace::overlap(const Response& first, const Response& second) const {
  const MatrixXd weighted = weights_.asDiagonal() * second.residuals;
  return first.residuals.transpose() * weighted + first.fields.transpose() * second.stiffness;
}

}  // namespace gmrf
