// Rounds of NLopt's SLSQP, each in coordinates that make the information the identity. A
// round's first step is then Newton's, and its BFGS updates learn what that matrix misses. A round
// stays within a box, and ends when it has gone so far that the information needs renewing.
#include "inference/search.hpp"

#include <nlopt.h>

#include "sparse/dense_algebra.hpp"
#include "support/format.hpp"

namespace gmrf {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Half the width of the box, on the scales of search.
constexpr double first_radius = 1;
constexpr double largest_radius = 4;
constexpr double smallest_radius = 1e-4;
/// The information is renewed when a coordinate has moved this far.
constexpr double stale_distance = 0.3;
/// Keeps the information positive definite along a ridge: a fraction of its diagonal, and a floor.
constexpr double ridge_fraction = 1e-7;
constexpr double least_curvature = 1e-12;
/// Changes below this fraction of the log-likelihood are rounding.
constexpr double rounding_fraction = 1e-13;
/// SLSQP accepts a step that gains this fraction of what the slope promises, and otherwise shortens
/// it.
constexpr double sufficient_fraction = 0.1;
constexpr int most_rejections = 3;

/// Whether the slope along coordinate k outweighs the curvature, as it does on the way to a limit.
bool is_flat(const Optimum& at, Index k) {
  return std::abs(at.gradient[k]) > first_radius * at.information(k, k);
}

/// One run of SLSQP, which moves `best`.
class SearchRound {
 public:
  enum class End { converged, moved, stuck };

  SearchRound(Objective& objective, Optimum& best, double radius, const Stopping& stopping)
      : objective_(objective),
        best_(best),
        stopping_(stopping),
        centre_(best.point),
        first_value_(best.value),
        lower_(objective.box().lower.cwiseMax((centre_.array() - radius).matrix())),
        upper_(objective.box().upper.cwiseMin((centre_.array() + radius).matrix())) {
    MatrixXd root = best.information;
    for (Index k = 0; k < size(); ++k) {
      root(k, k) = std::max({root(k, k) * (1 + ridge_fraction), least_curvature,
                             std::abs(best.gradient[k]) / largest_radius});
    }
    const VectorXd diagonal = root.diagonal();
    if (dense_cholesky(root) < size()) root = diagonal.cwiseSqrt().asDiagonal();
    basis_.setIdentity(size(), size());
    solve_lower_transposed(root, basis_);
  }

  End run() {
    const auto count = static_cast<unsigned>(size());
    const std::unique_ptr<nlopt_opt_s, decltype(&nlopt_destroy)> owner(
        nlopt_create(NLOPT_LD_SLSQP, count), nlopt_destroy);
    optimiser_ = owner.get();
    if (optimiser_ == nullptr) throw std::bad_alloc();
    nlopt_set_min_objective(optimiser_, call_objective, this);
    nlopt_add_inequality_mconstraint(optimiser_, 2 * count, call_box, this, nullptr);
    nlopt_set_maxeval(optimiser_, stopping_.most_evaluations);
    VectorXd whitened = VectorXd::Zero(size());
    double least = 0;
    nlopt_optimize(optimiser_, whitened.data(), &least);
    if (failure_) std::rethrow_exception(failure_);
    if (has_converged_) return End::converged;
    return best_.value > first_value_ ? End::moved : End::stuck;
  }

  /// What the first step was expected to gain.
  [[nodiscard]] double first_promise() const { return first_promise_; }
  [[nodiscard]] bool has_rejected() const { return rejections_ > 0; }

 private:
  [[nodiscard]] Index size() const { return centre_.size(); }

  static double call_objective(unsigned /*size*/, const double* whitened, double* gradient,
                               void* self) {
    SearchRound& round = *static_cast<SearchRound*>(self);
    try {
      const VectorXd point =
          round.centre_ + round.basis_ * Eigen::Map<const VectorXd>(whitened, round.size());
      const double value = round.visit(point.cwiseMax(round.lower_).cwiseMin(round.upper_));
      // After a rejected step, SLSQP does not use the gradient.
      if (gradient != nullptr) {
        Eigen::Map<VectorXd>(gradient, round.size()) =
            -round.basis_.transpose() * round.best_.gradient;
      }
      return round.first_value_ - value;
    } catch (...) {  // Nothing may be thrown through C.
      round.failure_ = std::current_exception();
      return round.stop();
    }
  }

  /// The faces of the box, each as a distance in whitened coordinates.
  static void call_box(unsigned /*faces*/, double* excess, unsigned /*size*/,
                       const double* whitened, double* gradients, void* self) {
    const SearchRound& round = *static_cast<const SearchRound*>(self);
    const Index size = round.size();
    const VectorXd step = round.basis_ * Eigen::Map<const VectorXd>(whitened, size);
    for (Index k = 0; k < size; ++k) {
      const double length = round.basis_.row(k).norm();
      excess[2 * k] = (step[k] - (round.upper_[k] - round.centre_[k])) / length;
      excess[2 * k + 1] = (round.lower_[k] - round.centre_[k] - step[k]) / length;
      for (Index j = 0; gradients != nullptr && j < size; ++j) {
        gradients[2 * k * size + j] = round.basis_(k, j) / length;
        gradients[(2 * k + 1) * size + j] = -round.basis_(k, j) / length;
      }
    }
  }

  double stop() {
    nlopt_force_stop(optimiser_);
    return best_.value;
  }

  /// The value at a point that SLSQP proposes.
  double visit(const VectorXd& point) {
    if (point == best_.point) return best_.value;
    // A full quasi-Newton step gains half of what the slope promises.
    const double promise = best_.gradient.dot(point - best_.point) / 2;
    if (point.hasNaN() || promise < -stopping_.tolerance) return stop();
    if (best_.point == centre_ && rejections_ == 0) first_promise_ = promise;
    if (promise < std::max(stopping_.tolerance, rounding_fraction * std::abs(best_.value))) {
      has_converged_ = is_full_step_;
      return stop();
    }
    if (objective_.evaluations() >= stopping_.most_evaluations) return stop();
    const double value = objective_.try_value(point);
    const double gain = value - best_.value;
    is_full_step_ = gain >= sufficient_fraction * 2 * promise;
    if (!is_full_step_) ++rejections_;
    if (!(gain > 0)) return std::isfinite(value) && rejections_ < most_rejections ? value : stop();
    best_.point = point;
    best_.value = value;
    best_.gradient = objective_.gradient();
    const bool is_stale = (point - centre_).lpNorm<Eigen::Infinity>() > stale_distance;
    return is_stale || !is_full_step_ ? stop() : value;
  }

  Objective& objective_;
  Optimum& best_;
  const Stopping& stopping_;
  VectorXd centre_;
  double first_value_;
  VectorXd lower_;
  VectorXd upper_;
  MatrixXd basis_;  ///< point = centre + basis · whitened.
  nlopt_opt optimiser_ = nullptr;
  std::exception_ptr failure_;
  double first_promise_ = 0;
  int rejections_ = 0;
  bool is_full_step_ = true;
  bool has_converged_ = false;
};

/// Runs rounds until one converges, or says why none did.
std::expected<void, std::string> climb(Objective& objective, Optimum& best,
                                       const Stopping& stopping) {
  bool has_moved = true;
  for (double radius = first_radius;;) {
    if (has_moved) {
      objective.value(best.point);
      best.information = objective.information();
    }
    const VectorXd centre = best.point;
    SearchRound round(objective, best, radius, stopping);
    const SearchRound::End end = round.run();
    if (end == SearchRound::End::converged) return {};
    if (objective.evaluations() >= stopping.most_evaluations) {
      return std::unexpected(
          formatted("it was still rising after {} evaluations", objective.evaluations()));
    }
    has_moved = end == SearchRound::End::moved;
    const double distance = (best.point - centre).lpNorm<Eigen::Infinity>();
    if (has_moved) {
      radius = round.has_rejected() ? std::max(distance, radius / 2)
                                    : std::clamp(2 * distance, radius, largest_radius);
      continue;
    }
    if (round.first_promise() < negligible_gain) return {};
    radius /= largest_radius;
    if (radius < smallest_radius)
      return std::unexpected("the likelihood rises towards parameters where it cannot be computed");
  }
}

/// Near a limit the likelihood is level whether it rises towards the limit or away from it. A long
/// step uphill tells which: only in the second case does the slope grow.
/// @return whether `best` has moved, so that the search must go on.
bool leave_plateau(Objective& objective, Optimum& best, const Stopping& stopping) {
  VectorXd point = best.point;
  for (Index k = 0; k < point.size(); ++k) {
    const bool heads_out = (point[k] - objective.box().interior[k]) * best.gradient[k] > 0;
    if (is_flat(best, k) && !heads_out) point[k] += std::copysign(largest_radius, best.gradient[k]);
  }
  point = point.cwiseMax(objective.box().lower).cwiseMin(objective.box().upper);
  if (point == best.point) return false;
  const double value = objective.try_value(point);
  if (!(value > best.value - negligible_gain)) return false;
  const VectorXd gradient = objective.gradient();
  const VectorXd step = point - best.point;
  if (value < best.value + stopping.tolerance && gradient.dot(step) <= best.gradient.dot(step))
    return false;
  best = {point, value, gradient};
  return true;
}

}  // namespace

std::expected<Optimum, SearchFailure> maximise(Objective& objective, const Stopping& stopping) {
  Optimum best{objective.box().start, objective.value(objective.box().start)};
  if (objective.size() == 0) return best;
  best.gradient = objective.gradient();
  do {
    const std::expected<void, std::string> end = climb(objective, best, stopping);
    if (!end) return std::unexpected(SearchFailure{end.error(), best.point});
  } while (leave_plateau(objective, best, stopping));
  for (Index k = 0; k < objective.size(); ++k) {
    const double room = best.gradient[k] > 0 ? objective.box().upper[k] - best.point[k]
                                             : best.point[k] - objective.box().lower[k];
    best.on_boundary.push_back(is_flat(best, k) || room < smallest_radius);
  }
  return best;
}

}  // namespace gmrf
