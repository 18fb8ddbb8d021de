// Builds an engine: pins the free directions, factors, checks the accuracy, applies the constraints
// and releases the pins.
#include <cmath>
#include <expected>
#include <optional>

#include "field/engine.hpp"
#include "gmrf/solver/analysis.hpp"
#include "solver/numeric/error_estimate.hpp"
#include "sparse/algebra.hpp"
#include "sparse/digits.hpp"
#include "support/format.hpp"
#include "support/messages.hpp"

namespace gmrf {
namespace {

using Cause = NotPositiveDefinite::Cause;

/// Each round of pinning costs a factorisation, and one is nearly always enough.
constexpr int most_rounds = 6;
/// A pin of weight w leaves its node a variance of at most 1/w, unless Λ is indefinite. An excess
/// of this fraction, or of this many times η, is put down to rounding.
constexpr double negative_fraction = 1e-6;
constexpr double negative_rounding = 100;
/// Entries printed with six decimals can leave a singular matrix with vᵀΛv this far below zero,
/// relative to Σ Λ_ii v_i². Fewer digits allow more.
constexpr double short_entry_rounding = 1e-5;
/// A field is singular, without further trial, if the pins that wait for the statements that span
/// groups outnumber those by more than this.
constexpr Index most_surplus_pins = 64;

NotPositiveDefinite error_along_column(Cause cause, const SparseMatrix& directions, Index column) {
  Buffer<double> steps(directions.rows(), 0.0);
  for_column(directions, column, [&](Node i, double step) { steps[i] = step; });
  return error_along(cause, steps);
}

NotPositiveDefinite inaccuracy(ErrorEstimate estimate) {
  const auto is_finite = [](double step) { return std::isfinite(step); };
  if (!std::ranges::all_of(estimate.direction, is_finite)) {
    for (double& step : estimate.direction) step = is_finite(step) ? 0 : 1;
  }
  if (!(estimate.value <= 1)) return error_along(Cause::singular, estimate.direction);
  std::vector<Index> nodes = moving_nodes(estimate.direction);
  const std::string text = "the precision is too nearly singular for four digits to hold: " +
                           list_of_places("node", nodes.size()) + " can move almost freely";
  return {Cause::singular, text, std::move(nodes)};
}

/// Refuses a matrix of short entries if, in some component, every row sums to zero within their
/// rounding but not exactly. Rounding alone would then set that component's level and variance.
std::optional<NotPositiveDefinite> check_rounded_levels(const SparseMatrix& matrix, Tasks& tasks) {
  const StoredDigits digits(matrix);
  if (!digits.is_short()) return {};
  enum RowSum : char { zero, rounding, nonzero };
  constexpr double most_error = 1e-3;  // Spares most rows a look at their digits.
  Buffer<RowSum> sums(matrix.rows());
  const Index rounded_rows = sum_over(matrix.rows(), tasks, [&](Index j) {
    double sum = 0;
    double size = 0;
    for_column(matrix, j, [&](Node /*i*/, double value) {
      sum += value;
      size += std::abs(value);
    });
    sums[j] = std::abs(sum) <= exact_null_tolerance * size ? zero : nonzero;
    if (sums[j] == zero || std::abs(sum) > most_error * size) return 0;
    if (digits.error_of(diagonal_entry(matrix, j)) == 0) return 0;
    double error = 0;
    for_column(matrix, j, [&](Node /*i*/, double value) { error += digits.error_of(value); });
    if (std::abs(sum) <= error) sums[j] = rounding;
    return sums[j] == rounding ? 1 : 0;
  });
  if (rounded_rows == 0) return {};
  const Partition components = connected_components(matrix, tasks);
  std::vector<RowSum> worst(components.parts(), zero);
  for (Node i = 0; i < matrix.rows(); ++i) {
    worst[components.part_of(i)] = std::max(worst[components.part_of(i)], sums[i]);
  }
  const Index level = std::ranges::find(worst, rounding) - worst.begin();
  if (level == components.parts()) return {};
  std::vector<Index> nodes(components.size(level));
  for (Index k = 0; k < std::ssize(nodes); ++k)
    nodes[k] = components.item(components.start(level) + k);
  const std::string text = formatted(
      "the precision is singular, since its rows sum to zero within the digits of their entries: "
      "{} can move together freely",
      list_of_places("node", nodes.size()));
  return NotPositiveDefinite(Cause::singular, text, std::move(nodes));
}

}  // namespace

class Engine::Builder {
 public:
  Builder(Engine& engine, std::shared_ptr<Factor> factor, Need need, Tasks& tasks)
      : engine_(engine),
        definition_(engine.definition_),
        factor_(std::move(factor)),
        need_(need),
        tasks_(tasks),
        is_constrained_(definition_.independent_constraints() > 0 ||
                        has_wide_contributions(definition_)) {}

  Refusal build() {
    if (is_constrained_ || definition_.null_space) {
      plan_ = make_plan(definition_, tasks_);
    } else if (Refusal refusal = check_rounded_levels(*definition_.precision, tasks_)) {
      return refusal;
    }
    definition_ = recentred(std::move(definition_), plan_.offset, tasks_);
    const SparseMatrix gauge = plan_.groups ? plan_.gauge : no_columns(definition_.free_size());
    if (need_ != Need::any && gauge.columns() > 0) {
      return error_along_column(Cause::singular, gauge, 0);
    }
    // A round that fails may add pins, which call for another.
    do {
      gained_pins_ = false;
      Refusal refusal = factorise();
      if (!refusal && !gained_pins_) refusal = solve_and_check();
      if (refusal) return refusal;
      ++round_;
    } while (gained_pins_);

    auto base = std::make_shared<Base>();
    base->precision = definition_.precision;
    base->alterations = plan_.alterations;
    base->gauge = engine_.free_directions_ = gauge;
    base->factor = factor_;
    base->altered = std::move(altered_);
    if (need_ == Need::moments) base->variances.get([&] { return std::move(variances_); });
    engine_.known_directions_ = gauge.columns();
    engine_.base_ = std::move(base);
    return plan_.groups ? correct() : Refusal();
  }

 private:
  [[nodiscard]] bool may_pin() const {
    return round_ < most_rounds && (need_ == Need::any || is_constrained_);
  }

  /// @return whether the plan has gained pins.
  bool pin_more() {
    const bool was_unplanned = !plan_.groups;
    if (was_unplanned) plan_ = make_plan(definition_, tasks_);
    gained_pins_ = pin_weak_pivots(plan_, definition_, factor_->pivots(tasks_)) ||
                   (was_unplanned && !plan_.alterations.empty());
    return gained_pins_;
  }

  /// use(Λ̃), which is made anew each time rather than held beside a whole factor.
  template <class Use>
  auto with_altered(const Use& use) {
    if (plan_.alterations.empty()) return use(*definition_.precision);
    if (!factor_->is_whole()) return use(altered_);
    return use(plan_.alterations.applied_to(*definition_.precision, tasks_));
  }

  /// Factors Λ̃, with the forward half of the solve.
  Refusal factorise() {
    if (!plan_.alterations.empty() && !factor_->is_whole())
      altered_ = plan_.alterations.applied_to(*definition_.precision, tasks_);
    return with_altered([&](const SparseMatrix& matrix) -> Refusal {
      engine_.error_bound_ = dominance_bound(matrix, tasks_);
      if (needs_check() || plan_.groups) scales_ = rounding_scales(matrix, tasks_);
      lay_out_sides();
      const auto write = [&] { write_sides(); };
      const FirstSolve first{sides_, write};
      if (!factor_->factorise(matrix.values, tasks_, sides_.is_zero() ? nullptr : &first)) {
        NotPositiveDefinite error = explain_failure(*factor_, matrix, tasks_);
        if (error.cause() == Cause::singular && may_pin() && pin_more()) return {};
        return error;
      }
      if (is_constrained_ && round_ == 0) pin_more();
      return {};
    });
  }

  [[nodiscard]] bool needs_check() const { return !(engine_.error_bound_ <= clear_screen); }

  [[nodiscard]] std::optional<Correction> local(Statements statements) const {
    if (statements.variances.empty()) return {};
    return Correction(plan_.groups, std::move(statements));
  }

  /// One solve serves the mean, the local constraints, the pins and the probe.
  void lay_out_sides() {
    const Node size = definition_.free_size();
    sides_ = engine_.mean_ = solved_constraints_ = solved_releases_ = probe_ = {};
    if (plan_.groups) {
      constraints_ = local(constraint_statements(definition_, plan_.local_constraints, tasks_));
      releases_ = local(release_statements(plan_.alterations.pins, size));
    }
    const Index means = is_constrained_ || !definition_.linear.is_zero() ? definition_.channels : 0;
    const Index constraints = constraints_ ? constraints_->width() : 0;
    const Index releases = releases_ ? releases_->width() : 0;
    // The variances bound η for nothing, but too loosely for the tolerances of corrections.
    const bool has_probe = needs_check() && (need_ != Need::moments || plan_.groups);
    const Index width = means + constraints + releases + (has_probe ? 1 : 0);
    if (width == 0 || size == 0) return;
    if (width > 2) require_columns(width);

    sides_ = Columns(size, width);
    if (means > 0) engine_.mean_ = sides_.middle(0, means);
    if (constraints_) solved_constraints_ = sides_.middle(means, constraints);
    if (releases_) solved_releases_ = sides_.middle(means + constraints, releases);
    if (has_probe) probe_ = sides_.middle(width - 1, 1);
  }

  void write_sides() {
    if (!engine_.mean_.is_zero()) copy_columns(definition_.linear, engine_.mean_, tasks_);
    const auto write_rows = [&](const std::optional<Correction>& rows, const Columns& columns) {
      if (columns.is_zero()) return;
      copy_columns({}, columns, tasks_);
      rows->write_rows(columns);
    };
    write_rows(constraints_, solved_constraints_);
    write_rows(releases_, solved_releases_);
    if (!probe_.is_zero()) write_probe(scales_, probe_.data, tasks_);
  }

  Refusal solve_and_check() {
    if (need_ == Need::moments) {
      variances_.resize(definition_.free_size());
      factor_->inverse_diagonal(variances_, tasks_, sides_);
    } else if (!sides_.is_zero()) {
      factor_->correlate(sides_, tasks_);
    }
    return needs_check() && definition_.free_size() > 0 ? check() : Refusal();
  }

  void require_columns(Index width) const {
    const double bytes = sizeof(double) * static_cast<double>(width) * definition_.free_size();
    require_memory("the factorisation, with " + std::to_string(width) +
                       " dense columns for means and constraints,",
                   bytes, definition_.options);
  }

  /// is_accurate() against the prior and the observations themselves, which shows the digits that
  /// were lost in summing them as well.
  bool agrees_with_contributions(const ErrorEstimate& estimate, ApplyCovariance apply) const {
    const Contributions contributions = contributions_of(definition_);
    const auto multiply = [&](const MatrixSpan& columns) {
      for (Index c = 0; c < columns.columns; ++c) {
        ExtendedVector x(definition_.size);
        for (Node k = 0; k < columns.rows; ++k) x[definition_.node_at(k)] = -columns(k, c);
        std::ranges::transform(gradient_at(definition_, contributions, x, {}, tasks_),
                               columns.column(c), &Extended::high);
      }
    };
    return is_accurate(estimate, multiply, scales_, apply, tasks_);
  }

  /// Estimates the error of the factor. If Λ̃ is singular, adds pins where that is allowed.
  Refusal check() {
    if (probe_.is_zero()) {
      const auto variance = [&](Node i) { return variances_[i]; };
      engine_.error_bound_ = std::min(trace_bound(scales_, variance, tasks_), engine_.error_bound_);
      if (engine_.error_bound_ <= trusted_error) return {};
    } else {
      engine_.error_bound_ = screen(scales_, probe_.data, tasks_);
      if (engine_.error_bound_ <= clear_screen) return {};
    }
    const auto solve = [&](const MatrixSpan& columns) { factor_->solve(columns, tasks_); };
    ErrorEstimate estimate = estimate_error(scales_, solve, probe_.data, tasks_);
    engine_.error_bound_ = estimate.value;
    const auto holds = [&](const SparseMatrix& matrix) {
      return is_accurate(estimate, matrix, scales_, solve, tasks_);
    };
    if (estimate.value <= trusted_error) return {};
    const bool is_whole = plan_.alterations.empty() && !has_wide_contributions(definition_);
    if (is_whole ? agrees_with_contributions(estimate, solve) : with_altered(holds)) return {};
    if (may_pin()) {
      const auto farthest =
          std::ranges::max_element(estimate.direction, {}, [](double x) { return std::abs(x); });
      const auto node = static_cast<Node>(farthest - estimate.direction.begin());
      gained_pins_ = pin_more() || pin_nodes(plan_, definition_, {&node, 1});
      if (gained_pins_) return {};
    }
    return inaccuracy(std::move(estimate));
  }

  /// Constraints can hide that Λ is indefinite. For v = Λ̃⁻¹e_j at a pin, vᵀΛv ≤ v_j (1 − w v_j).
  Refusal check_pins_are_semidefinite() const {
    const Buffer<double> variances = releases_->row_variances(solved_releases_);
    const double tolerance = std::max(negative_fraction, negative_rounding * engine_.error_bound_);
    Buffer<double> sizes;
    for (std::size_t k = 0; k < variances.size(); ++k) {
      const auto [node, weight] = plan_.alterations.pins[k];
      const double excess = weight * variances[k] - 1;
      if (excess <= tolerance) continue;
      if (sizes.empty()) sizes = releases_->row_sizes(solved_releases_, *definition_.precision);
      const double rounding =
          std::max(short_entry_rounding, 2 * StoredDigits(*definition_.precision).relative_error());
      if (excess * variances[k] <= rounding * sizes[k]) continue;
      Buffer<double> direction(definition_.free_size(), 0.0);
      direction[node] = 1;
      factor_->solve(direction, tasks_);
      return error_along(Cause::indefinite, direction);
    }
    return {};
  }

  /// Absorbs a correction, given Λ̃⁻¹Cᵀ. @return the pins that could not be released.
  std::expected<Correction::Leftover, NotPositiveDefinite> absorb(Correction correction,
                                                                  const Columns& solved) {
    const bool widens = correction.widens();
    engine_.correct(solved, tasks_);
    Correction::Leftover leftover = engine_.absorb(std::move(correction), solved, scales_, tasks_);
    if (!widens && !leftover.rows.empty()) {
      engine_.lacks_digits_ = true;
      return std::unexpected(too_few_digits());
    }
    if (leftover.negative >= 0) {
      return std::unexpected(
          error_along_column(Cause::indefinite, leftover.directions, leftover.negative));
    }
    return leftover;
  }

  Refusal add_free_directions(const SparseMatrix& directions) {
    if (directions.columns() == 0) return {};
    if (need_ != Need::any) return error_along_column(Cause::singular, directions, 0);
    engine_.free_directions_ = side_by_side(engine_.free_directions_, directions, tasks_);
    return {};
  }

  Refusal absorb_globally(Statements statements) {
    if (statements.variances.empty()) return {};
    Correction correction(std::make_shared<const Partition>(definition_.free_size()),
                          std::move(statements));
    require_columns(correction.width());
    const Columns solved = engine_.solve_rows(correction, tasks_);
    const auto leftover = absorb(std::move(correction), solved);
    return leftover ? add_free_directions(leftover->directions) : leftover.error();
  }

  /// Releases the pins group by group. Those that must wait for the statements that span groups
  /// are appended to `later`.
  Refusal release_locally(Statements& later) {
    if (!releases_) return {};
    const auto kept = absorb(*std::move(releases_), solved_releases_);
    if (!kept) return kept.error();
    Index spanning = std::ssize(plan_.global_constraints);
    for (const auto& contribution : definition_.contributions)
      spanning += contribution->is_wide ? contribution->count() : 0;
    if (spanning == 0) return add_free_directions(kept->directions);
    if (std::ssize(kept->rows) - spanning > most_surplus_pins) {
      return error_along_column(Cause::singular, kept->directions, 0);
    }
    const Statements& pins = engine_.corrections_.back()->statements();
    later = concatenate(later, select(pins, kept->rows, tasks_), tasks_);
    return {};
  }

  /// Turns Λ̃⁻¹ into Σ: first within each group, then across them.
  Refusal correct() {
    // Corrections subtract from this mean, and constraints take their targets from the centre.
    engine_.size_in_solve_ = scaled_size(*definition_.precision, engine_.mean_, tasks_);
    if (definition_.constraints && !definition_.centre.is_zero()) {
      const Columns centre =
          definition_.numbering ? select_rows(definition_.centre, definition_.numbering->free_nodes)
                                : definition_.centre;
      engine_.size_in_solve_ += scaled_size(*definition_.precision, centre, tasks_);
    }
    if (Refusal refusal = releases_ ? check_pins_are_semidefinite() : Refusal()) return refusal;
    if (constraints_) {
      const auto leftover = absorb(*std::move(constraints_), solved_constraints_);
      if (!leftover) return leftover.error();
    }
    const Buffer<Node>& hubs = plan_.alterations.hubs;
    Statements releases = coupling_statements(*definition_.precision, hubs, -1, tasks_);
    if (Refusal refusal = release_locally(releases)) return refusal;
    Statements spanning =
        concatenate(constraint_statements(definition_, plan_.global_constraints, tasks_),
                    coupling_statements(*definition_.precision, hubs, 1, tasks_), tasks_);
    if (Refusal refusal = absorb_globally(std::move(spanning))) return refusal;
    for (const auto& contribution : definition_.contributions) {
      if (!contribution->is_wide) continue;
      Statements wide =
          contribution_statements(definition_, *contribution, definition_.centre, tasks_);
      if (Refusal refusal = absorb_globally(std::move(wide))) return refusal;
    }
    if (Refusal refusal = absorb_globally(std::move(releases))) return refusal;
    for (Index c = 0; !plan_.offset.is_zero() && c < plan_.offset.columns; ++c) {
      for (Index i = 0; i < plan_.offset.rows; ++i) engine_.mean_(i, c) += plan_.offset(i, c);
    }
    engine_.settle_determined_means();

    const bool is_as_factored = engine_.corrections_.empty() && plan_.alterations.empty();
    if (is_as_factored || engine_.error_bound_ <= trusted_error) return {};
    const auto apply = [&](const MatrixSpan& columns) {
      engine_.apply_covariance(columns, tasks_);
    };
    ErrorEstimate estimate = estimate_error(scales_, apply, nullptr, tasks_);
    estimate.value = std::max(estimate.value, std::min(engine_.error_bound_, 1.0));
    if (agrees_with_contributions(estimate, apply)) return {};
    return inaccuracy(std::move(estimate));
  }

  Engine& engine_;
  Definition definition_;  ///< The engine's, about a centre that is moved by the plan's offset.
  std::shared_ptr<Factor> factor_;
  Need need_;
  Tasks& tasks_;
  bool is_constrained_;  ///< Whether constraints or wide contributions may hold what Λ leaves free.
  int round_ = 0;
  bool gained_pins_ = false;  ///< Whether this round has added pins, and so must be repeated.
  Plan plan_;                 ///< Without groups, until something calls for a plan.
  Buffer<double> scales_;
  std::optional<Correction> constraints_;
  std::optional<Correction> releases_;
  SparseMatrix altered_;
  Columns sides_;  ///< The mean and the next three, side by side.
  Columns solved_constraints_;
  Columns solved_releases_;
  Columns probe_;
  Buffer<double> variances_;  ///< Of Λ̃⁻¹, for Need::moments.
};

Engine::Refusal Engine::build(std::shared_ptr<Factor> factor, Need need, Tasks& tasks) {
  return Builder(*this, std::move(factor), need, tasks).build();
}

}  // namespace gmrf
