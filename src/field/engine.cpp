#include "field/engine.hpp"

#include <cmath>

#include "solver/numeric/error_estimate.hpp"
#include "sparse/algebra.hpp"
#include "support/constants.hpp"

namespace gmrf {
namespace {

/// An update subtracts nearly equal variances. This much shrinkage leaves about eleven digits.
constexpr double most_shrinkage = 1e5;

/// log |BᵀB| for independent columns.
double log_gram_determinant(const SparseMatrix& columns, const Options& options, Tasks& tasks) {
  return log_determinant_of(multiply(transpose(columns), columns, tasks), options, tasks);
}

}  // namespace

Engine::Engine(Definition definition)
    : definition_(std::move(definition)),
      is_determined_(definition_.determined_nodes()),
      free_directions_(no_columns(definition_.free_size())),
      centre_(definition_.centre) {}

Engine::Engine(Definition definition, std::shared_ptr<Factor> factor, Need need, Tasks& tasks)
    : Engine(std::move(definition)) {
  const std::shared_ptr<const Structure> structure = factor->structure();
  const Refusal refusal = review(build(std::move(factor), need, tasks), structure, need, tasks);
  if (!refusal) return;
  std::vector<Index> nodes = refusal->places();
  for (Index& node : nodes) node = definition_.node_at(node);
  throw NotPositiveDefinite(refusal->cause(), refusal->text(), std::move(nodes));
}

std::shared_ptr<const Engine> Engine::updated(Definition definition,
                                              const Contributions& observations,
                                              Tasks& tasks) const {
  if (extended_) return nullptr;
  auto next = std::make_shared<Engine>(*this);
  next->definition_ = std::move(definition);
  next->fallback_ = std::make_shared<Fallback>();
  next->size_in_solve_ += scaled_size(*base_->precision, mean_, tasks);
  const Node size = definition_.free_size();
  next->mean_ = Columns(mean_, size, next->definition_.channels, tasks);
  for (const auto& contribution : observations) {
    Correction correction(
        std::make_shared<const Partition>(size),
        contribution_statements(next->definition_, *contribution, centre_, tasks));
    const Buffer<double> variances = correction.statements().variances;
    const Columns solved = solve_rows(correction, tasks);
    const Buffer<double> before = correction.row_variances(solved);
    next->correct(solved, tasks);
    const Buffer<double> after = correction.row_variances(solved);
    for (std::size_t k = 0; k < variances.size(); ++k) {
      next->shrinkage_ += std::max(before[k], after[k]) / variances[k];
    }
    if (next->shrinkage_ > std::min(most_shrinkage, trusted_error / error_bound_)) return nullptr;
    if (!next->absorb(std::move(correction), solved, {}, tasks).rows.empty()) return nullptr;
    next->updates_ += std::ssize(variances);
  }
  next->settle_determined_means();
  return next->settle_mean(tasks) ? next : nullptr;
}

Columns Engine::solve_rows(const Correction& correction, Tasks& tasks) const {
  Columns solved({}, definition_.free_size(), correction.width(), tasks);
  correction.write_rows(solved);
  base_->factor->solve(solved, tasks);
  return solved;
}

Correction::Leftover Engine::absorb(Correction correction, Columns solved,
                                    std::span<const double> scales, Tasks& tasks) {
  Correction::Leftover leftover = correction.absorb(std::move(solved), scales, tasks);
  if (!mean_.is_zero()) correction.apply(mean_, Correction::Subject::mean, tasks);
  error_bound_ += correction.error();
  corrections_.push_back(std::make_shared<const Correction>(std::move(correction)));
  return leftover;
}

void Engine::correct(const MatrixSpan& columns, Tasks& tasks) const {
  for (const auto& correction : corrections_) {
    correction->apply(columns, Correction::Subject::product, tasks);
  }
}

void Engine::apply_covariance(const MatrixSpan& columns, Tasks& tasks) const {
  if (extended_) return extended_->apply_covariance(columns, tasks);
  base_->factor->solve(columns, tasks);
  correct(columns, tasks);
}

void Engine::correlate(const MatrixSpan& columns, Tasks& tasks) const {
  if (extended_) {
    extended_->correlate(columns, tasks);
  } else {
    base_->factor->correlate(columns, tasks);
  }
  for (const auto& correction : corrections_) {
    correction->apply(columns, Correction::Subject::sample, tasks);
  }
  for (Node row = 0; row < definition_.independent_constraints(); ++row) {
    const Node node = definition_.constraints->pivots[row];
    for (Index c = 0; is_determined_[node] && c < columns.columns; ++c) columns(node, c) = 0;
  }
}

void Engine::settle_determined_means() {
  for (Node row = 0; row < definition_.independent_constraints(); ++row) {
    const Node node = definition_.constraints->pivots[row];
    for (Index c = 0; is_determined_[node] && c < mean_.columns; ++c) {
      mean_(node, c) = definition_.constraints->basis_values.at(row, c) -
                       centre_.at(definition_.node_at(node), c);
    }
  }
}

void Engine::refuse(Index direction) const {
  Buffer<double> steps(definition_.size, 0.0);
  for_column(free_directions_, direction,
             [&](Node i, double step) { steps[definition_.node_at(i)] = step; });
  throw_along(NotPositiveDefinite::Cause::singular, steps);
}

void Engine::require_proper() const {
  if (!is_proper()) refuse(0);
}

void Engine::require_declared() const {
  if (found_directions() > 0) refuse(known_directions_);
  if (!is_proper() && !definition_.null_space->is_declared) refuse(0);
}

Node Engine::sloping_direction() const {
  for (Index c = 0; c < definition_.channels; ++c) {
    for (Node k = 0; k < free_directions_.columns(); ++k) {
      double slope = 0;
      double size = 0;
      for_column(free_directions_, k, [&](Node i, double step) {
        slope += step * definition_.linear.at(i, c);
        size += std::abs(step * definition_.linear.at(i, c));
      });
      if (std::abs(slope) > computed_null_tolerance * size) return k;
    }
  }
  return -1;
}

void Engine::require_level() const {
  if (const Node direction = sloping_direction(); direction >= 0) refuse(direction);
  if (is_mean_lost_) throw too_few_digits();
}

void Engine::require_double_precision(Tasks& tasks) const {
  if (extended_covariance(tasks) != nullptr) throw too_few_digits();
}

void Engine::require_gauge_free(const SparseMatrix& columns, Tasks& tasks) const {
  if (is_proper()) return;
  const bool are_exact =
      found_directions() == 0 && definition_.null_space->tolerance == exact_null_tolerance;
  const SparseMatrix seen = multiply(transpose(free_directions_), columns, tasks,
                                     are_exact ? exact_null_tolerance : computed_null_tolerance);
  if (seen.values.empty()) return;
  if (are_exact) refuse(seen.pattern->indices.front());
  // Each step of a computed direction, in its node's own units, is uncertain by a fraction of the
  // longest.
  const Buffer<double> scales = rounding_scales(*definition_.precision, tasks);
  Buffer<double> longest(free_directions_.columns(), 0.0);
  for_each_entry(free_directions_, [&](Node i, Node k, double step) {
    longest[k] = std::max(longest[k], scales[i] * std::abs(step));
  });
  for (Node j = 0; j < seen.columns(); ++j) {
    double length = 0;
    for_column(columns, j, [&](Node i, double value) {
      length += scales[i] > 0 ? std::abs(value) / scales[i] : 0;
    });
    for_column(seen, j, [&](Node k, double product) {
      if (std::abs(product) > negligible_movement * longest[k] * length) refuse(k);
    });
  }
}

// The result is log|Λ̃|, plus what each correction adds, less log|CCᵀ|. The gauge pins, at which the
// free directions F are a unit triangle, have multiplied the determinant by their weights over
// |FᵀF|.
double Engine::log_determinant(Tasks& tasks) const {
  const auto of_constraints = [&] {
    if (definition_.independent_constraints() == 0) return 0.0;
    return log_gram_determinant(definition_.constraints->basis, definition_.options, tasks);
  };
  if (extended_) return extended_->log_determinant() - of_constraints();
  double sum = base_->log_determinant.get([&] {
    double base = base_->factor->log_determinant(tasks) - of_constraints();
    if (base_->gauge.columns() > 0)
      base += log_gram_determinant(base_->gauge, definition_.options, tasks);
    for (const Pin pin : base_->alterations.gauge_pins) base -= std::log(pin.weight);
    return base;
  });
  for (const auto& correction : corrections_) sum += correction->log_determinant();
  return sum;
}

double Engine::log_density(FunctionRef<Extended(Node, Index)> point, Index channels,
                           Tasks& tasks) const {
  const Node size = definition_.free_size();
  double energy = 0;
  for (Index c = 0; c < channels; ++c) {
    const auto gap = [&](Index k) {
      return point(definition_.node_at(k), c) - mean_of(definition_.node_at(k), c);
    };
    if (!definition_.contributions.empty()) {
      ExtendedVector gaps(definition_.size);
      for (Node k = 0; k < size; ++k) gaps[definition_.node_at(k)] = gap(k);
      energy += energy_at(definition_.contributions, gaps, {}, tasks);
      continue;
    }
    Buffer<double> gaps(size);
    tasks.for_ranges(size, rows_per_task, [&](Index begin, Index end) {
      for (Index k = begin; k < end; ++k) gaps[k] = gap(k).high;
    });
    energy += sum_over(size, tasks, [&](Index k) {
      return gaps[k] * dot(*definition_.precision, k, gaps.data());
    });
  }
  if (!std::isfinite(energy)) return -infinity;  // Terms of either sign have overflowed.
  const double constant = log_determinant(tasks) - rank() * log_two_pi;
  return (channels * constant - energy) / 2;
}

double Engine::error_estimate(Tasks& tasks) const {
  if (extended_) return std::max(extended_->error(), epsilon);
  // The power method would factor the dropped subtrees four times more.
  if (!has_whole_factor() && corrections_.empty() && error_bound_ <= clear_screen)
    return error_bound_;
  const auto estimate = [&](const SparseMatrix& matrix, ApplyCovariance apply) {
    return estimate_error(rounding_scales(matrix, tasks), apply, nullptr, tasks).value;
  };
  double error = estimate(*definition_.precision,
                          [&](const MatrixSpan& columns) { apply_covariance(columns, tasks); });
  if (corrections_.empty()) return error;
  // Corrections may cancel what Λ̃⁻¹ has in excess, but not its errors.
  error = std::max(
      error, estimate(alterations().applied_to(*base_->precision, tasks),
                      [&](const MatrixSpan& columns) { base_->factor->solve(columns, tasks); }));
  for (const auto& correction : corrections_) {
    if (!correction->widens()) error = std::max(error, correction->error());
  }
  return std::max(error, epsilon * shrinkage_);
}

Engine factor_definition(const Definition& definition, Engine::Need need, Tasks& tasks) {
  const auto structure = analyse(definition.precision->pattern, definition.options, tasks);
  return {definition, std::make_shared<Factor>(structure, definition.options, Keep::what_fits),
          need, tasks};
}

double log_determinant_of(SparseMatrix matrix, const Options& options, Tasks& tasks) {
  const bool is_diagonal = matrix.pattern->entries() == matrix.rows();
  if (is_diagonal && std::ranges::all_of(matrix.values, [](double value) { return value > 0; })) {
    return sum_over(matrix.rows(), tasks, [&](Index i) { return std::log(matrix.values[i]); });
  }
  return factor_definition(definition_of(std::move(matrix), options), Engine::Need::proper, tasks)
      .log_determinant(tasks);
}

}  // namespace gmrf
