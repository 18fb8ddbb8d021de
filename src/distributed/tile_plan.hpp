// Larger tiles cost more and leave less to sample. A few trial tiles of each size find the balance.
#pragma once

#include "distributed/tile_moments.hpp"
#include "gmrf/distributed/field.hpp"

namespace gmrf::distributed {

/// Fewer draws would make the standard errors themselves too uncertain.
constexpr Index least_draws = 24;

/// The draws that are held at once. Each further batch factors the tiles again.
constexpr Index draws_per_batch = 96;

struct TilePlan {
  Index core_nodes = 0;
  int halo = 0;
  Cores cores;
  Index draws = 0;     ///< Expected to reach the error that was asked for.
  double seconds = 0;  ///< Estimated for each node, on one core.
};

/// How many draws to make if the sampled shares of the variances have this mean square. The mean
/// of N squared normals has a relative variance of 2/N.
[[nodiscard]] Index draws_needed(double mean_square_share, const VarianceSettings& settings);

/// Collective. Deepens the territory as far as the plan needs. `draw_seconds` is the cost of one
/// more draw for each node.
[[nodiscard]] TilePlan plan_tiles(Territory& territory, std::span<Draw> draws, double draw_seconds,
                                  const VarianceSettings& settings);

}  // namespace gmrf::distributed
