#include "field/extended_engine.hpp"

#include <ranges>

#include "field/observations.hpp"
#include "field/statements.hpp"
#include "solver/numeric/error_estimate.hpp"

namespace gmrf {
namespace {

/// A factorisation of more operations would take over a quarter of an hour in 32 digits.
constexpr double most_extended_flops = 1e11;
/// A node is pinned if its pivot is below this fraction of the prior's diagonal entry.
constexpr double pinned_fraction = 1e-4;
/// A variance that has cancelled to this fraction of its terms is zero.
constexpr double cancelled_fraction = 16 * extended_epsilon;

ExtendedVector dense_column(const SparseMatrix& columns, Index k) {
  ExtendedVector vector(columns.rows());
  for_column(columns, k, [&](Node i, double value) { vector[i] = value; });
  return vector;
}

/// Runs `change` on each column in extended precision, and rounds the result.
void change_columns(const MatrixSpan& columns, Tasks& tasks,
                    FunctionRef<void(std::span<Extended>)> change) {
  tasks.begin(Phase::solve, columns.columns);
  tasks.for_each(columns.columns, [&](Index c) {
    ExtendedVector vector(columns.column(c), columns.column(c) + columns.rows);
    change(vector);
    std::ranges::transform(vector, columns.column(c), &Extended::high);
    tasks.advance(1);
  });
}

}  // namespace

std::shared_ptr<const ExtendedEngine> ExtendedEngine::make(
    const Definition& definition, std::shared_ptr<const Structure> structure, Tasks& tasks) {
  if (structure->flops > most_extended_flops) return nullptr;
  auto engine = std::make_shared<ExtendedEngine>(std::move(structure), definition.options);
  const bool holds = engine->build(definition, tasks) && engine->keeps_digits(definition, tasks) &&
                     engine->ignores_prior_rounding(definition, tasks);
  return holds ? engine : nullptr;
}

ExtendedEngine::ExtendedEngine(std::shared_ptr<const Structure> structure, const Options& options)
    : size_(structure->size()), factor_(std::move(structure), options) {}

bool ExtendedEngine::build(const Definition& definition, Tasks& tasks) {
  const Statements constraints =
      constraint_statements(definition, first_nodes(definition.independent_constraints()), tasks);
  std::vector<Statements> batches{constraints};
  for (const auto& contribution : definition.contributions) {
    if (contribution->is_wide)
      batches.push_back(contribution_statements(definition, *contribution, {}, tasks));
  }
  // Only statements can hold a direction that the matrix leaves free.
  const bool may_pin = batches.size() > 1 || !constraints.variances.empty();
  const Buffer<double> weights = without_flat_nodes(prior_diagonal(definition));
  Buffer<Node> pins;
  const auto choose_pivot = [&](Node node, Extended pivot) {
    if (!may_pin || pivot.high > pinned_fraction * weights[node]) return pivot;
    pins.push_back(node);
    return pivot + weights[node];
  };
  if (!factor_.factorise(summed_precision(definition, contributions_of(definition)), choose_pivot,
                         tasks))
    return false;
  log_determinant_ = factor_.log_determinant();

  double columns = std::ssize(pins);
  for (const Statements& batch : batches) columns += batch.rows.columns();
  require_memory("the constraints in extended precision", sizeof(Extended) * columns * size_,
                 definition.options);
  if (columns * columns * size_ > most_extended_flops) return false;
  tasks.begin(Phase::solve, columns);
  const auto take = [&](SparseMatrix row, Extended variance) {
    tasks.advance(1);
    return absorb(std::move(row), variance);
  };
  for (const Statements& batch : batches) {
    for (Node k = 0; k < batch.rows.columns(); ++k) {
      if (!take(select_columns(batch.rows, {&k, 1}, tasks), batch.variances[k])) return false;
    }
  }
  return std::ranges::all_of(pins, [&](const Node& node) {
    return take(unit_columns(size_, {&node, 1}), Extended(-1) / weights[node]);
  });
}

/// @return false if the pivot has the wrong sign, or has lost its digits.
bool ExtendedEngine::absorb(SparseMatrix row, Extended variance) {
  ExtendedVector solved = dense_column(row, 0);
  factor_.solve(solved);
  double size = std::abs(variance.high);
  for_column(row, 0, [&](Node i, double value) { size += std::abs(value * solved[i].high); });
  apply_updates(solved);
  const Extended pivot = dot(row, 0, solved) + variance;
  const double margin = variance.high < 0 ? -pivot.high : pivot.high;
  if (!(margin > 0)) return false;
  error_ = std::max(error_, extended_epsilon * size / margin);
  log_determinant_ += std::log(margin / (variance.high == 0 ? 1 : std::abs(variance.high)));
  updates_.emplace_back(std::move(row), variance, std::move(solved), pivot);
  return true;
}

// The bound ε Σ D_ii Σ_ii on η, and the cancellation in each variance, for this engine's ε.
bool ExtendedEngine::keeps_digits(const Definition& definition, Tasks& tasks) {
  const Buffer<double> scales = rounding_scales(*definition.precision, tasks);
  const SparseMatrix units = unit_columns(size_, first_nodes(size_));
  const std::vector<bool> is_determined = definition.determined_nodes();
  double trace = 0;
  for (Node i = 0; i < size_; ++i) {
    const auto [variance, size] = form(units, i);
    trace += scales[i] * scales[i] * size;
    if (variance == 0 || is_determined[i]) continue;
    error_ = std::max(error_, extended_epsilon * size / variance);
  }
  error_ = std::max(extended_epsilon * trace, error_);
  return error_ <= four_digits;
}

// A prior's entries are doubles, and may have been rounded. That matters along the direction that
// its own η finds, if η is large. It is harmless if the prior has no curvature there at all, as
// when the rows of a Laplacian sum to zero exactly and a loose observation sets the level.
bool ExtendedEngine::ignores_prior_rounding(const Definition& definition, Tasks& tasks) const {
  Buffer<double> scales = prior_diagonal(definition);
  for (double& scale : scales) scale = std::sqrt(std::abs(scale));
  const auto apply = [&](const MatrixSpan& columns) { apply_covariance(columns, tasks); };
  const ErrorEstimate estimate = estimate_error(scales, apply, nullptr, tasks);
  if (estimate.value <= four_digits) return true;
  ExtendedVector direction(definition.size);
  for (Node k = 0; k < size_; ++k) direction[definition.node_at(k)] = estimate.direction[k];
  const Contributions all = contributions_of(definition);
  Contributions priors = all;
  std::erase_if(priors, [](const auto& contribution) { return !contribution->precision; });
  return std::abs(energy_at(priors, direction, {}, tasks)) <=
         four_digits / 2 * energy_at(all, direction, {}, tasks);
}

void ExtendedEngine::apply_updates(std::span<Extended> vector, bool is_draw) const {
  for (const auto& [row, variance, solved, pivot] : updates_) {
    // A draw takes Potter's square-root form of the update, which needs no further noise.
    const double root = is_draw ? std::sqrt(pivot.high * variance.high) : 0;
    const Extended weight = dot(row, 0, vector) / (pivot + std::copysign(root, pivot.high));
    for (Node i = 0; i < size_; ++i) vector[i] -= weight * solved[i];
  }
}

void ExtendedEngine::apply_covariance(const MatrixSpan& columns, Tasks& tasks) const {
  change_columns(columns, tasks, [&](std::span<Extended> vector) {
    factor_.solve(vector);
    apply_updates(vector);
  });
}

void ExtendedEngine::correlate(const MatrixSpan& columns, Tasks& tasks) const {
  change_columns(columns, tasks, [&](std::span<Extended> vector) {
    factor_.correlate(vector);
    apply_updates(vector, true);
  });
}

std::pair<double, double> ExtendedEngine::form(const SparseMatrix& columns, Index k) const {
  Extended sum;
  bool is_in_fill = true;
  for_column(columns, k, [&](Node i, double left) {
    if (!is_in_fill) return;
    for_column(columns, k, [&](Node j, double right) {
      const std::optional<Extended> entry = factor_.inverse(i, j);
      is_in_fill &= entry.has_value();
      sum += entry.value_or(0) * left * right;
    });
  });
  if (!is_in_fill) {
    ExtendedVector solved = dense_column(columns, k);
    factor_.solve(solved);
    sum = dot(columns, k, solved);
  }
  double size = std::abs(sum.high);
  for (const Update& update : updates_) {
    const Extended product = dot(columns, k, update.solved);
    const Extended change = product / update.pivot * product;
    sum -= change;
    size += std::abs(change.high);
  }
  return {sum.high <= cancelled_fraction * size ? 0 : sum.high, size};
}

void ExtendedEngine::variances(const SparseMatrix& columns, std::span<double> result,
                               Tasks& tasks) const {
  tasks.begin(Phase::variances, columns.columns());
  tasks.for_ranges(columns.columns(), 64, [&](Index begin, Index end) {
    for (Index k = begin; k < end; ++k) result[k] = form(columns, k).first;
    tasks.advance(end - begin);
  });
}

Buffer<double> ExtendedEngine::covariances(std::span<const NodePair> pairs, Tasks& tasks) const {
  Buffer<double> result;
  ExtendedVector solved;
  Node solved_column = -1;
  tasks.begin(Phase::variances, std::ssize(pairs));
  for (const auto [i, j] : pairs) {
    const std::optional<Extended> known = factor_.inverse(i, j);
    if (!known && std::exchange(solved_column, j) != j) {
      solved.assign(size_, 0);
      solved[j] = 1;
      factor_.solve(solved);
    }
    Extended entry = known ? *known : solved[i];
    for (const Update& update : updates_) {
      entry -= update.solved[i] / update.pivot * update.solved[j];
    }
    result.push_back(i == j ? std::max(entry.high, 0.0) : entry.high);
    tasks.advance(1);
  }
  return result;
}

}  // namespace gmrf
