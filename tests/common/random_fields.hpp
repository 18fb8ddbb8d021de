// Seeded graphs and matrices for property tests.
#pragma once

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <random>
#include <string>
#include <utility>
#include <vector>

namespace gmrf::testing {

using Random = std::mt19937_64;
using Sparse = Eigen::SparseMatrix<double>;

struct Graph {
  std::string name;
  int nodes = 0;
  std::vector<std::pair<int, int>> edges;
};

[[nodiscard]] Graph path_graph(int nodes);
[[nodiscard]] Graph cycle_graph(int nodes);
[[nodiscard]] Graph star_graph(int nodes);  ///< Node 0 is the hub.
[[nodiscard]] Graph grid_graph(int width, int height, int depth = 1);
/// Connected: a random tree and `extra_edges` more.
[[nodiscard]] Graph random_graph(int nodes, int extra_edges, Random& random);
[[nodiscard]] Graph side_by_side(const Graph& first, const Graph& second);
[[nodiscard]] Graph shuffled(Graph graph, Random& random);

/// A cycle, grids, a star, sparse and dense random graphs and a disconnected one, each of about
/// `nodes` nodes, numbered at random.
[[nodiscard]] std::vector<Graph> assorted_graphs(int nodes, Random& random);

/// The Laplacian with `weight` on each edge, plus `shift` on the diagonal.
[[nodiscard]] Sparse laplacian(const Graph& graph, double weight = 1, double shift = 0);

/// A well-conditioned precision on the graph, with entries of both signs.
[[nodiscard]] Sparse random_precision(const Graph& graph, Random& random);

[[nodiscard]] Eigen::MatrixXd random_matrix(Eigen::Index rows, Eigen::Index columns,
                                            Random& random);

/// `count` different nodes, in random order.
[[nodiscard]] std::vector<int> random_nodes(int nodes, int count, Random& random);

/// The inverse by Eigen's dense LU: an oracle that shares nothing with the library.
[[nodiscard]] Eigen::MatrixXd dense_inverse(const Eigen::MatrixXd& matrix);

/// The largest difference over the largest expected entry (or over 1, if that is larger). Infinite
/// if the shapes differ or an entry is NaN.
[[nodiscard]] double difference(const Eigen::MatrixXd& actual, const Eigen::MatrixXd& expected);

}  // namespace gmrf::testing
