// Pin, factor, check; then constrain and release the pins.
#include <cmath>
#include <optional>

#include "field/engine.hpp"
#include "gmrf/solver/analysis.hpp"
#include "solver/numeric/error_estimate.hpp"
#include "sparse/algebra.hpp"
#include "support/messages.hpp"

namespace gmrf {
namespace {

using Cause = NotPositiveDefinite::Cause;

/// Each round of pinning costs a factorisation, and one is nearly always enough.
constexpr int most_rounds = 6;
/// Releasing a pin leaves this fraction of its weight below zero only if Λ is indefinite, or if
/// rounding is to blame: that may reach this many times η.
constexpr double negative_fraction = 1e-6;
constexpr double negative_rounding = 100;
/// Entries that were stored in single precision, or printed with six digits, can leave a singular
/// matrix with vᵀΛv this far below zero, relative to Σ Λ_ii v_i².
constexpr double short_entry_rounding = 1e-5;
/// Pins that only global constraints could release are retried if they outnumber those by no more.
constexpr Index most_surplus_pins = 64;

[[noreturn]] void throw_along_column(Cause cause, const SparseMatrix& directions, Index column) {
  Buffer<double> steps(directions.rows(), 0.0);
  for_column(directions, column, [&](Node i, double step) { steps[i] = step; });
  throw_along(cause, steps);
}

[[noreturn]] void throw_inaccurate(ErrorEstimate estimate) {
  const auto is_finite = [](double step) { return std::isfinite(step); };
  if (!std::ranges::all_of(estimate.direction, is_finite)) {
    for (double& step : estimate.direction) step = is_finite(step) ? 0 : 1;
  }
  if (!(estimate.value <= 1)) throw_along(Cause::singular, estimate.direction);
  std::vector<Index> nodes = moving_nodes(estimate.direction);
  const std::string text = "the precision is too nearly singular for four digits to hold: " +
                           list_of_places("node", nodes.size()) + " can move almost freely";
  throw NotPositiveDefinite(Cause::singular, text, std::move(nodes));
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
        is_constrained_(definition_.independent_constraints() > 0) {}

  void build() {
    if (is_constrained_ || definition_.null_space) plan_ = make_plan(definition_, tasks_);
    definition_ = recentred(std::move(definition_), plan_.offset, tasks_);
    const SparseMatrix gauge = plan_.groups ? plan_.gauge : no_columns(definition_.free_size());
    if (need_ == Need::proper && gauge.columns() > 0) throw_along_column(Cause::singular, gauge, 0);
    for (int round = 0; !(factorise(round) && solve_and_check(round));) ++round;

    auto base = std::make_shared<Base>();
    base->precision = definition_.precision;
    base->alterations = plan_.alterations;
    base->gauge = engine_.free_directions_ = gauge;
    base->factor = factor_;
    base->is_determined.resize(definition_.free_size());
    engine_.for_each_determined([&](Node node, Node /*row*/) { base->is_determined[node] = true; });
    engine_.base_ = std::move(base);
    if (plan_.groups) correct();
  }

 private:
  [[nodiscard]] bool may_pin(int round) const {
    return round < most_rounds && (need_ == Need::any || is_constrained_);
  }

  /// @return whether the plan has gained pins.
  bool pin_more() {
    const bool was_unplanned = !plan_.groups;
    if (was_unplanned) plan_ = make_plan(definition_, tasks_);
    return pin_weak_pivots(plan_, definition_, factor_->pivots(tasks_)) ||
           (was_unplanned && !plan_.alterations.empty());
  }

  /// use(Λ̃), which is made anew each time rather than held beside the factor.
  template <class Use>
  bool with_altered(const Use& use) {
    if (plan_.alterations.empty()) return use(*definition_.precision);
    return use(plan_.alterations.applied_to(*definition_.precision, tasks_));
  }

  /// @return false if it must be done again, with the new pins.
  bool factorise(int round) {
    return with_altered([&](const SparseMatrix& matrix) {
      if (!factor_->factorise(matrix.values, tasks_)) {
        try {
          throw_not_positive_definite(*factor_, matrix, tasks_);
        } catch (const NotPositiveDefinite& error) {
          if (error.cause() == Cause::indefinite || !may_pin(round) || !pin_more()) throw;
          return false;
        }
      }
      if (is_constrained_ && round == 0 && pin_more()) return false;
      engine_.error_bound_ = dominance_bound(matrix, tasks_);
      if (needs_probe() || plan_.groups) scales_ = rounding_scales(matrix, tasks_);
      return true;
    });
  }

  [[nodiscard]] bool needs_probe() const { return !(engine_.error_bound_ <= clear_screen); }

  [[nodiscard]] std::optional<Correction> local(Statements statements) const {
    if (statements.variances.empty()) return {};
    return Correction(plan_.groups, std::move(statements));
  }

  /// One solve serves the mean, the local constraints, the pins and the probe.
  /// @return false if it must all be done again, with the new pins.
  bool solve_and_check(int round) {
    const Node size = definition_.free_size();
    if (plan_.groups) {
      constraints_ = local(constraint_statements(definition_, plan_.local_constraints, tasks_));
      releases_ = local(release_statements(plan_.alterations.pins, size));
    }
    const Index means = is_constrained_ || !definition_.linear.is_zero() ? definition_.channels : 0;
    const Index constraints = constraints_ ? constraints_->width() : 0;
    const Index releases = releases_ ? releases_->width() : 0;
    const bool has_probe = needs_probe();
    const Index width = means + constraints + releases + (has_probe ? 1 : 0);
    if (width == 0 || size == 0) return true;
    if (width > 2) require_columns(width);

    const Columns block(size, width);
    if (means > 0) copy_columns(definition_.linear, engine_.mean_ = block.middle(0, means), tasks_);
    copy_columns({}, block.middle(means, constraints + releases), tasks_);
    if (constraints_)
      constraints_->write_rows(solved_constraints_ = block.middle(means, constraints));
    if (releases_)
      releases_->write_rows(solved_releases_ = block.middle(means + constraints, releases));
    if (has_probe) write_probe(scales_, block.column(width - 1), tasks_);
    factor_->solve(block, tasks_);
    return !has_probe || check(block.column(width - 1), round);
  }

  void require_columns(Index width) const {
    const double bytes = sizeof(double) * static_cast<double>(width) * definition_.free_size();
    require_memory("the factorisation, with " + std::to_string(width) +
                       " dense columns for means and constraints,",
                   bytes + Analysis(factor_->structure(), definition_.options).peak_memory(),
                   definition_.options);
  }

  /// @return false if Λ̃ is singular, and pins have been added.
  bool check(const double* solved_probe, int round) {
    engine_.error_bound_ = screen(scales_, solved_probe, tasks_);
    if (engine_.error_bound_ <= clear_screen) return true;
    const auto solve = [&](const MatrixSpan& columns) { factor_->solve(columns, tasks_); };
    ErrorEstimate estimate = estimate_error(scales_, solve, solved_probe, tasks_);
    engine_.error_bound_ = estimate.value;
    const auto holds = [&](const SparseMatrix& matrix) {
      return is_accurate(estimate, matrix, scales_, solve, tasks_);
    };
    if (estimate.value <= trusted_error || with_altered(holds)) return true;
    if (may_pin(round)) {
      const auto farthest =
          std::ranges::max_element(estimate.direction, {}, [](double x) { return std::abs(x); });
      const auto node = static_cast<Node>(farthest - estimate.direction.begin());
      if (pin_more() || pin_nodes(plan_, definition_, {&node, 1})) return false;
    }
    throw_inaccurate(std::move(estimate));
  }

  /// Constraints can hide that Λ is indefinite. For v = Λ̃⁻¹e_j at a pin, vᵀΛv ≤ v_j (1 − w v_j).
  void check_pins_are_semidefinite() const {
    const Buffer<double> variances = releases_->row_variances(solved_releases_);
    const double tolerance = std::max(negative_fraction, negative_rounding * engine_.error_bound_);
    Buffer<double> sizes;
    for (std::size_t k = 0; k < variances.size(); ++k) {
      const auto [node, weight] = plan_.alterations.pins[k];
      const double excess = weight * variances[k] - 1;
      if (excess <= tolerance) continue;
      if (sizes.empty()) sizes = releases_->row_sizes(solved_releases_, *definition_.precision);
      if (excess * variances[k] <= short_entry_rounding * sizes[k]) continue;
      Buffer<double> direction(definition_.free_size(), 0.0);
      direction[node] = 1;
      factor_->solve(direction, tasks_);
      throw_along(Cause::indefinite, direction);
    }
  }

  /// Absorbs a correction, given Λ̃⁻¹Cᵀ. @return the pins that could not be released.
  Correction::Leftover absorb(Correction correction, const Columns& solved) {
    const bool widens = correction.widens();
    engine_.correct(solved, tasks_);
    Correction::Leftover leftover = engine_.absorb(std::move(correction), solved, scales_, tasks_);
    if (!widens && !leftover.rows.empty()) {
      throw InvalidInput(
          "the constraints are too nearly dependent for double precision, given how "
          "widely the variances of their nodes differ");
    }
    if (leftover.negative >= 0) {
      throw_along_column(Cause::indefinite, leftover.directions, leftover.negative);
    }
    return leftover;
  }

  void add_free_directions(const SparseMatrix& directions) {
    if (directions.columns() == 0) return;
    if (need_ == Need::proper) throw_along_column(Cause::singular, directions, 0);
    engine_.free_directions_ = side_by_side(engine_.free_directions_, directions, tasks_);
  }

  void absorb_globally(Statements statements) {
    if (statements.variances.empty()) return;
    Correction correction(std::make_shared<const Partition>(definition_.free_size()),
                          std::move(statements));
    require_columns(correction.width());
    const Columns solved = engine_.solve_rows(correction, tasks_);
    add_free_directions(absorb(std::move(correction), solved).directions);
  }

  void correct() {
    if (releases_) check_pins_are_semidefinite();
    if (constraints_) absorb(*std::move(constraints_), solved_constraints_);
    const Buffer<Node>& hubs = plan_.alterations.hubs;
    Statements releases = coupling_statements(*definition_.precision, hubs, -1, tasks_);
    if (releases_) {
      const Correction::Leftover kept = absorb(*std::move(releases_), solved_releases_);
      const Index surplus = std::ssize(kept.rows) - std::ssize(plan_.global_constraints);
      if (plan_.global_constraints.empty()) {
        add_free_directions(kept.directions);
      } else if (surplus > most_surplus_pins) {
        throw_along_column(Cause::singular, kept.directions, 0);
      } else {
        const Statements& pins = engine_.corrections_.back()->statements();
        releases = concatenate(releases, select(pins, kept.rows, tasks_), tasks_);
      }
    }
    absorb_globally(
        concatenate(constraint_statements(definition_, plan_.global_constraints, tasks_),
                    coupling_statements(*definition_.precision, hubs, 1, tasks_), tasks_));
    absorb_globally(std::move(releases));
    for (Index c = 0; !plan_.offset.is_zero() && c < plan_.offset.columns; ++c) {
      for (Index i = 0; i < plan_.offset.rows; ++i) engine_.mean_(i, c) += plan_.offset(i, c);
    }
    engine_.settle_determined_means();

    if (engine_.corrections_.empty() || engine_.error_bound_ <= trusted_error) return;
    const auto apply = [&](const MatrixSpan& columns) {
      engine_.apply_covariance(columns, tasks_);
    };
    ErrorEstimate estimate = estimate_error(scales_, apply, nullptr, tasks_);
    estimate.value = std::max(estimate.value, std::min(engine_.error_bound_, 1.0));
    if (!is_accurate(estimate, *definition_.precision, scales_, apply, tasks_))
      throw_inaccurate(std::move(estimate));
  }

  Engine& engine_;
  Definition definition_;  ///< The engine's, about a centre that is moved by the plan's offset.
  std::shared_ptr<Factor> factor_;
  Need need_;
  Tasks& tasks_;
  bool is_constrained_;
  Plan plan_;  ///< Without groups, until something calls for a plan.
  Buffer<double> scales_;
  std::optional<Correction> constraints_;
  std::optional<Correction> releases_;
  Columns solved_constraints_;
  Columns solved_releases_;
};

Engine::Engine(Definition definition, std::shared_ptr<Factor> factor, Need need, Tasks& tasks)
    : definition_(std::move(definition)) {
  try {
    Builder(*this, std::move(factor), need, tasks).build();
  } catch (const NotPositiveDefinite& error) {
    std::vector<Index> nodes = error.places();
    for (Index& node : nodes) node = definition_.node_at(node);
    throw NotPositiveDefinite(error.cause(), error.text(), std::move(nodes));
  }
}

}  // namespace gmrf
