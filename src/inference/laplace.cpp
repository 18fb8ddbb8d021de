#include "inference/laplace.hpp"

#include "sparse/algebra.hpp"
#include "sparse/dense_algebra.hpp"
#include "support/constants.hpp"

namespace gmrf {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// ∂Λ in the information is a difference over this fraction of a unit: good to six digits.
constexpr double precision_step = 1e-6;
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

LaplaceLikelihood::LaplaceLikelihood(std::shared_ptr<const StackedModel> model, Method method)
    : model_(std::move(model)),
      finder_(*model_, method),
      tasks_(model_->options),
      likelihood_parameters_(model_->fields.front().first_parameter),
      // Integrating along a direction gives a factor √(2π), which cancels if it has a prior.
      constant_(model_->free_directions * log_two_pi / 2) {
  const Likelihood& likelihood = model_->likelihood;
  constant_ += sum_over(std::ssize(likelihood.observed()), tasks_,
                        [&](Index k) { return likelihood.constant(likelihood.observed()[k]); });
  for (const FieldTerm& field : model_->fields)
    solvers_.push_back(field.model->solver(model_->options));
}

double LaplaceLikelihood::evaluate(std::vector<double> theta) {
  dispersion_.reset();
  const Likelihood& likelihood = model_->likelihood;
  double value = constant_ + likelihood.observed().size() * likelihood.normaliser(theta);
  for (std::size_t k = 0; k < solvers_.size(); ++k)
    value += solvers_[k]->log_determinant(model_->fields[k].parameters_in(theta), {}) / 2;
  const Mode& found = finder_.find(std::move(theta));
  value += found.value - found.precision.engine().log_determinant(tasks_) / 2;
  // The flat prior has density 1 for the coefficients of X itself, not of X̃.
  for (Index j = 0; found.method != Method::ml && j < found.point.coefficients.size(); ++j) {
    value += log_two_pi / 2 + std::log(model_->covariates.transform(j, j) /
                                       found.precision.coefficient_root()(j, j));
  }
  return value;
}

const Dispersion& LaplaceLikelihood::dispersion() {
  return dispersion_ ? *dispersion_ : dispersion_.emplace(mode());
}

std::vector<double> LaplaceLikelihood::gradient() {
  std::vector<double> result(mode().theta.size());
  for (Index k = 0; k < likelihood_parameters_; ++k) result[k] = likelihood_gradient(k);
  for (Index k = 0; k < std::ssize(solvers_); ++k)
    field_gradient(k, model_->fields[k].parameters_in(result));
  if (model_->searches_coefficients(mode().method)) {
    const VectorXd slopes = model_->covariates.columns.transpose() * mode().scores +
                            mode().precision.covariates().residuals.transpose() * dispersion().pull;
    std::copy_n(slopes.data(), slopes.size(), result.end() - slopes.size());
  }
  return result;
}

// ∂ℓ = Σ (∂ log p − ½ ∂w · Var η + ∂score · s), where s is the shift of η. The last term is the
// change of W as the mode moves.
double LaplaceLikelihood::likelihood_gradient(Index k) {
  const Likelihood& likelihood = model_->likelihood;
  const JointPrecision& precision = mode().precision;
  const auto slope = [&](Index row) {
    return likelihood.slope(row, mode().predictors[row], mode().theta, k);
  };
  VectorXd shifts = VectorXd::Zero(model_->rows());
  VectorXd variances = mode().method == Method::ml
                           ? shifts
                           : precision.coefficient_variances(precision.covariates().residuals);
  double sum = 0;
  if (likelihood.is_quadratic()) {  // Aᵀ ∂W A is a multiple of a known matrix: no pass over A.
    const Buffer<double>& covariance = dispersion().covariance.values;
    const Index row = likelihood.observed().front();
    sum = -slope(row).weight / likelihood.size(row) / 2 *
          sum_over(std::ssize(covariance), tasks_,
                   [&](Index e) { return covariance[e] * precision.unit_gram()[e]; });
  } else {
    variances += dispersion().row_variances;
    shifts = model_->predictors(dispersion().shift);
  }
  return sum + sum_over(model_->rows(), tasks_, [&](Index row) {
           const RowLikelihood change = likelihood.is_observed(row) ? slope(row) : RowLikelihood{};
           return change.value - change.weight * variances[row] / 2 + change.score * shifts[row];
         });
}

// ∂ℓ = ½ ∂log|Λ| − ½ tr(M ∂Λ), where M = Σ + GS⁻¹Gᵀ + x̂x̂ᵀ + sx̂ᵀ + x̂sᵀ. The terms in the shift s
// are the change of W as the mode moves.
void LaplaceLikelihood::field_gradient(Index number, std::span<double> gradient) {
  if (gradient.empty()) return;
  const FieldTerm& field = model_->fields[number];
  const Pattern& pattern = *field.model->stored_pattern();
  const Buffer<double>& covariance = dispersion().covariance.values;
  const Buffer<Index>& places = model_->places[number];
  const double* x = mode().point.fields.data() + field.first_node;
  const double* shift = dispersion().shift.fields.data() + field.first_node;
  MatrixXd loadings(0, pattern.rows);  // L⁻¹Gᵀ.
  if (mode().method != Method::ml) {
    const JointPrecision& precision = mode().precision;
    loadings =
        precision.whitened(precision.covariates().fields.middleRows(field.first_node, pattern.rows))
            .transpose();
  }
  Buffer<double> moments(pattern.entries());
  tasks_.for_ranges(pattern.columns, columns_per_task, [&](Index begin, Index end) {
    for (Index j = begin; j < end; ++j) {
      for (Index e = pattern.starts[j]; e < pattern.starts[j + 1]; ++e) {
        const Node i = pattern.indices[e];
        double sum = covariance[places[e]] + x[i] * (x[j] + shift[j]) + shift[i] * x[j];
        for (Index c = 0; c < loadings.rows(); ++c) sum += loadings(c, i) * loadings(c, j);
        moments[e] = sum;
      }
    }
  });
  std::vector<double> traces(gradient.size());
  const ParameterValues theta = field.parameters_in(mode().theta);
  field.model->gradient(theta, moments, traces, model_->options);
  static_cast<void>(solvers_[number]->log_determinant(theta, gradient));
  for (std::size_t k = 0; k < gradient.size(); ++k) gradient[k] = (gradient[k] - traces[k]) / 2;
}

// Λ⁺ ∂Λ x̂ for each of the field's parameters in `wanted`. One that only scales Λ needs no solve.
MatrixXd LaplaceLikelihood::field_changes(Index number, std::span<const Index> wanted,
                                          std::span<const double> units) {
  const FieldTerm& field = model_->fields[number];
  const SparseMatrix& prior = mode().precision.prior(number);
  const VectorXd x = mode().point.fields.segment(field.first_node, prior.rows());
  SparseMatrix change{prior.pattern, Buffer<double>(prior.values.size())};
  MatrixXd changes(x.size(), wanted.size());
  MatrixXd forces(x.size(), wanted.size());
  std::vector<Index> unsolved;
  for (Index c = 0; c < changes.cols(); ++c) {
    std::vector<double> nearby = mode().theta;
    nearby[wanted[c]] += precision_step * units[c];
    const double step = (nearby[wanted[c]] - mode().theta[wanted[c]]) / units[c];
    field.model->values(field.parameters_in(nearby), change.values, model_->options);
    const double scale = step == 0 ? 0 : 1 / step;
    tasks_.for_ranges(std::ssize(change.values), rows_per_task, [&](Index begin, Index end) {
      for (Index e = begin; e < end; ++e)
        change.values[e] = scale * (change.values[e] - prior.values[e]);
    });
    if (const std::optional<double> multiple = multiple_of(prior, change, tasks_)) {
      changes.col(c) = *multiple * x;
    } else {
      forces.col(std::ssize(unsolved)) = transposed_times(change, x, model_->options);
      unsolved.push_back(c);
    }
  }
  if (unsolved.empty()) return changes;
  solvers_[number]->solve(field.parameters_in(mode().theta), forces.leftCols(unsolved.size()));
  for (Index k = 0; k < std::ssize(unsolved); ++k) changes.col(unsolved[k]) = forces.col(k);
  return changes;
}

// With V = Cov(y) and P its inverse once β is projected out, the information is ½ QᵀPQ for the
// columns qₖ = ∂ₖV·Py. For a field that is −AΛ⁺∂Λx̂, and for the likelihood −∂score/w.
MatrixXd LaplaceLikelihood::information(std::span<const Index> wanted,
                                        std::span<const double> units) {
  const Index coefficients =
      model_->searches_coefficients(mode().method) ? mode().point.coefficients.size() : 0;
  const Index count = std::ssize(wanted) - coefficients;
  const auto first_column = [&](Index parameter) {
    return std::ranges::lower_bound(wanted, parameter) - wanted.begin();
  };
  MatrixXd columns = MatrixXd::Zero(model_->rows(), count);
  for (Index c = 0; c < first_column(likelihood_parameters_); ++c) {
    for (const Index row : model_->likelihood.observed()) {
      const RowLikelihood change =
          model_->likelihood.slope(row, mode().predictors[row], mode().theta, wanted[c]);
      columns(row, c) = -units[c] * change.score / mode().weights[row];
    }
  }
  for (Index k = 0; k < std::ssize(solvers_); ++k) {
    const FieldTerm& field = model_->fields[k];
    const Index first = first_column(field.first_parameter);
    const Index own =
        first_column(field.first_parameter + std::ssize(field.model->parameters())) - first;
    if (own == 0) continue;
    const MatrixXd changes = field_changes(k, wanted.subspan(first, own), units.subspan(first));
    MatrixXd stacked = MatrixXd::Zero(model_->nodes(), own);
    stacked.middleRows(field.first_node, changes.rows()) = -changes;
    columns.middleCols(first, own) = transposed_times(model_->by_row, stacked, model_->options);
  }
  const JointPrecision& precision = mode().precision;
  MatrixXd none(model_->nodes(), 0);
  const Absorption absorbed = precision.absorb(columns, none);
  MatrixXd shared = precision.overlap(precision.covariates(), absorbed);
  solve_lower(precision.coefficient_root(), shared);
  MatrixXd sum(count, count);
  dense_cross_product(shared, shared, sum);
  sum = precision.overlap(absorbed, absorbed) - sum;
  MatrixXd result = MatrixXd::Zero(std::ssize(wanted), std::ssize(wanted));
  result.topLeftCorner(count, count) = (sum + sum.transpose()) / 4;
  if (coefficients > 0) {
    result.bottomRightCorner(coefficients, coefficients) =
        precision.overlap(precision.covariates(), precision.covariates());
  }
  return result;
}

}  // namespace gmrf
