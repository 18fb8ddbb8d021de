// What an engine does when double precision may not have been enough: it refines the mean, or hands
// the field to ExtendedEngine.
#include <ranges>

#include "field/engine.hpp"
#include "solver/numeric/error_estimate.hpp"

namespace gmrf {
namespace {

/// Refinement ends with a step whose square, in standard deviations, is below the first of these;
/// or else with one below the second fraction of each node's value, which no double can show.
constexpr double settled_energy = 1e-10;
constexpr double invisible_step = 1e-19;
/// Each step gains at least four digits.
constexpr int most_refinements = 12;
/// Observations within this ratio of the prior's precision lose few digits when they are added.
constexpr double balanced_ratio = 1e2;
/// Beyond this ratio, corrections may cancel most digits of a variance.
constexpr double cancelling_ratio = 1e4;
/// Up to this many operations, a factorisation in 32 digits takes about a second.
constexpr double quick_extended_flops = 1e8;

/// Moves each constraint's pivot so that x meets it. A row holds only the pivots of later rows.
void meet_constraints(const Definition& definition, Index channel, std::span<Extended> x) {
  for (Node row = definition.independent_constraints() - 1; row >= 0; --row) {
    const Constraints& constraints = *definition.constraints;
    Extended gap = constraints.basis_values.at(row, channel);
    for_column(constraints.basis, row,
               [&](Node i, double weight) { gap -= weight * x[definition.node_at(i)]; });
    x[definition.node_at(constraints.pivots[row])] += gap;
  }
}

/// Subtracts the forces Cᵀλ that the constraints balance. Σ ignores them, but not their rounding.
void remove_reactions(const Definition& definition, std::span<Extended> gradient) {
  for (Node row = 0; row < definition.independent_constraints(); ++row) {
    const Extended reaction = gradient[definition.constraints->pivots[row]];
    for_column(definition.constraints->basis, row,
               [&](Node i, double weight) { gradient[i] -= weight * reaction; });
  }
}

}  // namespace

bool Engine::settle_mean(Tasks& tasks) {
  if (mean_.is_zero() || sloping_direction() >= 0) return true;
  const double size =
      size_in_solve_ + definition_.rounded_size + scaled_size(*definition_.precision, mean_, tasks);
  // A mean that overflows is reported as that by the question.
  return is_mean_trusted(error_bound_ * (1 + shrinkage_), size) || !all_finite(mean_, tasks) ||
         refine_mean(tasks);
}

// Newton's method, x ← x + Σ ∇log p(x), with x and the gradient in extended precision. A step s for
// the gradient r moves no combination of nodes by more than √(sᵀr) of its standard deviation.
bool Engine::refine_mean(Tasks& tasks) {
  const Contributions contributions = contributions_of(definition_);
  const Columns centre(definition_.size, definition_.channels);
  const Columns mean(definition_.free_size(), definition_.channels);
  for (Index c = 0; c < definition_.channels; ++c) {
    ExtendedVector x(definition_.size);
    for (Node node = 0; node < definition_.size; ++node) x[node] = mean_of(node, c);
    meet_constraints(definition_, c, x);
    bool is_settled = false;
    for (int round = 0; round < most_refinements && !is_settled; ++round) {
      ExtendedVector gradient = gradient_at(definition_, contributions, x, c, tasks);
      if (round == 0 && is_negligible(gradient, tasks)) {
        is_settled = true;
        break;
      }
      remove_reactions(definition_, gradient);
      const auto [step, doubt] = newton_step(gradient, tasks);
      double energy = 0;
      bool is_invisible = true;
      for (Node k = 0; k < std::ssize(step); ++k) {
        const Extended move = step[k];
        const Extended value = x[definition_.node_at(k)] += move;
        energy += (move * gradient[k]).high;
        is_invisible &= std::abs(move.high) <= invisible_step * std::abs(value.high);
      }
      meet_constraints(definition_, c, x);
      is_settled = doubt <= settled_energy && (is_invisible || std::abs(energy) <= settled_energy);
    }
    if (!is_settled) return false;
    std::ranges::transform(x, centre.column(c), &Extended::high);
    for (Node k = 0; k < mean.rows; ++k) mean(k, c) = x[definition_.node_at(k)].low;
  }
  centre_ = centre;
  mean_ = mean;
  is_refined_ = true;
  return true;
}

// √(rᵀΣr) ≤ Σ |r_j| sd_j, so known variances can spare the step.
bool Engine::is_negligible(const ExtendedVector& gradient, Tasks& tasks) const {
  const Buffer<double>* variances = base_ ? base_->variances.peek() : nullptr;
  if (variances == nullptr || !corrections_.empty()) return false;
  const double error = sum_over(std::ssize(gradient), tasks, [&](Index j) {
    return std::abs(gradient[j].high) * std::sqrt((*variances)[j]);
  });
  return error <= trusted_mean_error;
}

// The corrections subtract from Λ̃⁻¹r, so the rounding of sᵀr is relative to rᵀΛ̃⁻¹r.
Engine::NewtonStep Engine::newton_step(const ExtendedVector& gradient, Tasks& tasks) const {
  ExtendedVector step = gradient;
  const auto doubt_of = [&](const auto& solved, double unit) {
    double energy = 0;
    for (std::size_t k = 0; k < gradient.size(); ++k) energy += (gradient[k] * solved[k]).high;
    return unit * std::abs(energy);
  };
  if (extended_) {
    extended_->solve(step);
    const double doubt = doubt_of(step, extended_epsilon);
    extended_->apply_updates(step);
    return {std::move(step), doubt};
  }
  Buffer<double> rounded(step.size());
  std::ranges::transform(gradient, rounded.begin(), &Extended::high);
  base_->factor->solve(rounded, tasks);
  const double doubt = doubt_of(rounded, epsilon);
  correct(rounded, tasks);
  std::ranges::copy(rounded, step.begin());
  return {std::move(step), doubt};
}

Engine::Refusal Engine::review(const Refusal& refusal,
                               const std::shared_ptr<const Structure>& structure, Need need,
                               Tasks& tasks) {
  // The sum of a prior and very unequal observations can look singular although it is not. Balanced
  // observations have the same free directions, and show them in double precision.
  const bool looks_singular = refusal || found_directions() > 0;
  Contributions balanced =
      looks_singular ? balanced_contributions(definition_, balanced_ratio) : Contributions();
  if (!balanced.empty()) {
    Definition milder = definition_;
    auto precision = std::make_shared<SparseMatrix>(*definition_.precision);
    std::ranges::transform(summed_precision(milder, balanced), precision->values.begin(),
                           &Extended::high);
    milder.precision = std::move(precision);
    milder.contributions = std::move(balanced);
    milder.linear = {};
    Engine twin(std::move(milder));
    Refusal cause = twin.build(
        std::make_shared<Factor>(structure, definition_.options, Keep::what_fits), need, tasks);
    if (cause && !twin.lacks_digits_) return cause;
    if (twin.is_proper()) return extend(structure, tasks);
    if (!refusal && twin.rank() != rank()) return too_few_digits();
  }
  if (refusal) return lacks_digits_ && is_proper() ? extend(structure, tasks) : refusal;
  // Measuring the error looks along one direction only, so unequal observations, which can make
  // many weak ones, do not rely on it where 32 digits are cheap.
  if (error_bound_ > four_digits && is_proper() && structure->flops <= quick_extended_flops &&
      !balanced_contributions(definition_, balanced_ratio).empty() && !extend(structure, tasks)) {
    return {};
  }
  if (settle_mean(tasks)) return {};
  if (is_proper()) return extend(structure, tasks);
  is_mean_lost_ = true;
  return {};
}

Engine::Refusal Engine::extend(const std::shared_ptr<const Structure>& structure, Tasks& tasks) {
  Engine extended(definition_);
  extended.extended_ = ExtendedEngine::make(definition_, structure, tasks);
  if (!extended.extended_ || !extended.refine_mean(tasks)) return too_few_digits();
  *this = std::move(extended);
  return {};
}

NotPositiveDefinite too_few_digits() {
  return {NotPositiveDefinite::Cause::singular,
          "the prior, observations and constraints differ too widely in precision for four digits "
          "to hold. State an exact value as a fix or a constraint, and leave out or tighten an "
          "observation that says almost nothing",
          {}};
}

// Corrections subtract from the variances of Λ̃⁻¹. Under constraints alone, pins keep what is left
// from being a small difference of large numbers, but tight or wide observations can defeat them.
bool Engine::may_cancel() const {
  return !corrections_.empty() && is_proper() &&
         (has_wide_contributions(definition_) ||
          !balanced_contributions(definition_, cancelling_ratio).empty());
}

bool Engine::has_cancelled(double variance, double largest) const {
  return variance * trusted_error < largest * std::max(1e3 * epsilon, 1e-2 * error_bound_);
}

const ExtendedEngine& Engine::extended_on_demand(Tasks& tasks) const {
  const auto& engine = fallback_->engine.get(
      [&] { return ExtendedEngine::make(definition_, base_->factor->structure(), tasks); });
  if (!engine) throw too_few_digits();
  return *engine;
}

const ExtendedEngine* Engine::extended_covariance(Tasks& tasks) const {
  if (extended_) return extended_.get();
  const bool is_needed = fallback_->is_needed.get([&] {
    if (!may_cancel()) return false;
    Buffer<double> variances = base_variances(tasks);
    Buffer<double> largest = variances;
    for (const auto& correction : corrections_) {
      correction->add_variances(0, variances);
      std::ranges::transform(variances, largest, largest.begin(), std::ranges::max);
    }
    return std::ranges::any_of(first_nodes(std::ssize(variances)), [&](Node i) {
      return !is_determined_[i] && has_cancelled(variances[i], largest[i]);
    });
  });
  return is_needed ? &extended_on_demand(tasks) : nullptr;
}

}  // namespace gmrf
