#include "solver/ordering/shape.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace gmrf::ordering {
namespace {

/// A hub has more neighbours than both this number and this multiple of the mean.
constexpr double least_hub_degree = 40;
constexpr double hub_degree_ratio = 10;

/// From radius 2 to 4, a ball grows 3.2 to 4 times in a plane, and 5 to 8 times in space.
constexpr double flat_growth = 4.4;

/// Doubling a ball's radius multiplies its nodes by about 2^d in d dimensions. This allows five.
constexpr Index greatest_doubling = 32;
/// How much of one shortest path is searched for long edges, and how many it may have: a mesh with
/// holes may have a narrow neck, which looks like one.
constexpr int most_edges_tested = 256;
constexpr int most_long_edges = 1;
/// An edge is long if so many of the nodes nearest to one end do not lead round to the other.
constexpr std::size_t detour_nodes = 128;

/// In a plane, the nodes at one distance from a corner number about the square root of all. Long
/// edges would make them this many times more, so what seem such edges in a narrower component are
/// necks between holes. That matters from the size at which minimum degree becomes slow.
constexpr double planar_width_ratio = 4;
constexpr Node least_size_judged_by_width = 20'000;

bool is_as_narrow_as_a_plane(const Component& component) {
  return component.size() >= least_size_judged_by_width &&
         component.width() <= planar_width_ratio * std::sqrt(component.size());
}

bool has_detour(const Graph& graph, Node from, Node to) {
  std::array<Node, detour_nodes> ball{from};
  std::size_t size = 1;
  for (std::size_t head = 0; head < size; ++head) {
    for (const Node node : graph.column(ball[head])) {
      if (node == to) {
        if (head > 0) return true;
      } else if (size < ball.size() && std::count(ball.begin(), ball.begin() + size, node) == 0) {
        ball[size++] = node;
      }
    }
  }
  return false;
}

/// Shortest paths seek out long edges, however few there are, so one such path is a good sample.
bool shortest_path_is_local(const Component& component) {
  const Graph& graph = component.whole.graph;
  int long_edges = 0;
  Node node = component.end - 1;
  const Node steps = std::min(most_edges_tested, component.whole.depths[node]);
  for (Node step = 0; step < steps && long_edges <= most_long_edges; ++step) {
    const Node nearer = std::ranges::min(graph.column(node));
    long_edges += has_detour(graph, node, nearer) ? 0 : 1;
    node = nearer;
  }
  return long_edges <= most_long_edges;
}

bool balls_grow_slowly(const Component& component) {
  const auto depths = std::span(component.whole.depths).subspan(component.begin, component.size());
  const auto ball = [&](Index radius) {
    return std::ranges::upper_bound(depths, radius) - depths.begin();
  };
  for (Index radius = 2; radius < depths.back(); radius += radius / 2) {
    if (ball(2 * radius) > greatest_doubling * ball(radius)) return false;
  }
  return true;
}

}  // namespace

Node most_ordinary_degree(const Graph& graph) {
  const double mean = static_cast<double>(graph.entries()) / graph.columns;
  const double most = std::max(least_hub_degree, hub_degree_ratio * mean);
  return static_cast<Node>(std::min<double>(most, graph.columns));
}

bool looks_locally_flat(const Graph& graph) {
  const Node most = most_ordinary_degree(graph);
  constexpr int balls = 5;
  int flat = 0;
  for (int k = 0; k < balls; ++k) {
    std::vector<Node> ball{sample(k, graph.columns)};
    std::vector<bool> inside(graph.columns, false);
    inside[ball[0]] = true;
    std::array<std::size_t, 5> sizes{1};
    for (std::size_t radius = 1, head = 0; radius < sizes.size(); ++radius) {
      for (; head < sizes[radius - 1]; ++head) {
        for (const Node node : graph.column(ball[head])) {
          if (!inside[node] && degree(graph, node) <= most) ball.push_back(node);
          inside[node] = true;
        }
      }
      sizes[radius] = ball.size();
    }
    flat += sizes[4] < flat_growth * sizes[2] ? 1 : 0;
  }
  return 2 * flat > balls;
}

bool looks_like_lattice(const Graph& graph, Node begin, Node end) {
  std::array<Node, sample_size> degrees{};
  for (int k = 0; k < sample_size; ++k) degrees[k] = degree(graph, begin + sample(k, end - begin));
  return 2 * std::ranges::count(degrees, std::ranges::max(degrees)) >= sample_size;
}

bool looks_like_mesh(const Subgraph& subgraph) {
  const Buffer<Node>& starts = subgraph.components;
  std::size_t largest = 0;
  for (std::size_t c = 1; c + 1 < starts.size(); ++c) {
    if (starts[c + 1] - starts[c] > starts[largest + 1] - starts[largest]) largest = c;
  }
  const Component component{subgraph, starts[largest], starts[largest + 1]};
  // No edge of a path or a cycle has a detour, yet none is long.
  if (component.mean_degree() <= 2 && component.width() <= 2) return true;
  return is_as_narrow_as_a_plane(component) ||
         (balls_grow_slowly(component) && shortest_path_is_local(component));
}

}  // namespace gmrf::ordering
