#include "distributed/tiling.hpp"

#include <algorithm>
#include <limits>

namespace gmrf::distributed {
namespace {

constexpr Node unclaimed = std::numeric_limits<Node>::max();

/// Consecutive cells share a core while it stays below this share of the largest size, so that
/// slivers and small islands do not each pay for a factorisation.
constexpr double small_core = 0.25;

/// Voronoi cells in the graph's distance. Each node that is still unclaimed becomes a seed, which
/// claims the nearest `most_nodes` among those that are nearer to it than to their earlier seed.
Cores voronoi_cells(const Territory& territory, Index most_nodes) {
  Buffer<Node> distances(territory.own(), unclaimed);
  Buffer<Node> cell_of(territory.own(), -1);
  Buffer<Node> queue;
  Node cells = 0;
  for (Node seed = 0; seed < territory.own(); ++seed) {
    if (distances[seed] != unclaimed || territory.is_hub(seed)) continue;
    distances[seed] = 0;
    queue.assign(1, seed);
    for (Index next = 0; next < std::ssize(queue); ++next) {
      const Node node = queue[next];
      cell_of[node] = cells;
      if (std::ssize(queue) >= most_nodes) continue;
      for (const Node other : territory.neighbours(node)) {
        if (other >= territory.own() || distances[other] <= distances[node] + 1) continue;
        if (territory.is_hub(other)) continue;
        distances[other] = distances[node] + 1;
        queue.push_back(other);
      }
    }
    ++cells;
  }
  Cores result(cells);
  for (Node node = 0; node < territory.own(); ++node) {
    if (cell_of[node] >= 0) result[cell_of[node]].push_back(node);
  }
  return result;
}

}  // namespace

Cores find_cores(const Territory& territory, Index most_nodes) {
  Cores cores;
  for (std::vector<Node>& cell : voronoi_cells(territory, most_nodes)) {
    if (!cores.empty() && cores.back().size() + cell.size() <= small_core * most_nodes) {
      cores.back().insert(cores.back().end(), cell.begin(), cell.end());
    } else {
      cores.push_back(std::move(cell));
    }
  }
  return cores;
}

void Tile::surround(std::span<const Node> core, int halo) {
  for (const Node node : nodes_) positions_[node] = -1;
  positions_.resize(territory_.size(), -1);
  nodes_.assign(core.begin(), core.end());
  for (const Node node : core) positions_[node] = 0;
  std::size_t next = 0;
  for (int step = 0; step < halo; ++step) {
    for (const std::size_t end = nodes_.size(); next < end; ++next) {
      for (const Node other : territory_.neighbours(nodes_[next])) {
        if (positions_[other] >= 0 || territory_.is_hub(other)) continue;
        positions_[other] = 0;
        nodes_.push_back(other);
      }
    }
  }
  std::ranges::sort(nodes_);
  for (Node k = 0; k < std::ssize(nodes_); ++k) positions_[nodes_[k]] = k;
}

}  // namespace gmrf::distributed
