#include <sstream>

#include "harness.hpp"
#include "pose_graph/graph.hpp"

namespace gmrf::fuzz {

std::vector<std::string> seeds() {
  return {
      "\uFEFF# A loop\r\nVERTEX_SE2 4 0 0 0\r\nFIX 4\r\nEDGE_SE2 4 5 1 0 1.5 9 0 0 9 0 1e2\r\n"
      "EDGE_SE2 6 5 1 0 -1 1 0 0 1 0 1 # backwards\r\n",
      "VERTEX_SE3:QUAT 0 0 0 0 0 0 0 1\n"
      "EDGE_SE3:QUAT 0 1 1 2 3 0 0 0.6 0.8 1 0 0 0 0 0 1 0 0 0 0 1 0 0 0 1 0 0 1 0 1\n",
      "EDGE_SE2\t9000000000000000001 9000000000000000000 1 0 0 1 0 0 1 0 1\r"};
}

void read(std::string_view bytes) {
  std::istringstream file{std::string(bytes)};
  const auto check = [](const auto& graph) {
    const auto is_pose = [&](auto end) { return end >= 0 && end < std::ssize(graph.poses); };
    expect(graph.ids.size() == graph.poses.size());
    for (const auto& edge : graph.edges) expect(is_pose(edge.from) && is_pose(edge.to));
  };
  try {
    std::visit(check, pose_graph::read_g2o(file, "input"));
  } catch (const std::runtime_error& error) {
    throw InvalidInput(error.what());
  }
}

}  // namespace gmrf::fuzz
