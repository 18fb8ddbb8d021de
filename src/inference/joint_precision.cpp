#include "inference/joint_precision.hpp"

#include "sparse/algebra.hpp"
#include "sparse/dense_algebra.hpp"
#include "support/format.hpp"
#include "support/messages.hpp"

namespace gmrf {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// A coefficient's precision below this fraction of the terms that it came from is rounding.
constexpr double confounded_fraction = 1e-14;

/// Throws the same failure in terms of the field that it is in, if it names a node.
void throw_in_field(const NotPositiveDefinite& error, const StackedModel& model) {
  for (const FieldTerm& field : model.fields) {
    std::vector<Index> nodes;
    for (const Index node : error.places()) {
      const Index own = node - field.first_node;
      if (own >= 0 && own < field.model->size()) nodes.push_back(own);
    }
    if (nodes.empty()) continue;
    throw NotPositiveDefinite(error.cause(),
                              formatted("the model and the data do not determine {} of {}",
                                        list_of_places("node", nodes.size()), field.name),
                              nodes);
  }
}

}  // namespace

JointPrecision::JointPrecision(const StackedModel& model)
    : model_(model), is_exact_(model.likelihood.is_exact()), factor_(model.pattern) {
  for (const FieldTerm& field : model.fields) {
    const std::shared_ptr<const Pattern>& pattern = field.model->stored_pattern();
    priors_.push_back({pattern, Buffer<double>(pattern->entries())});
  }
  if (!model.likelihood.is_quadratic() || is_exact_) return;
  weights_.setZero(model.rows());
  for (const Index row : model.likelihood.observed()) weights_[row] = model.likelihood.size(row);
  unit_gram_.resize(model.pattern.entries->entries());
  model.gram(weights_, unit_gram_);
}

void JointPrecision::set_parameters(ParameterValues theta) {
  for (std::size_t k = 0; k < priors_.size(); ++k) {
    const FieldTerm& field = model_.fields[k];
    field.model->values(field.parameters_in(theta), priors_[k].values, model_.options);
  }
}

MatrixXd JointPrecision::times_prior(const MatrixView& columns) const {
  MatrixXd result(columns.rows, columns.columns);
  for (std::size_t k = 0; k < priors_.size(); ++k) {
    const Index first = model_.fields[k].first_node;
    const MatrixView own(columns.data + first, priors_[k].rows(), columns.columns, columns.stride);
    result.middleRows(first, own.rows) = transposed_times(priors_[k], own, model_.options);
  }
  return result;
}

VectorXd JointPrecision::refactor(const VectorXd& weights, MatrixXd force) {
  weights_ = weights;
  try {
    factor_.refactor([&](std::span<double> values) { assemble(values); });
  } catch (const NotPositiveDefinite& error) {
    throw_in_field(error, model_);
    throw;
  }
  covariates_ = absorb(model_.covariates.columns, force);
  factor_coefficients();
  return force;
}

void JointPrecision::assemble(std::span<double> values) const {
  if (is_exact_) {  // H is Λ, with the observed nodes cut loose at a precision of 1.
    std::ranges::fill(values, 0);
    const Index* place = model_.places.front().data();
    for_each_entry(priors_.front(), [&](Node i, Node j, double value) {
      const bool is_free = model_.unobserved[i] * model_.unobserved[j] > 0;
      values[*place++] = is_free ? value : static_cast<double>(i == j);
    });
    return;
  }
  Tasks tasks(model_.options);
  if (unit_gram_.empty()) {
    model_.gram(weights_, values);
  } else {
    const Index row = model_.likelihood.observed().front();
    const double scale = weights_[row] / model_.likelihood.size(row);
    tasks.for_ranges(std::ssize(values), rows_per_task, [&](Index begin, Index end) {
      for (Index e = begin; e < end; ++e) values[e] = scale * unit_gram_[e];
    });
  }
  for (std::size_t k = 0; k < priors_.size(); ++k) {
    const Buffer<Index>& places = model_.places[k];
    tasks.for_ranges(std::ssize(places), rows_per_task, [&](Index begin, Index end) {
      for (Index e = begin; e < end; ++e) values[places[e]] += priors_[k].values[e];
    });
  }
}

void JointPrecision::factor_coefficients() {
  coefficient_root_ = overlap(covariates_, covariates_);
  const Index factored = dense_cholesky(coefficient_root_);
  Tasks tasks(model_.options);
  // A field can do a covariate's work at no cost only along a direction without a prior.
  for (Index j = 0; model_.free_directions > 0 && j < coefficient_root_.cols(); ++j) {
    const double terms = sum_over(model_.nodes(), tasks, [&](Index i) {
      return factor_.matrix().at(static_cast<Node>(i), i) * std::pow(covariates_.fields(i, j), 2);
    });
    if (j < factored && std::pow(coefficient_root_(j, j), 2) > confounded_fraction * terms)
      continue;
    throw InvalidInput(formatted(
        "the covariate {} is collinear with a direction in which a field is free; leave it out",
        model_.data->covariates[j].name));
  }
  if (factored < coefficient_root_.cols())
    throw NotConverged("the data do not determine the coefficients");
}

MatrixXd JointPrecision::times_covariance(MatrixXd columns) const {
  if (is_exact_) columns.array().colwise() *= model_.unobserved.array();
  Tasks tasks(model_.options);
  if (columns.cols() > 0) engine().apply_covariance(columns, tasks);
  return columns;
}

Latent JointPrecision::with_coefficients(const VectorXd& fields, VectorXd force) const {
  solve_lower(coefficient_root_, force);
  solve_lower_transposed(coefficient_root_, force);
  return {fields - covariates_.fields * force, force};
}

MatrixXd JointPrecision::whitened(MatrixXd matrix) const {
  solve_lower_by_rows(coefficient_root_, matrix);
  return matrix;
}

VectorXd JointPrecision::coefficient_variances(const MatrixXd& matrix) const {
  return whitened(matrix).rowwise().squaredNorm();
}

VectorXd JointPrecision::field_variances(SparseMatrix columns) const {
  for (Index e = 0; is_exact_ && e < columns.pattern->entries(); ++e)
    columns.values[e] *= model_.unobserved[columns.pattern->indices[e]];
  VectorXd variances(columns.columns());
  Tasks tasks(model_.options);
  engine().variances(std::move(columns), std::span(variances.data(), variances.size()), tasks);
  return variances;
}

// Exact data set their own nodes, and the other nodes move to their conditional means.
Absorption JointPrecision::absorb(const MatrixXd& columns, MatrixXd& extra) const {
  VectorXd weights = weights_;
  if (is_exact_) {
    for (const Index row : model_.likelihood.observed()) weights[row] = 1;
  }
  const MatrixXd gathered =
      transposed_times(model_.by_node, MatrixXd(weights.asDiagonal() * columns), model_.options);
  MatrixXd both(model_.nodes(), columns.cols() + extra.cols());
  both.leftCols(columns.cols()) = gathered;
  if (is_exact_) both.leftCols(columns.cols()) = -times_prior(gathered);
  both.rightCols(extra.cols()) = extra;
  both = times_covariance(std::move(both));
  extra = both.rightCols(extra.cols());
  Absorption result{both.leftCols(columns.cols()), {}, {}};
  if (is_exact_) result.fields += gathered;
  result.forces = times_prior(result.fields);
  result.residuals = columns - transposed_times(model_.by_row, result.fields, model_.options);
  return result;
}

MatrixXd JointPrecision::overlap(const Absorption& first, const Absorption& second) const {
  MatrixXd of_rows(first.fields.cols(), second.fields.cols());
  MatrixXd of_nodes(of_rows.rows(), of_rows.cols());
  dense_cross_product(first.residuals, MatrixXd(weights_.asDiagonal() * second.residuals), of_rows);
  dense_cross_product(first.fields, second.forces, of_nodes);
  return of_rows + of_nodes;
}

}  // namespace gmrf
