#include "distributed/variances.hpp"

#include <algorithm>
#include <cmath>

#include "distributed/tile_plan.hpp"

namespace gmrf::distributed {
namespace {

/// As fractions of the error that is asked for: what the iteration may leave in a draw, which keeps
/// its bias far below the standard errors, and the tolerance of the draw that this is measured on.
constexpr double iteration_error = 0.1;
constexpr double reference_tolerance = 1e-6;

/// An iteration that takes more steps for that draw has plateaus, whose heights differ from one
/// draw to the next. All draws are then solved in full.
constexpr int steady_iterations = 50;

/// Sampling ends when the stated error is below this fraction of the one asked for. Neighbours err
/// alike, so the true root mean square scatters about the stated one.
constexpr double safe_share = 0.8;

/// Measured for one light iteration on one core, for each entry of the matrix.
constexpr double seconds_per_cycled_entry = 6e-9;

class Estimator {
 public:
  Estimator(Engine& engine, const VarianceSettings& settings)
      : engine_(engine),
        settings_(settings),
        territory_(engine.system().matrix),
        nodes_(row_count(engine.system().matrix)),
        moments_(territory_.own()) {}

  EstimatedVariances run() {
    choose_tolerance();
    draw_until(std::min(least_draws, settings_.most_samples));
    const TilePlan plan = plan_tiles(territory_, batch_,
                                     seconds_per_cycled_entry * engine_.work() / nodes_, settings_);
    for (Index wanted = plan.draws; result_.samples < wanted;) {
      draw_until(std::min(wanted, result_.samples + draws_per_batch));
      add_batch(plan);
      const double mean_square = mean_square_share();
      result_.relative_error = std::sqrt(2 * mean_square / result_.samples);
      if (result_.relative_error <= safe_share * settings_.relative_error) break;
      wanted = draws_needed(mean_square, settings_);
    }
    result_.core_nodes = plan.core_nodes;
    result_.halo = plan.halo;
    store_moments();
    return result_;
  }

 private:
  /// Negative indices keep these draws apart from those that the caller may ask for.
  Handle<Vec> solve_draw(Index index, double tolerance) {
    return engine_.draw(settings_.seed, -1 - index, tolerance);
  }

  /// The loosest that will do. A weak preconditioner hides the error in the smoothest directions,
  /// which are the very ones that are sampled, so the first draw's error is measured.
  void choose_tolerance() {
    const double tightest = reference_tolerance * settings_.relative_error;
    const double allowed = iteration_error * settings_.relative_error;
    const Handle<Vec> reference = solve_draw(0, tightest);
    tolerance_ = std::min(tightest, engine_.tolerance());
    if (engine_.report().iterations > steady_iterations) return;
    for (tolerance_ = allowed / 2; tolerance_ > tightest; tolerance_ /= 10) {
      const Handle<Vec> error = solve_draw(0, tolerance_);
      check(VecAXPY(error, -1, reference));
      if (dot(error, error) <= allowed * allowed * dot(reference, reference)) return;
    }
  }

  void draw_until(Index total) {
    const double start = MPI_Wtime();
    for (Index index = result_.samples + std::ssize(batch_); index < total; ++index) {
      const Handle<Vec> sample = solve_draw(index, tolerance_);
      Draw& draw = batch_.emplace_back();
      check(VecNorm(sample, NORM_INFINITY, &draw.scale));
      draw.values.reserve(territory_.size());
      for (const double value : Reading(sample)) {
        draw.values.push_back(static_cast<float>(value / draw.scale));
      }
    }
    result_.sampling_seconds += MPI_Wtime() - start;
  }

  void add_batch(const TilePlan& plan) {
    for (Draw& draw : batch_) territory_.fill_ghosts(draw.values);
    territory_.ranks().together([&] {
      Tile tile(territory_);
      for (const auto& core : plan.cores) {
        tile.surround(core, plan.halo);
        add_tile(territory_, tile, core, batch_, settings_.tiles, moments_);
      }
    });
    for (Node node = 0; node < territory_.own(); ++node) {
      if (!territory_.is_hub(node)) continue;
      // A hub is in no tile, so all of its variance is sampled.
      for (const Draw& draw : batch_) moments_.squares[node] += draw.at(node) * draw.at(node);
    }
    result_.samples += std::ssize(batch_);
    batch_.clear();
  }

  [[nodiscard]] double mean_square_share() const {
    double sum = 0;
    for (Node node = 0; node < territory_.own(); ++node) {
      sum += std::pow(moments_.sampled_share(node, result_.samples), 2);
    }
    return territory_.ranks().sum(sum) / nodes_;
  }

  void store_moments() {
    const System& system = engine_.system();
    const auto in_field = [&](const auto& value_at) {
      const Handle<Vec> values = zeros(system.matrix);
      Node node = 0;
      for (double& value : Writing(values)) value = value_at(node++);
      return times(system.placement, values);
    };
    const Index draws = result_.samples;
    result_.values = in_field([&](Node node) { return moments_.variance(node, draws); });
    result_.errors = in_field(
        [&](Node node) { return moments_.squares[node] / draws * std::sqrt(2.0 / draws); });
  }

  Engine& engine_;
  const VarianceSettings& settings_;
  Territory territory_;
  double nodes_;
  double tolerance_ = 0;
  Moments moments_;
  std::vector<Draw> batch_;
  EstimatedVariances result_;
};

}  // namespace

EstimatedVariances estimate_variances(Engine& engine, const VarianceSettings& settings) {
  if (row_count(engine.system().matrix) > 0) return Estimator(engine, settings).run();
  return {zeros(engine.system().placement), zeros(engine.system().placement)};
}

}  // namespace gmrf::distributed
