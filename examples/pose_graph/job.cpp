#include "job.hpp"

#include <fstream>
#include <iomanip>
#include <iostream>

#include "plot.hpp"
#include "solver.hpp"

namespace pose_graph {
namespace {

/// A row for each pose: its id, its coordinates and its covariance's upper triangle.
template <class Pose>
void write_table(const Graph<Pose>& graph, const Eigen::MatrixXd& blocks, std::ostream& out) {
  constexpr Index dimension = Pose::dimension;
  out << std::setprecision(12) << "pose," << Pose::coordinate_names;
  for (Index i = 1; i <= dimension; ++i) {
    for (Index j = i; j <= dimension; ++j) out << ",c" << i << j;
  }
  for (Index p = 0; p < std::ssize(graph.poses); ++p) {
    out << '\n' << graph.ids[p];
    for (const double coordinate : graph.poses[p].coordinates()) out << ',' << coordinate;
    for (Index i = 0; i < dimension; ++i) {
      for (Index j = i; j < dimension; ++j) out << ',' << blocks(i, dimension * p + j);
    }
  }
  out << '\n';
}

template <class Pose>
void write_picture(const Graph<Pose>& graph, const Eigen::MatrixXd& blocks, std::ostream& out) {
  std::vector<Spot> spots(graph.poses.size());
  for (Index p = 0; p < std::ssize(spots); ++p) {
    spots[p] = {graph.poses[p].position.template head<2>(),
                blocks.block<2, 2>(0, Pose::dimension * p)};
  }
  std::vector<std::pair<Index, Index>> links;
  links.reserve(graph.edges.size());
  for (const Edge<Pose>& edge : graph.edges) links.emplace_back(edge.from, edge.to);
  plot(spots, links, out);
}

template <class Pose>
void solve(Graph<Pose> graph, Index window, const std::string& stem) {
  std::cout << graph.poses.size() << " poses, " << graph.edges.size() << " edges\n";
  if (window == 0)
    std::cout << "chi-squared at the optimum: " << std::setprecision(11) << optimise(graph) << '\n';
  const Eigen::MatrixXd blocks = window == 0 ? covariances(graph) : slide(graph, window);
  std::ofstream table(stem + ".csv");
  std::ofstream picture(stem + ".svg");
  write_table(graph, blocks, table);
  write_picture(graph, blocks, picture);
  if (!table.flush() || !picture.flush())
    throw std::runtime_error("cannot write " + stem + ".csv and .svg");
  std::cout << "wrote " << stem << ".csv and " << stem << ".svg\n";
}

}  // namespace

void solve_file(const std::string& input, const std::string& stem, std::ptrdiff_t window) {
  std::visit([&](auto graph) { solve(std::move(graph), window, stem); }, read_g2o(input));
}

}  // namespace pose_graph
