// The two terms of Var(xᵢ) = [Λ_SS⁻¹]ᵢᵢ + Var(E[xᵢ | x outside S]) on one tile S.
#pragma once

#include "distributed/tiling.hpp"
#include "gmrf/support/options.hpp"

namespace gmrf::distributed {

/// A draw from N(0, Λ⁻¹) on a territory. Draws are most of the memory, and single precision is far
/// finer than their sampling error.
struct Draw {
  Buffer<float> values;
  double scale = 1;

  [[nodiscard]] double at(Node node) const { return scale * values[node]; }
};

/// Sums for each of a rank's own nodes.
struct Moments {
  Buffer<double> inner;    ///< [Λ_SS⁻¹]ᵢᵢ; 0 until it has been computed.
  Buffer<double> squares;  ///< The sum over the draws of E[xᵢ | x outside S]².

  explicit Moments(Node nodes) : inner(nodes, 0.0), squares(nodes, 0.0) {}

  [[nodiscard]] double variance(Node node, Index draws) const {
    return inner[node] + squares[node] / draws;
  }

  /// The part of the variance that is sampled.
  [[nodiscard]] double sampled_share(Node node, Index draws) const {
    return squares[node] / draws / variance(node, draws);
  }
};

/// Estimated seconds on one core. Unlike a clock, they make the same choices in every run.
struct TileCost {
  double factor = 0;  ///< With the analysis.
  double invert = 0;
  double each_draw = 0;
};

/// Adds the draws to the moments of the nodes of `core`, which `tile` surrounds.
TileCost add_tile(const Territory& territory, const Tile& tile, std::span<const Node> core,
                  std::span<const Draw> draws, const Options& options, Moments& moments);

}  // namespace gmrf::distributed
