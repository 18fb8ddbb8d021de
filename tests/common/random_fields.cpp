#include "common/random_fields.hpp"

#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace gmrf::testing {
namespace {

/// Σ over edges of |w|(e_i ∓ e_j)(e_i ∓ e_j)ᵀ, with the sign of w, plus a diagonal.
template <class Weight, class Shift>
Sparse assemble(const Graph& graph, const Weight& weight, const Shift& shift) {
  std::vector<Eigen::Triplet<double>> entries;
  for (const auto& [i, j] : graph.edges) {
    const double w = weight();
    entries.insert(entries.end(),
                   {{i, i, std::abs(w)}, {j, j, std::abs(w)}, {i, j, -w}, {j, i, -w}});
  }
  for (int i = 0; i < graph.nodes; ++i) entries.emplace_back(i, i, shift());
  Sparse matrix(graph.nodes, graph.nodes);
  matrix.setFromTriplets(entries.begin(), entries.end());
  return matrix;
}

}  // namespace

Graph path_graph(int nodes) { return {"path", nodes, grid_graph(nodes, 1).edges}; }

Graph cycle_graph(int nodes) {
  Graph graph{"cycle", nodes, path_graph(nodes).edges};
  if (nodes > 2) graph.edges.emplace_back(nodes - 1, 0);
  return graph;
}

Graph star_graph(int nodes) {
  Graph graph{"star", nodes, {}};
  for (int i = 1; i < nodes; ++i) graph.edges.emplace_back(0, i);
  return graph;
}

Graph grid_graph(int width, int height, int depth) {
  Graph graph{depth > 1 ? "3-D grid" : "grid", width * height * depth, {}};
  for (int i = 0; i < graph.nodes; ++i) {
    if (i % width + 1 < width) graph.edges.emplace_back(i, i + 1);
    if (i / width % height + 1 < height) graph.edges.emplace_back(i, i + width);
    if (i + width * height < graph.nodes) graph.edges.emplace_back(i, i + width * height);
  }
  return graph;
}

Graph random_graph(int nodes, int extra_edges, Random& random) {
  Graph graph{"random with " + std::to_string(extra_edges) + " extra edges", nodes, {}};
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  for (int i = 1; i < nodes; ++i) graph.edges.emplace_back(i, below(i));
  for (int e = 0; e < extra_edges && nodes > 1; ++e) {
    const int i = below(nodes);
    graph.edges.emplace_back(i, (i + 1 + below(nodes - 1)) % nodes);
  }
  return graph;
}

Graph side_by_side(const Graph& first, const Graph& second) {
  Graph graph{first.name + " beside " + second.name, first.nodes + second.nodes, first.edges};
  for (const auto& [i, j] : second.edges)
    graph.edges.emplace_back(first.nodes + i, first.nodes + j);
  return graph;
}

Graph shuffled(Graph graph, Random& random) {
  const std::vector<int> renamed = random_nodes(graph.nodes, graph.nodes, random);
  for (auto& edge : graph.edges) edge = {renamed[edge.first], renamed[edge.second]};
  return graph;
}

std::vector<Graph> assorted_graphs(int nodes, Random& random) {
  const int side = static_cast<int>(std::sqrt(nodes));
  const int edge = static_cast<int>(std::cbrt(nodes));
  const Graph islands = side_by_side(grid_graph(side, side / 2 + 1), cycle_graph(nodes / 3 + 1));
  std::vector<Graph> graphs{cycle_graph(nodes),
                            grid_graph(side + 1, side),
                            grid_graph(edge + 1, edge, edge + 1),
                            star_graph(nodes),
                            random_graph(nodes, nodes / 2, random),
                            random_graph(nodes, 6 * nodes, random),
                            side_by_side(islands, {"lone nodes", 3, {}})};
  for (Graph& graph : graphs) graph = shuffled(graph, random);
  return graphs;
}

Sparse laplacian(const Graph& graph, double weight, double shift) {
  return assemble(graph, [&] { return weight; }, [&] { return shift; });
}

Sparse random_precision(const Graph& graph, Random& random) {
  std::uniform_real_distribution<double> size(0.2, 2);
  return assemble(
      graph, [&] { return (random() % 4 == 0 ? -1 : 1) * size(random); },
      [&] { return size(random) / 4; });
}

Eigen::MatrixXd random_matrix(Eigen::Index rows, Eigen::Index columns, Random& random) {
  std::normal_distribution<double> normal;
  Eigen::MatrixXd matrix(rows, columns);
  std::generate_n(matrix.data(), matrix.size(), [&] { return normal(random); });
  return matrix;
}

std::vector<int> random_nodes(int nodes, int count, Random& random) {
  std::vector<int> all(nodes);
  std::iota(all.begin(), all.end(), 0);
  std::shuffle(all.begin(), all.end(), random);
  all.resize(count);
  return all;
}

Eigen::MatrixXd dense_inverse(const Eigen::MatrixXd& matrix) {
  return matrix.size() == 0 ? matrix : matrix.partialPivLu().inverse();
}

double difference(const Eigen::MatrixXd& actual, const Eigen::MatrixXd& expected) {
  if (actual.rows() != expected.rows() || actual.cols() != expected.cols() || actual.hasNaN() ||
      expected.hasNaN()) {
    return std::numeric_limits<double>::infinity();
  }
  if (actual.size() == 0) return 0;
  return (actual - expected).cwiseAbs().maxCoeff() / std::max(1.0, expected.cwiseAbs().maxCoeff());
}

}  // namespace gmrf::testing
