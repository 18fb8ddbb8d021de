#pragma once

#include <Eigen/Core>
#include <ostream>
#include <utility>
#include <vector>

namespace pose_graph {

/// A pose seen from above.
struct Spot {
  Eigen::Vector2d position;
  Eigen::Matrix2d covariance;
};

/// An SVG picture of the links between spots, with the 95% ellipses of up to fifty of them.
void plot(const std::vector<Spot>& spots,
          const std::vector<std::pair<Eigen::Index, Eigen::Index>>& links, std::ostream& out);

}  // namespace pose_graph
