#include "graphs.hpp"

#include <algorithm>
#include <boost/polygon/point_data.hpp>
#include <boost/polygon/voronoi.hpp>
#include <fstream>
#include <functional>
#include <map>
#include <numeric>
#include <random>
#include <sstream>
#include <stdexcept>
#include <string>

namespace gmrf::bench {
namespace {

/// The standard fixes the engine's output but not a distribution's, so this takes a remainder.
int below(int bound, std::mt19937_64& engine) { return static_cast<int>(engine() % bound); }

std::ifstream open(const std::filesystem::path& file) {
  std::ifstream input(file);
  if (!input) throw std::invalid_argument("cannot read " + file.string());
  return input;
}

}  // namespace

Graph grid(const std::vector<int>& sides, bool wrap) {
  Graph graph{std::reduce(sides.begin(), sides.end(), 1, std::multiplies<>()), {}};
  int stride = 1;
  for (const int side : sides) {
    for (int node = 0; node < graph.nodes; ++node) {
      if (node / stride % side + 1 < side) {
        graph.edges.emplace_back(node, node + stride);
      } else if (wrap) {
        graph.edges.emplace_back(node, node - (side - 1) * stride);
      }
    }
    stride *= side;
  }
  return graph;
}

Graph delaunay(int nodes) {
  constexpr int resolution = 1 << 30;  // Boost's exact predicates take 32-bit coordinates.
  std::mt19937_64 engine(1);
  std::vector<boost::polygon::point_data<int>> points(nodes);
  for (auto& point : points) point = {below(resolution, engine), below(resolution, engine)};
  boost::polygon::voronoi_diagram<double> diagram;
  boost::polygon::construct_voronoi(points.begin(), points.end(), &diagram);

  Graph graph{nodes, {}};
  for (const auto& edge : diagram.edges()) {
    const auto from = static_cast<int>(edge.cell()->source_index());
    const auto to = static_cast<int>(edge.twin()->cell()->source_index());
    if (from < to) graph.edges.emplace_back(from, to);
  }
  return graph;
}

Graph robot_path(int poses) {
  std::mt19937_64 engine(2);
  Graph graph = grid({poses});
  std::map<std::pair<int, int>, int> last_visit;
  std::pair<int, int> place{0, 0};
  for (int pose = 0; pose < poses; ++pose) {
    if (last_visit.contains(place)) graph.edges.emplace_back(last_visit[place], pose);
    last_visit[place] = pose;
    int& coordinate = below(2, engine) == 0 ? place.first : place.second;
    coordinate += 2 * below(2, engine) - 1;
  }
  return graph;
}

Graph islands(int count, int most_side) {
  std::mt19937_64 engine(3);
  Graph graph;
  for (int i = 0; i < count; ++i) {
    const Graph island = grid({1 + below(most_side, engine), 1 + below(most_side, engine)});
    for (const auto& [from, to] : island.edges) {
      graph.edges.emplace_back(graph.nodes + from, graph.nodes + to);
    }
    graph.nodes += island.nodes;
  }
  return graph;
}

Graph shuffled(Graph graph) {
  std::vector<int> number(graph.nodes);
  std::iota(number.begin(), number.end(), 0);
  std::shuffle(number.begin(), number.end(), std::mt19937_64(4));
  for (auto& edge : graph.edges) edge = {number[edge.first], number[edge.second]};
  return graph;
}

Graph with_long_edges(Graph graph, int count) {
  std::mt19937_64 engine(5);
  for (int i = 0; i < count; ++i) {
    const int from = below(graph.nodes, engine);
    graph.edges.emplace_back(from, below(graph.nodes, engine));
  }
  return graph;
}

Graph with_effect(Graph graph, int observed, int levels) {
  std::mt19937_64 engine(graph.nodes);
  for (int node = 0; node < observed; ++node) {
    graph.edges.emplace_back(node, graph.nodes + below(levels, engine));
  }
  graph.nodes += levels;
  return graph;
}

Graph read_pattern(const std::filesystem::path& file) {
  std::ifstream input = open(file);
  std::string line;
  while (std::getline(input, line) && line.starts_with('%')) continue;
  Graph graph{std::stoi(line), {}};
  for (int from = 0, to = 0; input >> from >> to;) graph.edges.emplace_back(from - 1, to - 1);
  return graph;
}

Graph read_pose_graph(const std::filesystem::path& file) {
  std::ifstream input = open(file);
  Graph graph;
  for (std::string line; std::getline(input, line);) {
    if (!line.starts_with("EDGE")) continue;
    std::string tag;
    auto& [from, to] = graph.edges.emplace_back();
    std::istringstream(line) >> tag >> from >> to;
    graph.nodes = std::max({graph.nodes, from + 1, to + 1});
  }
  return graph;
}

Graph read_neighbours(const std::filesystem::path& file) {
  std::ifstream input = open(file);
  Graph graph;
  input >> graph.nodes;
  for (int node = 0, count = 0; input >> node >> count;) {
    for (int neighbour = 0; count > 0 && input >> neighbour; --count) {
      if (node < neighbour) graph.edges.emplace_back(node - 1, neighbour - 1);
    }
  }
  return graph;
}

}  // namespace gmrf::bench
