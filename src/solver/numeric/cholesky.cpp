#include "gmrf/solver/cholesky.hpp"

#include "solver/numeric/error_estimate.hpp"
#include "solver/numeric/factor.hpp"
#include "solver/numeric/input_layout.hpp"
#include "sparse/algebra.hpp"
#include "sparse/import.hpp"
#include "sparse/results.hpp"
#include "support/constants.hpp"

namespace gmrf {
namespace {

/// An inverse is refused above this η. Singular matrices lie above 1.
constexpr double most_inverse_error = 0.1;

/// Refuses the variances of a singular matrix. Only if their bound on η is large is η estimated.
void check_variances(const Factor& factor, std::span<const double> diagonal,
                     FunctionRef<double(Node)> variance, Tasks& tasks) {
  const Pattern& pattern = *factor.structure()->pattern;
  Buffer<double> scales(pattern.rows);
  for (Node i = 0; i < pattern.rows; ++i)
    scales[i] = std::sqrt(diagonal[i] * pattern.column(i).size());
  if (trace_bound(scales, variance, tasks) <= most_inverse_error) return;
  const auto solve = [&](const MatrixSpan& columns) { factor.solve(columns, tasks); };
  const ErrorEstimate estimate = estimate_error(scales, solve, nullptr, tasks);
  if (estimate.value > most_inverse_error) {
    throw error_along(NotPositiveDefinite::Cause::singular, estimate.direction);
  }
}

SparseMatrix import_precision(const SymmetricView& view, const Options& options) {
  Tasks tasks(options);
  return import_symmetric(view, "the precision", tasks);
}

SparseMatrix import_precision(const SymmetricView& view, const Analysis& analysis) {
  Tasks tasks(analysis.options());
  return embed(import_precision(view, analysis.options()), analysis.structure()->pattern, tasks);
}

Analysis analyse_matrix(const SparseMatrix& matrix, const Options& options,
                        const Progress& progress) {
  Tasks tasks(options, &progress);
  return {analyse(matrix.pattern, options, tasks), options};
}

/// None, one, or one for each node.
std::span<const double> amounts_of(const Shift& shift, Index size, Tasks& tasks) {
  if (shift.by_node.rows == 0) {
    check_dense({&shift.uniform, 1, 1, 1}, 1, "the shift", tasks);
    return {&shift.uniform, shift.uniform != 0 ? 1U : 0U};
  }
  if (shift.by_node.columns != 1) throw InvalidInput("the shift must be a vector");
  check_dense(shift.by_node, size, "the shift", tasks);
  return {shift.by_node.data, shift.by_node.data + size};
}

}  // namespace

Cholesky::Cholesky(const Analysis& analysis, const SymmetricView& precision,
                   const Progress& progress)
    : analysis_(analysis) {
  factorise(import_precision(precision, analysis_), OnFailure::explain, progress);
}

Cholesky::Cholesky(Analysis analysis) : analysis_(std::move(analysis)) {}

Cholesky::Cholesky(const SymmetricView& precision, const Options& options, const Progress& progress)
    : Cholesky(import_precision(precision, options), options, progress) {}

Cholesky::Cholesky(const SparseMatrix& precision, const Options& options, const Progress& progress)
    : analysis_(analyse_matrix(precision, options, progress)) {
  factorise(precision, OnFailure::explain, progress);
}

Cholesky::Cholesky(Cholesky&& other) noexcept = default;
Cholesky& Cholesky::operator=(Cholesky&& other) noexcept = default;
Cholesky::~Cholesky() = default;

void Cholesky::factorise(const SparseMatrix& precision, OnFailure on_failure,
                         const Progress& progress) {
  Tasks tasks(analysis_.options(), &progress);
  if (!factor_) factor_ = std::make_unique<Factor>(analysis_.structure(), analysis_.options());
  diagonal_.resize(precision.rows());
  tasks.for_ranges(precision.rows(), rows_per_task, [&](Index begin, Index end) {
    for (Index j = begin; j < end; ++j) diagonal_[j] = diagonal_entry(precision, j);
  });
  factored_ = factor_->factorise(precision.values, tasks);
  if (!factored_ && on_failure == OnFailure::explain) {
    throw_not_positive_definite(*factor_, precision, tasks);
  }
}

FactorStatus Cholesky::refactor(const SymmetricView& precision, const Shift& shift,
                                OnFailure on_failure, const Progress& progress) {
  factored_ = false;
  Tasks tasks(analysis_.options(), &progress);
  const std::span<const double> amounts = amounts_of(shift, analysis_.size(), tasks);
  const double* values = precision.matrix.values;
  const bool is_familiar = layout_ && layout_->describes(precision, tasks);
  if (is_familiar && layout_->can_read(precision.matrix, tasks)) {
    const std::span<const std::uint32_t> places = layout_->diagonal();
    tasks.for_ranges(std::ssize(places), rows_per_task, [&](Index begin, Index end) {
      for (Index j = begin; j < end; ++j) {
        diagonal_[j] =
            values[places[j]] + (amounts.empty() ? 0 : amounts[amounts.size() > 1 ? j : 0]);
      }
    });
    factored_ = factor_->factorise({values, layout_->sources(), amounts}, tasks);
    if (factored_) return FactorStatus::success;
    if (on_failure == OnFailure::report && layout_->is_finite(values)) {
      return FactorStatus::not_positive_definite;
    }
  }
  // This way is taken after a failure too, since it is the one that can name the cause.
  SparseMatrix matrix = import_precision(precision, analysis_);
  for (Node j = 0; !amounts.empty() && j < matrix.rows(); ++j) {
    matrix.values[matrix.pattern->find(j, j)] += amounts[amounts.size() > 1 ? j : 0];
  }
  if (!amounts.empty()) check_overflow(matrix, "the shifted precision of node {}", tasks);
  // Learning a layout pays only in a loop, so it waits for the second factorisation.
  if (factor_ && !is_familiar && analysis_.options().backend == Backend::native) {
    layout_ = std::make_unique<InputLayout>(precision, *analysis_.structure(), tasks);
  }
  factorise(matrix, on_failure, progress);
  return factored_ ? FactorStatus::success : FactorStatus::not_positive_definite;
}

void Cholesky::refactor(const SymmetricView& precision, const Shift& shift,
                        const Progress& progress) {
  refactor(precision, shift, OnFailure::explain, progress);
}

FactorStatus Cholesky::try_refactor(const SymmetricView& precision, const Shift& shift) {
  try {
    return refactor(precision, shift, OnFailure::report, {});
  } catch (const InvalidInput&) {
    return FactorStatus::invalid_input;
  }
}

const Factor& Cholesky::factor() const {
  if (!factored_ || !factor_)
    throw Error("there is no factor: the last refactor failed, or there was none");
  return *factor_;
}

void Cholesky::solve_in_place(const MatrixSpan& right_hand_sides, const Progress& progress) const {
  Tasks tasks(analysis_.options(), &progress);
  check_dense(right_hand_sides, analysis_.size(), "the right-hand side", tasks);
  factor().solve(right_hand_sides, tasks);
  check_overflow(right_hand_sides, "the solution at node {}", tasks);
}

double Cholesky::log_determinant() const {
  Tasks tasks(analysis_.options());
  return factor().log_determinant(tasks);
}

void Cholesky::inverse_diagonal(const MatrixSpan& result, const Progress& progress) const {
  prepare_result(result, analysis_.size(), 1);
  Tasks tasks(analysis_.options(), &progress);
  factor().inverse_diagonal({result.data, result.data + result.rows}, tasks);
  check_overflow(result, "the inverse at node {}", tasks);
  check_variances(factor(), diagonal_, [&](Node i) { return result(i); }, tasks);
}

SparseView Cholesky::selected_inverse_view(const Progress& progress) const {
  Tasks tasks(analysis_.options(), &progress);
  SparseMatrix inverse = factor().inverse_on_pattern(tasks);
  check_overflow(inverse, "the inverse at node {}", tasks);
  check_variances(factor(), diagonal_, [&](Node i) { return diagonal_entry(inverse, i); }, tasks);
  return owning_view(std::move(inverse));
}

}  // namespace gmrf
