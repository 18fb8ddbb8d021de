#pragma once

#include <istream>
#include <string>
#include <variant>
#include <vector>

#include "poses.hpp"

namespace pose_graph {

template <class Pose>
struct Edge {
  Eigen::Index from;
  Eigen::Index to;
  Pose measured;
  Eigen::Matrix<double, Pose::dimension, Pose::dimension> information;
};

/// Poses in the order of their ids. The first is held fixed, which sets the gauge.
template <class Pose>
struct Graph {
  std::vector<long> ids;
  std::vector<Pose> poses;
  std::vector<Edge<Pose>> edges;
};

using AnyGraph = std::variant<Graph<PlanarPose>, Graph<SpatialPose>>;

/// Reads a g2o file. Poses that have no VERTEX line start where the edges lead.
/// @throws std::runtime_error, naming the line.
[[nodiscard]] AnyGraph read_g2o(const std::string& path);
[[nodiscard]] AnyGraph read_g2o(std::istream& file, const std::string& path);

}  // namespace pose_graph
