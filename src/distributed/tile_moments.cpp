#include "distributed/tile_moments.hpp"

#include "gmrf/solver/analysis.hpp"
#include "solver/numeric/factor.hpp"
#include "solver/symbolic/analyse.hpp"

namespace gmrf::distributed {
namespace {

/// Measured on tiles of 10³ to 10⁵ nodes of 2-D and 3-D lattices.
constexpr double seconds_per_analysed_entry = 1e-7;
constexpr double seconds_per_flop = 3e-11;
constexpr double seconds_per_factor_entry = 3e-9;
constexpr double seconds_per_solved_entry = 2e-10;

/// Λ_SS, and in `couplings` the entries of Λ_S,outside with the territory's numbers as columns.
SparseMatrix split_rows(const Territory& territory, const Tile& tile, Buffer<Triplet>& couplings) {
  const auto size = static_cast<Node>(tile.nodes().size());
  Buffer<Triplet> lower;
  for (Node k = 0; k < size; ++k) {
    const double* value = territory.values(tile.nodes()[k]);
    for (const Node other : territory.neighbours(tile.nodes()[k])) {
      const Node position = tile.position(other);
      if (position < 0) couplings.push_back({k, other, *value});
      if (position >= k) lower.push_back({position, k, *value});
      ++value;
    }
  }
  return mirror(from_triplets(size, size, lower), Triangle::lower);
}

}  // namespace

TileCost add_tile(const Territory& territory, const Tile& tile, std::span<const Node> core,
                  std::span<const Draw> draws, const Options& options, Moments& moments) {
  Tasks tasks(options);
  Buffer<Triplet> couplings;
  const SparseMatrix matrix = split_rows(territory, tile, couplings);
  const Index size = matrix.rows();
  const Analysis analysis(analyse(matrix.pattern, options, tasks), options);
  Factor factor(analysis.structure(), options);
  if (!factor.factorise(matrix.values, tasks)) {
    throw InvalidInput("the precision is not positive definite: one of its tiles has no factor");
  }
  if (moments.inner[core.front()] == 0) {
    Buffer<double> diagonal(size);
    factor.inverse_diagonal(diagonal, tasks);
    for (const Node node : core) moments.inner[node] = diagonal[tile.position(node)];
  }
  if (!couplings.empty()) {
    // E[x_S | x outside S] = −Λ_SS⁻¹ Λ_S,outside x_outside.
    Buffer<double> storage(size * draws.size(), 0.0);
    const MatrixSpan means(storage.data(), size, std::ssize(draws), size);
    for (Index s = 0; s < means.columns; ++s) {
      for (const auto [row, node, value] : couplings) means(row, s) -= value * draws[s].at(node);
    }
    factor.solve(means, tasks);
    for (Index s = 0; s < means.columns; ++s) {
      for (const Node node : core) {
        const double mean = means(tile.position(node), s);
        moments.squares[node] += mean * mean;
      }
    }
  }
  const double numeric =
      seconds_per_flop * analysis.flops() + seconds_per_factor_entry * analysis.factor_nonzeros();
  return {seconds_per_analysed_entry * matrix.pattern->entries() + numeric, 2 * numeric,
          seconds_per_solved_entry * analysis.factor_nonzeros()};
}

}  // namespace gmrf::distributed
