// What krige() adds to a Kriging: grids, maps, and checks of the targets and of a given mesh.
#include <boost/test/unit_test.hpp>
#include <cmath>
#include <format>

#include "common/files.hpp"
#include "gmrf/recipes/krige.hpp"

using namespace gmrf;
using namespace gmrf::testing;
using Eigen::MatrixXd;
using Eigen::VectorXd;

namespace {

double hill(double x, double y) { return std::sin(3 * x) + std::cos(2 * y); }

std::vector<double> column(const MatrixView& matrix, Index j) {
  return {matrix.column(j), matrix.column(j) + matrix.rows};
}

/// 120 well-spread points below the diagonal of the unit square.
struct HalfSquare {
  HalfSquare() {
    for (Index i = 0; i < points.rows(); ++i) {
      const double x = 0.01 + 0.98 * std::fmod(0.7548777 * i, 1);
      const double y = 0.01 + 0.98 * std::fmod(0.5698403 * i, 1);
      points.row(i) << std::max(x, y), std::min(x, y);
      values[i] = hill(points(i, 0), points(i, 1)) + 0.01 * std::sin(1000.0 * i * i);
    }
  }

  /// A mesh of just that triangle.
  [[nodiscard]] static Mesh triangle() {
    constexpr int steps = 16;
    MatrixXd vertices((steps + 1) * (steps + 2) / 2, 2);
    for (int i = 0, row = 0; i <= steps; ++i) {
      for (int j = 0; j <= i; ++j) vertices.row(row++) << i, j;
    }
    return Mesh::triangulate(Domain::plane, vertices / steps);
  }

  /// The row that is refused, as "data ROW: cause" or "target ROW: cause". No fit may start.
  [[nodiscard]] std::string refused_row(const KrigingRequest& request) const {
    try {
      (void)krige({points}, values, request, settings, [](int, double) { return false; });
    } catch (const InvalidRow& error) {
      return std::format("{} {}: {}", error.is_target() ? "target" : "data", error.row(),
                         error.cause());
    }
    return "accepted";
  }

  MatrixXd points{120, 2};
  VectorXd values{120};
  KrigingSettings settings{.nodes = 300};
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(krige_request, HalfSquare)

BOOST_AUTO_TEST_CASE(a_grid_has_round_coordinates_and_is_its_own_map) {
  const KrigingResult result = krige({points}, values, {.grid_step = 0.1, .map = true}, settings);
  const MatrixView& grid = result.places.points;
  BOOST_REQUIRE(grid.rows == 11 * 11);
  const Index k = 3 * 11 + 7;
  BOOST_TEST((grid(k, 0) == 0.7 && grid(k, 1) == 0.3));
  BOOST_TEST(std::abs(result.prediction.mean[k] - hill(0.7, 0.3)) < 0.05);
  BOOST_REQUIRE(result.map.size() == 1);
  BOOST_TEST((result.map[0].cell == std::array{0.1, 0.1} && !result.map[0].time));
  BOOST_TEST(result.map[0].mean == result.prediction.mean);
}

BOOST_AUTO_TEST_CASE(a_given_mesh_bounds_the_grid_and_the_map) {
  settings = {.mesh = triangle()};
  const MatrixView grid = krige({points}, values, {.grid_step = 0.5}, settings).places.points;
  BOOST_TEST(column(grid, 0) == (std::vector<double>{0, 0.5, 1, 0.5, 1, 1}));
  BOOST_TEST(column(grid, 1) == (std::vector<double>{0, 0, 0, 0.5, 0.5, 1}));

  const MapLayer map = krige({points}, values, {.map = true}, settings).map.at(0);
  BOOST_TEST(map.points.rows > 250 * 250 / 3);
  double above_diagonal = 0;
  double squared_error = 0;
  for (Index i = 0; i < map.points.rows; ++i) {
    above_diagonal = std::max(above_diagonal, map.points(i, 1) - map.points(i, 0));
    squared_error += std::pow(map.mean[i] - hill(map.points(i, 0), map.points(i, 1)), 2);
  }
  BOOST_TEST(above_diagonal < 1e-8);
  BOOST_TEST(std::sqrt(squared_error / map.points.rows) < 0.03);
}

BOOST_AUTO_TEST_CASE(with_covariates_a_map_has_the_places_at_each_time) {
  const VectorXd depth = VectorXd::NullaryExpr(120, [](Index i) { return i % 7; });
  const VectorXd year = VectorXd::NullaryExpr(120, [](Index i) { return 2000 + i % 4; });
  settings.nodes = 60;
  const KrigingResult result = krige({points, depth, year}, values, {.map = true}, settings);
  BOOST_REQUIRE(result.map.size() == 4);
  const MapLayer& layer = result.map[2];
  BOOST_TEST((layer.time == 2002 && layer.cell[0] == 0 && layer.points.rows == 30));
  BOOST_TEST((layer.points(1, 0) == points(6, 0) && layer.sd[1] == result.prediction.sd[6]));
  BOOST_TEST(mentions(refusal([&] { (void)krige({points, depth}, values, {.grid_step = 1}); }),
                      "not known on a grid"));
}

BOOST_AUTO_TEST_CASE(a_grid_runs_on_across_the_date_line_and_stops_at_the_pole) {
  const MatrixXd arctic{{171, 81}, {173, 89}, {178, 84}, {-179, 88}, {-176, 82}, {-174, 86}};
  const MatrixView grid = krige({arctic}, {1, 2, 4, 3, 5, 5}, {.grid_step = 20},
                                {.domain = Domain::sphere, .nodes = 200})
                              .places.points;
  BOOST_TEST(column(grid, 0) == (std::vector<double>{160, 180, 200}));
  BOOST_TEST(column(grid, 1) == (std::vector<double>{80, 80, 80}));
}

BOOST_AUTO_TEST_CASE(a_bad_row_is_named_in_its_own_table_before_the_fit) {
  settings = {.mesh = triangle()};
  const MatrixXd off_mesh{{0.5, 0.1}, {0.1, 0.5}};
  BOOST_TEST(refused_row({.at = Places{off_mesh}}) == "target 1: this place lies outside the mesh");
  values[2] = points(2, 1) = NAN;
  BOOST_TEST(refused_row({}) == "target 2: y is missing");
  points.row(5) << 0.1, 0.9;
  BOOST_TEST(refused_row({.grid_step = 0.5}) == "data 5: this place lies outside the mesh");
}

BOOST_AUTO_TEST_SUITE_END()
