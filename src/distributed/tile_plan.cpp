#include "distributed/tile_plan.hpp"

#include <algorithm>
#include <cmath>

namespace gmrf::distributed {
namespace {

/// The sizes of core that are tried, each this many times the one before.
constexpr Index smallest_core = 512;
constexpr Index largest_core = Index{1} << 17;
constexpr Index core_growth = 4;

/// A halo grows until the tiles hold this many times the nodes of their cores. In two dimensions
/// and in three, that is near the least work for the depth.
constexpr double overlap = 2.5;

/// Each step of a halo is a round of messages, and on a chain adds only two nodes.
constexpr int deepest_halo = 512;

/// Trial tiles on each rank.
constexpr Index trial_tiles = 6;

/// Plans aim at this fraction of the error that is allowed, since a second batch is dear.
constexpr double aim = 0.65;

/// Cores at even steps through the nodes, so that each is as likely as it is large.
std::vector<std::span<const Node>> trial_cores(const Cores& cores) {
  double total = 0;
  for (const auto& core : cores) total += core.size();
  std::vector<std::span<const Node>> chosen;
  const double step = total / trial_tiles;
  double next = step / 2;
  double passed = 0;
  for (const auto& core : cores) {
    passed += core.size();
    if (passed > next) chosen.emplace_back(core);
    while (passed > next) next += step;
  }
  return chosen;
}

int choose_halo(Territory& territory, std::span<const std::span<const Node>> cores, Tile& tile) {
  const auto nodes_within = [&](int halo) {
    territory.deepen(halo);
    double nodes = 0;
    for (const auto core : cores) {
      tile.surround(core, halo);
      nodes += tile.nodes().size();
    }
    return territory.ranks().sum(nodes);
  };
  const double inside = nodes_within(0);
  int halo = 0;
  for (double nodes = inside; nodes < overlap * inside && halo < deepest_halo;) {
    const int deeper = halo + 1 + halo / 8;
    const double more = nodes_within(deeper);
    // The trial tiles may be islands while others are not, so a halo is never empty.
    if (more == nodes) return deeper;
    nodes = more;
    halo = deeper;
  }
  return halo;
}

/// Also sets `tile_seconds`, the part of the cost that fewer draws would not save.
TilePlan try_size(Territory& territory, Index core_nodes, std::span<Draw> draws,
                  double draw_seconds, const VarianceSettings& settings, double& tile_seconds) {
  const Ranks& ranks = territory.ranks();
  TilePlan plan{core_nodes, 0, find_cores(territory, core_nodes)};
  const std::vector<std::span<const Node>> cores = trial_cores(plan.cores);
  Tile tile(territory);
  plan.halo = choose_halo(territory, cores, tile);
  for (Draw& draw : draws) territory.fill_ghosts(draw.values);

  TileCost cost;
  double square_shares = 0;
  ranks.together([&] {
    Moments moments(territory.own());
    for (const auto core : cores) {
      tile.surround(core, plan.halo);
      const TileCost spent = add_tile(territory, tile, core, draws, settings.tiles, moments);
      cost.factor += spent.factor / core.size();
      cost.invert += spent.invert / core.size();
      cost.each_draw += spent.each_draw / core.size();
      for (const Node node : core) {
        square_shares += std::pow(moments.sampled_share(node, std::ssize(draws)), 2) / core.size();
      }
    }
  });
  const double trials = std::max(1.0, ranks.sum(cores.size()));
  const auto mean = [&](double sum) { return ranks.sum(sum) / trials; };
  plan.draws = draws_needed(mean(square_shares), settings);
  const double batches = std::ceil(static_cast<double>(plan.draws) / draws_per_batch);
  tile_seconds = mean(cost.factor + cost.invert);
  plan.seconds = mean(batches * cost.factor + cost.invert + plan.draws * cost.each_draw) +
                 plan.draws * draw_seconds;
  return plan;
}

}  // namespace

Index draws_needed(double mean_square_share, const VarianceSettings& settings) {
  constexpr double countable = 1e18;
  const double draws = 2 * mean_square_share / std::pow(aim * settings.relative_error, 2);
  return std::min(settings.most_samples,
                  static_cast<Index>(std::clamp<double>(std::ceil(draws), least_draws, countable)));
}

TilePlan plan_tiles(Territory& territory, std::span<Draw> draws, double draw_seconds,
                    const VarianceSettings& settings) {
  double tile_seconds = 0;
  if (settings.core_nodes > 0) {
    return try_size(territory, settings.core_nodes, draws, draw_seconds, settings, tile_seconds);
  }
  // Sizes are compared at the error that was asked for, even if the draws will stop short of it.
  VarianceSettings unlimited = settings;
  unlimited.most_samples = VarianceSettings().most_samples;
  const double most_own = territory.ranks().maximum(territory.own());
  TilePlan best;
  for (Index size = smallest_core; size <= largest_core; size *= core_growth) {
    TilePlan plan = try_size(territory, size, draws, draw_seconds, unlimited, tile_seconds);
    if (size == smallest_core || plan.seconds < best.seconds) best = std::move(plan);
    const bool cannot_gain = tile_seconds + least_draws * draw_seconds >= best.seconds;
    if (best.draws == least_draws || cannot_gain || size >= most_own) break;
  }
  best.draws = std::min(best.draws, settings.most_samples);
  return best;
}

}  // namespace gmrf::distributed
