#include "gmrf/geometry/sphere.hpp"

#include <Eigen/Core>
#include <boost/test/unit_test.hpp>

#include "common/files.hpp"
#include "gmrf/geometry/mesh.hpp"

using namespace gmrf;
using namespace gmrf::testing;

BOOST_AUTO_TEST_SUITE(sphere)

BOOST_AUTO_TEST_CASE(longitudes_are_unwrapped_unless_they_span_half_of_the_globe) {
  BOOST_TEST(unwrap_longitudes({170, -170, 180}) == (std::vector<double>{170, 190, 180}));
  BOOST_TEST(unwrap_longitudes({350, 10}) == (std::vector<double>{-10, 10}));
  BOOST_TEST(unwrap_longitudes({-120, 0, 120}) == (std::vector<double>{-120, 0, 120}));
}

BOOST_AUTO_TEST_CASE(vertices_in_space_must_lie_on_the_domain) {
  Eigen::MatrixXd vertices{{2, 0, 0}, {0, 2, 0}, {0, 0, 2}};
  const Mesh octant(Domain::sphere, vertices, {0, 1, 2});
  const Eigen::MatrixXd degrees{{100, 10}, {45, 45}, {10, -5}, {89, 80}};
  BOOST_TEST(octant.outside(degrees) == (std::vector<Index>{0, 2}));
  BOOST_TEST(mentions(refusal([&] { Mesh(Domain::plane, vertices, {0, 1, 2}); }),
                      "vertex 2 has another z"));
  vertices(1, 1) = 2.1;
  BOOST_TEST(mentions(refusal([&] { Mesh(Domain::sphere, vertices, {0, 1, 2}); }),
                      "vertex 1 is not as far"));
}

BOOST_AUTO_TEST_SUITE_END()
