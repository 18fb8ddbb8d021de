// Every pose's covariance at the optimum of a pose graph: bench_poses GRAPH.g2o JACOBIANS.
// The whitened Jacobians are saved for the peers, so that all invert the same matrix.
#include <Eigen/Cholesky>
#include <fstream>

#include "pose_graph/solver.hpp"
#include "worker.hpp"

namespace {

using namespace pose_graph;

/// A line for each edge: its two poses, and its whitened Jacobian row by row.
template <class Pose>
void save_jacobians(const Graph<Pose>& graph, const std::string& path) {
  const Eigen::IOFormat one_line(Eigen::FullPrecision, Eigen::DontAlignCols, " ", " ");
  std::ofstream file(path);
  file << graph.poses.size() << ' ' << Pose::dimension << '\n';
  for (const Edge<Pose>& edge : graph.edges) {
    const auto linearised =
        Pose::linearise(graph.poses[edge.from], graph.poses[edge.to], edge.measured);
    const Eigen::MatrixXd root = Eigen::MatrixXd(edge.information).llt().matrixU();
    file << edge.from << ' ' << edge.to << ' ' << (root * linearised.jacobian).format(one_line)
         << '\n';
  }
}

template <class Pose>
void measure(Graph<Pose> graph, const std::string& jacobians) {
  optimise(graph);
  save_jacobians(graph, jacobians);
  Eigen::MatrixXd blocks;
  gmrf::bench::print("covariances", gmrf::bench::best_seconds(gmrf::bench::long_budget, [&] {
                       blocks = covariances(graph);
                     }));
  gmrf::bench::print("check_sum", blocks.cwiseAbs().sum());
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  std::visit([&](auto graph) { measure(std::move(graph), argv[2]); }, read_g2o(argv[1]));
}
