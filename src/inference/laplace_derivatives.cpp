#include "inference/laplace.hpp"
#include "sparse/algebra.hpp"

namespace gmrf {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// ∂Λ in the information is a difference over this fraction of a unit: good to six digits.
constexpr double difference_step = 1e-6;
/// ∂Λ counts as a multiple of Λ if it is one to within this fraction of each diagonal entry.
constexpr double proportional_tolerance = 1e-6;

/// The m for which `change` = m · `matrix`, if there is one.
std::optional<double> multiple_of(const SparseMatrix& matrix, const SparseMatrix& change,
                                  Tasks& tasks) {
  const Index largest = std::ranges::max_element(matrix.values) - matrix.values.begin();
  const double multiple = change.values[largest] / matrix.values[largest];
  const Buffer<Index>& starts = matrix.pattern->starts;
  const Index misses = sum_over(matrix.columns(), tasks, [&](Index j) {
    const double tolerance =
        proportional_tolerance * std::abs(multiple) * diagonal_entry(matrix, static_cast<Node>(j));
    for (Index e = starts[j]; e < starts[j + 1]; ++e) {
      if (!(std::abs(change.values[e] - multiple * matrix.values[e]) <= tolerance)) return 1;
    }
    return 0;
  });
  return misses == 0 ? std::optional(multiple) : std::nullopt;
}

}  // namespace

MatrixXd Laplace::whitened(const MatrixXd& matrix) const {
  return coefficient_precision_.matrixU().solve<Eigen::OnTheRight>(matrix);
}

const Laplace::Spread& Laplace::spread() {
  if (spread_) return *spread_;
  Spread result{factor_.engine().covariance_on_pattern(tasks_),
                {VectorXd::Zero(design_->nodes()), VectorXd::Zero(mode_.coefficients.size())},
                {},
                {}};
  if (is_exact()) {
    for (Node j = 0; j < design_->nodes(); ++j) {
      result.covariance.values[result.covariance.pattern->find(j, j)] *= design_->unobserved[j];
    }
  }
  if (data_.has_counts()) {
    VectorXd variances = result.row_variances =
        design_->row_variances(result.covariance.values, tasks_);
    if (is_restricted_) variances += whitened(covariates_.residuals).rowwise().squaredNorm();
    result.pull = -skewnesses_.cwiseProduct(variances) / 2;
    result.shift.fields = times_covariance(transposed_times(design_->by_node, result.pull, tasks_));
    if (is_restricted_) {
      const VectorXd slope = covariates_.residuals.transpose() * result.pull;
      result.shift.coefficients = coefficient_precision_.solve(slope);
      result.shift.fields -= covariates_.fields * result.shift.coefficients;
    }
  }
  return spread_.emplace(std::move(result));
}

VectorXd Laplace::gradient() {
  VectorXd result = VectorXd::Zero(theta_.size());
  if (data_.family == Family::gaussian) result[0] = noise_gradient();
  for (std::size_t k = 0; k < priors_.size(); ++k) {
    add_field_gradient(k,
                       data_.components[k].parameters_in(std::span(result.data(), result.size())));
  }
  if (takes_coefficients_) {
    result.tail(mode_.coefficients.size()) = design_->covariates.columns.transpose() * scores_ +
                                             covariates_.residuals.transpose() * spread().pull;
  }
  return result;
}

// sd · ∂ℓ/∂sd = Σ wᵢ E(yᵢ − ηᵢ)² − N.
double Laplace::noise_gradient() {
  const Buffer<double>& covariance = spread().covariance.values;
  double sum = sum_over(std::ssize(covariance), tasks_,
                        [&](Index e) { return covariance[e] * unit_gram_[e]; }) /
               (noise() * noise());
  sum += sum_over(data_.rows(), tasks_, [&](Index row) {
    return data_.is_observed(row) ? scores_[row] * scores_[row] / weights_[row] : 0;
  });
  if (is_restricted_) sum += weights_.dot(whitened(covariates_.residuals).rowwise().squaredNorm());
  return (sum - design_->observed_rows) / noise();
}

// ∂ℓ = ½ ∂log|Λ| − ½ tr(M ∂Λ), where M = Σ + GS⁻¹Gᵀ + x̂x̂ᵀ + sx̂ᵀ + x̂sᵀ. The terms in the shift s
// are the change of W as the mode moves.
void Laplace::add_field_gradient(std::size_t field, std::span<double> gradient) {
  if (gradient.empty()) return;
  const Component& component = data_.components[field];
  const Pattern& pattern = *priors_[field].pattern;
  const Buffer<double>& covariance = spread().covariance.values;
  const Buffer<Index>& places = design_->places[field];
  const double* mode = mode_.fields.data() + component.first_node;
  const double* shift = spread().shift.fields.data() + component.first_node;
  const MatrixXd loadings =
      is_restricted_
          ? MatrixXd(whitened(covariates_.fields.middleRows(component.first_node, pattern.rows))
                         .transpose())
          : MatrixXd(0, pattern.rows);
  Buffer<double> moments(pattern.entries());
  tasks_.for_ranges(pattern.columns, columns_per_task, [&](Index begin, Index end) {
    for (Index j = begin; j < end; ++j) {
      for (Index e = pattern.starts[j]; e < pattern.starts[j + 1]; ++e) {
        const Node i = pattern.indices[e];
        double sum = covariance[places[e]] + mode[i] * (mode[j] + shift[j]) + shift[i] * mode[j];
        for (Index c = 0; c < loadings.rows(); ++c) sum += loadings(c, i) * loadings(c, j);
        moments[e] = sum;
      }
    }
  });
  std::vector<double> traces(gradient.size());
  component.model->gradient(parameters_of(component), moments, traces, design_->options);
  static_cast<void>(solvers_[field]->log_determinant(parameters_of(component), gradient));
  for (std::size_t k = 0; k < gradient.size(); ++k) gradient[k] = (gradient[k] - traces[k]) / 2;
}

// Λ⁺ ∂Λ x̂ for each of the field's parameters in `wanted`. One that only scales Λ needs no solve.
MatrixXd Laplace::field_changes(std::size_t field, std::span<const Index> wanted,
                                const VectorXd& units) {
  const Component& component = data_.components[field];
  const Index nodes = component.model->size();
  const VectorXd mode = mode_.fields.segment(component.first_node, nodes);
  SparseMatrix change{priors_[field].pattern, Buffer<double>(priors_[field].values.size())};
  MatrixXd changes(nodes, std::ssize(wanted));
  std::vector<Index> unsolved;
  for (Index c = 0; c < changes.cols(); ++c) {
    VectorXd nearby = theta_;
    nearby[wanted[c]] += difference_step * units[wanted[c]];
    const double step = (nearby[wanted[c]] - theta_[wanted[c]]) / units[wanted[c]];
    component.model->values(component.parameters_in(ParameterValues(nearby.data(), nearby.size())),
                            change.values, design_->options);
    const double scale = step == 0 ? 0 : 1 / step;
    tasks_.for_ranges(std::ssize(change.values), rows_per_task, [&](Index begin, Index end) {
      for (Index e = begin; e < end; ++e)
        change.values[e] = scale * (change.values[e] - priors_[field].values[e]);
    });
    if (const std::optional<double> multiple = multiple_of(priors_[field], change, tasks_)) {
      changes.col(c) = *multiple * mode;
    } else {
      changes.col(c) = transposed_times(change, mode, tasks_);
      unsolved.push_back(c);
    }
  }
  if (unsolved.empty()) return changes;
  MatrixXd forces = changes(Eigen::seqN(0, nodes), unsolved);
  solvers_[field]->solve(parameters_of(component), forces);
  changes(Eigen::seqN(0, nodes), unsolved) = forces;
  return changes;
}

// With V = Cov(y) and P its inverse once β is projected out, the information is ½ QᵀPQ for the
// columns qₖ = ∂ₖV·Py. For a field that is −AΛ⁺∂Λx̂, and for the noise 2(y − η̂)/sd.
MatrixXd Laplace::information(std::span<const Index> wanted, const VectorXd& units) {
  const Index coefficients = takes_coefficients_ ? mode_.coefficients.size() : 0;
  const Index count = std::ssize(wanted) - coefficients;
  MatrixXd columns = MatrixXd::Zero(data_.rows(), count);
  if (data_.family == Family::gaussian && count > 0 && wanted.front() == 0) {
    for (Index row = 0; row < data_.rows(); ++row) {
      if (data_.is_observed(row))
        columns(row, 0) = 2 * units[0] / noise() * scores_[row] / weights_[row];
    }
  }
  for (std::size_t k = 0; k < priors_.size(); ++k) {
    const Component& component = data_.components[k];
    const auto first = std::ranges::lower_bound(wanted, component.first_parameter);
    const auto last = std::ranges::lower_bound(
        wanted, component.first_parameter + std::ssize(parameters_of(component)));
    MatrixXd changes = MatrixXd::Zero(design_->nodes(), last - first);
    changes.middleRows(component.first_node, component.model->size()) =
        -field_changes(k, {first, last}, units);
    columns.middleCols(first - wanted.begin(), last - first) =
        transposed_times(design_->by_row, changes, tasks_);
  }
  MatrixXd none(design_->nodes(), 0);
  const Response response = respond(columns, none);
  const MatrixXd shared = whitened(overlap(response, covariates_));
  const MatrixXd sum = overlap(response, response) - shared * shared.transpose();
  MatrixXd result = MatrixXd::Zero(std::ssize(wanted), std::ssize(wanted));
  result.topLeftCorner(count, count) = (sum + sum.transpose()) / 4;
  if (takes_coefficients_)
    result.bottomRightCorner(coefficients, coefficients) = overlap(covariates_, covariates_);
  return result;
}

}  // namespace gmrf
