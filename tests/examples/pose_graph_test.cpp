#include <boost/test/unit_test.hpp>
#include <fstream>
#include <sstream>

#include "common/files.hpp"
#include "common/random_fields.hpp"
#include "pose_graph/solver.hpp"

using namespace pose_graph;
using gmrf::testing::difference;
using gmrf::testing::Random;
using gmrf::testing::random_matrix;
using Poses = std::tuple<PlanarPose, SpatialPose>;

namespace {

template <class Pose>
Pose random_pose(Random& random) {
  return Pose().moved(random_matrix(Pose::dimension, 1, random));
}

}  // namespace

BOOST_AUTO_TEST_CASE_TEMPLATE(jacobians_match_finite_differences, Pose, Poses) {
  constexpr int dimension = Pose::dimension;
  constexpr double length = 1e-6;
  Random random(1);
  for (int trial = 0; trial < 10; ++trial) {
    const std::array poses{random_pose<Pose>(random), random_pose<Pose>(random),
                           random_pose<Pose>(random)};
    const auto error_after = [&](const Eigen::VectorXd& step) {
      return Pose::linearise(poses[0].moved(step.head(dimension)),
                             poses[1].moved(step.tail(dimension)), poses[2])
          .error;
    };
    Eigen::MatrixXd slopes(dimension, 2 * dimension);
    for (int j = 0; j < 2 * dimension; ++j) {
      const Eigen::VectorXd step = length * Eigen::VectorXd::Unit(2 * dimension, j);
      slopes.col(j) = (error_after(step) - error_after(-step)) / (2 * length);
    }
    BOOST_TEST(difference(Pose::linearise(poses[0], poses[1], poses[2]).jacobian, slopes) < 1e-8);
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_window_that_loses_no_edge_ends_as_the_batch_does, Pose, Poses) {
  constexpr int dimension = Pose::dimension;
  Random random(2);
  Graph<Pose> truth;
  for (Index p = 0; p < 14; ++p) {
    truth.poses.push_back(random_pose<Pose>(random));
    for (const Index back : {1, 3}) {
      if (p < back) continue;
      const Eigen::MatrixXd root = random_matrix(dimension, 2 * dimension, random);
      truth.edges.push_back({p - back, p, truth.poses[p - back].inverse().then(truth.poses[p]),
                             root * root.transpose()});
    }
  }
  Graph<Pose> online = truth;
  const Eigen::MatrixXd expected = covariances(truth).rightCols(dimension);
  BOOST_TEST(difference(slide(online, 3).rightCols(dimension), expected) < 1e-9);
  BOOST_TEST(difference(online.poses.back().position, truth.poses.back().position) < 1e-9);

  for (Index p = 1; p < 14; ++p)
    online.poses[p] = truth.poses[p].moved(0.1 * random_matrix(dimension, 1, random));
  BOOST_TEST(optimise(online) < 1e-12);
  BOOST_TEST(difference(online.poses.back().position, truth.poses.back().position) < 1e-6);
}

BOOST_AUTO_TEST_CASE(the_intel_graph_has_its_reference_covariances,
                     *boost::unit_test::precondition(gmrf::testing::has_real_data)) {
  const std::string folder = gmrf::testing::data_path("slam/");
  auto graph = std::get<Graph<PlanarPose>>(read_g2o(folder + "intel.g2o"));
  BOOST_TEST(std::abs(optimise(graph) - 45.004695811) < 1e-6);
  const Eigen::MatrixXd blocks = covariances(graph);
  std::ifstream reference(folder + "intel_marginals.csv");
  std::string line;
  std::getline(reference, line);
  Index pose = 0;
  while (std::getline(reference, line)) {
    std::ranges::replace(line, ',', ' ');
    std::istringstream fields(line);
    std::array<double, 10> c{};
    for (double& field : c) fields >> field;
    const Eigen::Matrix3d expected{{c[4], c[5], c[6]}, {c[5], c[7], c[8]}, {c[6], c[8], c[9]}};
    BOOST_TEST((blocks.middleCols<3>(3 * ++pose) - expected).cwiseAbs().maxCoeff() < 1e-6);
  }
  BOOST_TEST(pose == 1727);
}

BOOST_AUTO_TEST_CASE(a_fault_in_a_graph_file_is_placed) {
  const auto message_for = [](const std::string& text) -> std::string {
    std::istringstream file(text);
    try {
      return std::to_string(std::get<0>(read_g2o(file, "a.g2o")).poses.back().position.x());
    } catch (const std::runtime_error& error) {
      return error.what();
    }
  };
  const std::string rest = " 2.5 0 0 1 0 0 1 0 1\r\n";
  BOOST_TEST(message_for("\xEF\xBB\xBF# note\n\nEDGE_SE2 7 9" + rest) == "2.500000");
  BOOST_TEST(message_for("# note\rEDGE_SE2 7 9 2.5 0 0 1 0 0 1 0 1\r") == "2.500000");
  BOOST_TEST(message_for("\nEDGE_SE2 0 1 2.5").starts_with("a.g2o, line 2: a number"));
  BOOST_TEST(message_for("EDGE_SE2 0 1 1" + rest) == "a.g2o, line 1: unexpected \"1\"");
  BOOST_TEST(message_for("EDGE_SE2 0 1" + rest + "EDGE_SE2 2 3" + rest) ==
             "a.g2o: no edges lead to pose 2");
}
