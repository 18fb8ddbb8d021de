#include "gmrf/geometry/grid.hpp"

#include <boost/test/unit_test.hpp>

#include "common/files.hpp"
#include "common/random_fields.hpp"
#include "gmrf/sparse/eigen.hpp"

using namespace gmrf;
using namespace gmrf::testing;

BOOST_AUTO_TEST_SUITE(grids)

BOOST_AUTO_TEST_CASE(interpolation_is_exact_for_multilinear_functions) {
  const std::vector<std::vector<double>> axes{
      {-1, -0.2, 0.1, 1}, {-1, 0.7, 1}, {-1, 0, 0.5, 0.6, 1}};
  Random random(1);
  for (int dimensions = 1; dimensions <= 3; ++dimensions) {
    const Grid grid({axes.begin(), axes.begin() + dimensions});
    Eigen::MatrixXd points = random_matrix(200, dimensions, random).array().sin();
    points.row(0).setConstant(-1);
    points.row(1).setConstant(1);
    Eigen::VectorXd at_nodes = Eigen::VectorXd::Ones(grid.size());
    Eigen::VectorXd expected = Eigen::VectorXd::Ones(points.rows());
    for (int d = 0; d < dimensions; ++d) {
      for (Index i = 0; i < grid.size(); ++i)
        at_nodes[i] *= d + 2 + axes[d][i / grid.stride(d) % axes[d].size()];
      expected.array() *= d + 2 + points.col(d).array();
    }
    BOOST_TEST(difference(to_eigen(grid.projection(points)) * at_nodes, expected) < 1e-14);
  }
}

BOOST_AUTO_TEST_CASE(a_point_at_a_node_has_one_weight_despite_rounding) {
  const Sparse projection =
      to_eigen(Grid::regular({5, 4}, 0.1).projection(Eigen::RowVector2d(0.3, 0.1 + 0.2)));
  BOOST_TEST(projection.nonZeros() == 1);
  BOOST_TEST(projection.coeff(0, 3 + 5 * 3) == 1);
}

BOOST_AUTO_TEST_CASE(the_grid_under_points_is_found_across_gaps_and_rounding) {
  Eigen::MatrixXd points(6, 2);
  points << 0, 5, 0.33, 7, 0.67, 5, 1, 9, 2, 7, 0.33, 5;
  const Grid grid = Grid::through(points, 21).value_or(Grid::regular({2, 2}));
  BOOST_TEST(grid.axis(0).size() == 7);
  BOOST_TEST(grid.axis(1) == (std::vector<double>{5, 7, 9}));
  BOOST_TEST(grid.projection(points).indices.size == 6);
  BOOST_TEST(!Grid::through(points, 20));
  Random random(2);
  BOOST_TEST(!Grid::through(random_matrix(50, 2, random), 1'000'000));
  points.col(1).setZero();
  BOOST_TEST(!Grid::through(points, 1000));
}

BOOST_AUTO_TEST_CASE(a_wide_margin_takes_few_cells) {
  const std::vector<double> knots = Grid::regular({101}).extended(200).axis(0);
  BOOST_TEST(knots.front() <= -200);
  BOOST_TEST(knots.back() >= 300);
  BOOST_TEST(knots.size() < 130);
  BOOST_TEST(std::ranges::includes(knots, Grid::regular({101}).axis(0)));
}

BOOST_AUTO_TEST_CASE(bad_input_is_named) {
  BOOST_CHECK_THROW(static_cast<void>(Grid::regular({1'000'000'000'000})), InvalidInput);
  const Grid grid = Grid::regular({3});
  BOOST_TEST(refusal([&] { (void)grid.projection({0, 2, 2.01}); }) ==
             "point 2 lies outside the grid");
  BOOST_TEST(mentions(refusal([&] { (void)grid.projection({0, NAN}); }), "point 1 is NaN"));
  BOOST_TEST(mentions(refusal([&] { (void)grid.projection(Eigen::Matrix2d::Zero()); }),
                      "2 coordinates, not 1"));
  BOOST_TEST(mentions(refusal([] { Grid({{0, 1}, {0, 2, 2}}); }), "knot 2 of axis 1"));
  BOOST_TEST(mentions(refusal([] { (void)Grid::regular({4, 1}); }), "axis 1"));
  BOOST_TEST(mentions(refusal([] { (void)Grid::regular({2000, 2000, 2000}); }), "too many nodes"));
}

BOOST_AUTO_TEST_SUITE_END()
