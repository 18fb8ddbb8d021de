#include "distributed/engine.hpp"

#include <algorithm>
#include <cmath>

#include "distributed/noise.hpp"
#include "support/scramble.hpp"

namespace gmrf::distributed {
namespace {

using Cause = NotPositiveDefinite::Cause;

/// Multigrid that needs more has failed. PETSc's option ksp_max_it overrides it.
constexpr PetscInt default_most_iterations = 2000;

/// A direction v with |vᵀΛv| below this fraction of Σ Λ_ii v_i² is free, to within rounding.
constexpr double flat_curvature = 1e-14;

/// A matrix that is diagonally dominant by this margin needs no probe to show that it is definite.
constexpr double safe_margin = 1e-10;

/// A free direction holds about 1/√n of a random probe, which this resolves for any n in reach.
constexpr double probe_tolerance = 1e-8;
constexpr std::uint64_t probe_key = 2;

/// If the probe takes more iterations than this, the preconditioner is changed: to the incomplete
/// root, or to multigrid around the root, which needs 10 to 30 iterations at three times the cost.
constexpr PetscInt patience = 60;

/// The costs of an iteration, relative to one with a light cycle.
constexpr double incomplete_cycles = 0.2;
constexpr double thorough_cycles = 2;
constexpr double combined_cycles = 6;

/// Powers of two up to this one have a reciprocal.
constexpr int widest_exponent = 1022;

/// The node of the field at which `values`, in the system's numbering, are largest in size.
Index node_of_largest(const System& system, Vec values) {
  const Handle<Vec> spread = times(system.placement, values);
  check(VecAbs(spread));
  PetscInt node = 0;
  double largest = 0;
  check(VecMax(spread, &node, &largest));
  return node;
}

/// The preconditioner that PETSc's options name, or "".
std::string chosen_type(const std::string& prefix) {
  std::string name(PETSC_MAX_PATH_LEN, '\0');
  check(PetscOptionsGetString(nullptr, prefix.empty() ? nullptr : prefix.c_str(), "-pc_type",
                              name.data(), name.size(), nullptr));
  return name.substr(0, name.find('\0'));
}

KSPConvergedReason outcome_of(KSP solver) {
  KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
  check(KSPGetConvergedReason(solver, &reason));
  return reason;
}

}  // namespace

Engine::Engine(const Definition& field)
    : field_(field), system_(build_system(field)), entries_(entry_count(system_.matrix)) {
  if (row_count(system_.matrix) == 0) return;
  check_diagonal();
  double largest = 0;
  check(VecNorm(diagonal_of(system_.matrix), NORM_INFINITY, &largest));
  diagonal_exponent_ = std::ilogb(largest);
  const Dominance dominance = dominance_of(system_.matrix);
  const bool is_dominant = !dominance.first_weak_row;
  const std::string chosen = chosen_type(field.settings.prefix);
  use(multigrid(system_.matrix, is_dominant ? Cycle::light : Cycle::thorough,
                field.settings.prefix),
      chosen.empty() ? "multigrid" : chosen, is_dominant ? 1 : thorough_cycles);
  if (dominance.margin > safe_margin) return;
  if (!is_dominant && chosen.empty()) root_ = RootPreconditioner::find(field, system_);
  choose_by_probing(is_dominant);
}

void Engine::check_diagonal() const {
  const Handle<Vec> diagonal = diagonal_of(system_.matrix);
  const auto first_where = [&](const auto& is_faulty) -> std::optional<Index> {
    const Handle<Vec> marks = copy_of(diagonal);
    for (double& value : Writing(marks)) value = is_faulty(value) ? 1 : 0;
    if (dot(marks, marks) == 0) return std::nullopt;
    return node_of_largest(system_, marks);
  };
  if (const auto node = first_where([](double value) { return std::isinf(value); })) {
    throw InvalidInput("the precision of node {} overflows", {*node});
  }
  if (const auto node = first_where([](double value) { return value < 0; })) {
    throw NotPositiveDefinite(
        Cause::indefinite,
        "the precision is not positive definite: node {} has a negative diagonal entry", {*node});
  }
  if (const auto node = first_where([](double value) { return value == 0; })) {
    throw NotPositiveDefinite(
        Cause::singular, "the precision is singular: node {} has a zero diagonal entry", {*node});
  }
}

/// A singular system with a consistent right-hand side converges like any other. A random one is
/// not consistent: it fails, or its solution grows along the free direction.
void Engine::choose_by_probing(bool is_dominant) {
  const Handle<Vec> solution = zeros(system_.matrix);
  check(VecSet(solution, 1));
  refuse_if_flat(solution);  // The commonest free direction costs no iterations.

  const Handle<Vec> probe = diagonal_of(system_.matrix);
  check(VecSqrtAbs(probe));
  check(VecPointwiseMult(probe, probe, normals(system_.matrix, probe_key)));
  const bool has_converged = (root_ && try_root(probe, solution)) ||
                             iterate(probe, solution, probe_tolerance, most_iterations_);
  refuse_if_flat(solution);
  if (has_converged) return;

  const KSPConvergedReason reason = outcome_of(solver_);
  if (reason != KSP_DIVERGED_INDEFINITE_MAT && reason != KSP_DIVERGED_INDEFINITE_PC) {
    refuse_unconverged();
  }
  if (is_dominant || field_.root != nullptr) {
    throw NotPositiveDefinite(Cause::singular, "the precision is singular, or too nearly so", {});
  }
  throw NotPositiveDefinite(Cause::indefinite,
                            "the precision is not positive definite: conjugate gradients met a "
                            "direction without positive curvature",
                            {});
}

/// Returns whether a trial converged, and otherwise leaves the last resort in use.
bool Engine::try_root(Vec probe, Vec solution) {
  PC current = nullptr;
  check(KSPGetPC(solver_, &current));
  const Handle<PC> plain(current);
  const bool is_prior = dot(field_.weights, field_.weights) == 0 && field_.designs.empty() &&
                        row_count(system_.matrix) == row_count(field_.prior);
  const bool starts_with_root = is_prior && !root_->is_incomplete();
  if (starts_with_root) use(root_->around(nullptr), "root", thorough_cycles);
  if (iterate(probe, solution, probe_tolerance, patience)) {
    if (!starts_with_root) root_.reset();
    return true;
  }
  if (!root_->is_incomplete()) {
    use(root_->around(plain), "multigrid+root", combined_cycles);
    return false;
  }
  use(root_->around(nullptr), "incomplete root", incomplete_cycles);
  if (iterate(probe, solution, probe_tolerance, most_iterations_ / 2)) return true;
  use(plain, "multigrid", thorough_cycles);
  root_.reset();
  return false;
}

void Engine::refuse_if_flat(Vec direction) const {
  const Handle<Vec> scaled = diagonal_of(system_.matrix);
  check(VecPointwiseMult(scaled, scaled, direction));
  const double curvature = dot(direction, times(system_.matrix, direction));
  if (!(std::abs(curvature) < flat_curvature * dot(direction, scaled))) return;
  throw NotPositiveDefinite(
      Cause::singular, "the precision is singular: node {} and others can move together freely",
      {node_of_largest(system_, direction)});
}

void Engine::use(PC preconditioner, const std::string& name, double cycles) {
  solver_ = conjugate_gradients(system_.matrix, preconditioner, field_.settings.tolerance,
                                default_most_iterations);
  check(KSPSetOptionsPrefix(solver_, field_.settings.prefix.c_str()));
  check(KSPSetFromOptions(solver_));
  check(KSPGetTolerances(solver_, &tolerance_, nullptr, nullptr, &most_iterations_));
  report_.preconditioner = name;
  cycles_ = cycles;
}

bool Engine::iterate(Vec right_hand_side, Vec solution, double tolerance, PetscInt limit) {
  check(KSPSetTolerances(solver_, tolerance, PETSC_DEFAULT, PETSC_DEFAULT, limit));
  check(KSPSolve(solver_, right_hand_side, solution));
  PetscInt iterations = 0;
  check(KSPGetIterationNumber(solver_, &iterations));
  report_.iterations = static_cast<int>(iterations);
  // A method that makes a set number of steps has not tested its answer.
  return outcome_of(solver_) > 0 && outcome_of(solver_) != KSP_CONVERGED_ITS;
}

void Engine::refuse_unconverged() const {
  const std::string option = "-" + field_.settings.prefix;
  throw SolverNotConverged("the solver did not converge in " + std::to_string(report_.iterations) +
                           " iterations (" + KSPConvergedReasons[outcome_of(solver_)] +
                           "): the precision may be singular, or need another " + option +
                           "pc_type or a larger " + option + "ksp_max_it");
}

Handle<Vec> Engine::solve(Vec right_hand_side, double tolerance) {
  Handle<Vec> solution = zeros(system_.matrix);
  double largest = 0;
  check(VecNorm(right_hand_side, NORM_INFINITY, &largest));
  report_.iterations = 0;
  if (largest == 0) return solution;
  // The iteration squares the solution, so that is brought near 1 by a power of two.
  const double unit = std::ldexp(
      1.0, std::clamp(std::ilogb(largest) - diagonal_exponent_, -widest_exponent, widest_exponent));
  const Handle<Vec> scaled = copy_of(right_hand_side);
  check(VecScale(scaled, 1 / unit));
  if (!iterate(scaled, solution, tolerance, most_iterations_)) refuse_unconverged();
  check(VecScale(solution, unit));
  check(VecNorm(solution, NORM_INFINITY, &largest));
  if (std::isinf(largest))
    throw InvalidInput("the solution at node {} overflows double precision; change the units",
                       {node_of_largest(system_, solution)});
  return solution;
}

Handle<Vec> Engine::draw(std::uint64_t seed, Index index, double tolerance) {
  const std::uint64_t key = scramble(scramble(seed) + static_cast<std::uint64_t>(index));
  return solve(transpose_times(system_.placement, draw_noise(field_, key)), tolerance);
}

}  // namespace gmrf::distributed
