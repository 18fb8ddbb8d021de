#include "gmrf/models/spatial.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Geometry>
#include <boost/test/unit_test.hpp>
#include <numbers>

#include "common/files.hpp"
#include "common/random_fields.hpp"
#include "geometry/space.hpp"
#include "gmrf/solver/cholesky.hpp"

using namespace gmrf;
using namespace gmrf::testing;
using Eigen::MatrixXd;
using Eigen::RowVector2d;
using Eigen::VectorXd;
using std::numbers::pi;

namespace {

/// Between the first point and each.
VectorXd covariances(const ModelPointer& model, const VectorView& theta, const SparseView& points) {
  const Sparse projection = to_eigen(points);
  return projection *
         Cholesky(model->precision_view(theta)).solve(VectorXd(projection.row(0).transpose()));
}

/// For ν = 1, at a distance in ranges.
double matern_correlation(double distance) {
  const double x = std::sqrt(8.0) * distance;
  return x == 0 ? 1 : x * std::cyl_bessel_k(1.0, x);
}

/// The origin, and points at whole multiples of `step` around it.
MatrixXd offsets(double step) {
  MatrixXd points(8, 2);
  points << 0, 0, 1, 0, 0, 1, 1, 1, -1, 1, 2, 1, -3, 0, 2, -4;
  return step * points;
}

Grid centred_grid(int dimensions, int half_count, double spacing) {
  std::vector<double> knots;
  for (int k = -half_count; k <= half_count; ++k) knots.push_back(k * spacing);
  return Grid(std::vector(dimensions, knots));
}

/// Even triangles of about 0.06 over [−2, 2]², and a margin.
Mesh planar_mesh() {
  Random random(1);
  std::uniform_real_distribution<double> uniform(-2, 2);
  return Mesh::around(Domain::plane,
                      MatrixXd::NullaryExpr(3000, 2, [&] { return uniform(random); }).eval(),
                      {.nodes = 9000});
}

/// One of each kind, small, on uneven cells.
std::vector<ModelPointer> assorted_models() {
  constexpr auto elliptic = Anisotropy::elliptic;
  Random random(2);
  const Grid line = Grid::regular({6}).extended(2);
  const Grid plane = Grid::regular({4, 3}).extended(2);
  const Grid volume({{0, 1, 3}, {0, 2, 3, 4}, {0, 1, 1.5}});
  const Mesh mesh = Mesh::around(Domain::plane, random_matrix(20, 2, random), {.nodes = 50});
  const Mesh globe = Mesh::around(Domain::sphere, 20 * random_matrix(20, 2, random), {.nodes = 50});
  const VectorXd ranges =
      random_matrix(std::ssize(mesh.triangles()), 1, random).array().sin() + 1.5;
  return {membrane(line),
          membrane(plane, elliptic),
          membrane(volume, elliptic),
          thin_plate(line),
          thin_plate(plane, elliptic),
          thin_plate(volume),
          matern(line),
          matern(plane),
          matern(plane, elliptic),
          matern(volume, elliptic),
          matern(mesh, elliptic),
          matern(globe, elliptic),
          varying_matern(mesh, ranges, elliptic),
          two_range_matern(plane),
          two_range_matern(plane, elliptic),
          two_range_matern(mesh, elliptic)};
}

std::vector<double> nudged_values(const Model& model, Random& random) {
  std::vector<double> theta;
  std::uniform_real_distribution<double> uniform(0.5, 2);
  for (const Parameter& parameter : model.parameters())
    theta.push_back(uniform(random) * (parameter.value == 0 ? 1 : parameter.value));
  return theta;
}

template <class Function>
double central_difference(std::vector<double> theta, std::size_t k, const Function& function) {
  const double step = 1e-5 * theta[k];
  theta[k] += step;
  const double above = function(theta);
  theta[k] -= 2 * step;
  return (above - function(theta)) / (2 * step);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(spatial_models)

BOOST_AUTO_TEST_CASE(lattice_stencils_are_the_classical_ones) {
  const Grid grid = Grid::regular({7, 7});
  const MatrixXd graph = laplacian(grid_graph(7, 7));
  constexpr int centre = 24;
  BOOST_TEST(difference(MatrixXd(membrane(grid)->precision({0.5})).col(centre),
                        4 * graph.col(centre)) < 1e-14);
  BOOST_TEST(difference(MatrixXd(thin_plate(grid)->precision({0.5})).col(centre),
                        4 * graph * graph.col(centre)) < 1e-14);
  BOOST_TEST(matern(grid)->precision().col(centre).nonZeros() == 13);
}

BOOST_AUTO_TEST_CASE(a_tilted_plane_has_the_energy_of_its_slope) {
  const Grid grid({{0, 1, 1.5, 4}, {0, 2, 3}});
  VectorXd plane(grid.size());
  for (Index i = 0; i < grid.size(); ++i) plane[i] = grid.axis(0)[i % 4] + 2 * grid.axis(1)[i / 4];
  const Eigen::Vector2d slope = Eigen::Rotation2Dd(-0.5) * Eigen::Vector2d(1, 2);
  const double expected = 12 * (3 * slope[0] * slope[0] + slope[1] * slope[1] / 3);
  BOOST_TEST(
      plane.dot(membrane(grid, Anisotropy::elliptic)->precision({1, 3, 0.5}) * plane) == expected,
      boost::test_tools::tolerance(1e-13));
}

BOOST_AUTO_TEST_CASE(anisotropy_along_a_diagonal_does_not_smear_across_it) {
  // Stripes along the diagonal vary only across it, where H is 1/10.
  const Grid grid = Grid::regular({12, 12});
  const VectorXd stripes =
      VectorXd::NullaryExpr(grid.size(), [](Index i) { return (i % 12 + i / 12) % 2 * 1.0; });
  const auto energy = [&](double ratio) {
    return stripes.dot(membrane(grid, Anisotropy::elliptic)->precision({1, ratio, pi / 4}) *
                       stripes);
  };
  BOOST_TEST(energy(10) < 0.25 * energy(1));
}

BOOST_AUTO_TEST_CASE(matern_on_a_line_has_smoothness_three_halves) {
  const Grid grid = centred_grid(1, 500, 0.01);
  const VectorXd points = VectorXd::LinSpaced(11, 0, 2);
  const Eigen::ArrayXd x = std::sqrt(12.0) * points / 1.5;
  BOOST_TEST(difference(covariances(matern(grid), {2, 1.5}, grid.projection(points)),
                        4 * (1 + x) * (-x).exp()) < 2e-4);
}

BOOST_AUTO_TEST_CASE(matern_in_the_plane_has_the_bessel_covariance) {
  const Grid grid = centred_grid(2, 50, 0.04).extended(4);
  const Mesh mesh = planar_mesh();
  const MatrixXd points = offsets(0.32);
  for (const double ratio : {1.0, 2.0}) {
    VectorXd expected(points.rows());
    for (Index i = 0; i < points.rows(); ++i) {
      const Eigen::Vector2d turned = Eigen::Rotation2Dd(-0.6) * points.row(i).transpose();
      expected[i] =
          4 * matern_correlation(
                  std::hypot(turned[0] / std::sqrt(ratio), turned[1] * std::sqrt(ratio)) / 1.5);
    }
    const Anisotropy anisotropy = ratio == 1 ? Anisotropy::none : Anisotropy::elliptic;
    const std::vector<double> theta =
        ratio == 1 ? std::vector{2.0, 1.5} : std::vector{2.0, 1.5, ratio, 0.6};
    BOOST_TEST(difference(covariances(matern(grid, anisotropy), theta, grid.projection(points)),
                          expected) < 0.01);
    BOOST_TEST(difference(covariances(matern(mesh, anisotropy), theta, mesh.projection(points)),
                          expected) < 0.02);
  }
}

BOOST_AUTO_TEST_CASE(matern_in_a_volume_is_exponential) {
  const Grid grid = centred_grid(3, 6, 0.125).extended(3);
  MatrixXd points(5, 3);
  points << 0, 0, 0, 0.5, 0, 0, 0, 0.5, 0, 0, 0, 0.5, 0.5, 0.5, 0.5;
  // With a ratio of 1.44 and a vertical of 0.729, the ranges are these multiples of the mean one.
  const Eigen::RowVector3d ranges(1.2 / 0.9, 1 / 1.2 / 0.9, 0.81);
  const VectorXd expected =
      (-(points.array().rowwise() / ranges.array()).matrix().rowwise().norm()).array().exp();
  BOOST_TEST(difference(covariances(matern(grid, Anisotropy::elliptic), {1, 2, 1.44, 0.729},
                                    grid.projection(points)),
                        expected) < 0.04);
}

BOOST_AUTO_TEST_CASE(matern_on_the_sphere_has_the_legendre_series) {
  MatrixXd points(5, 2);
  points << 170, 60, -170, 60, 170, 30, 0, 80, 0, -50;
  const Mesh mesh = Mesh::around(Domain::sphere, points, {.nodes = 10'242});
  const double kappa2 = 8 / std::pow(80 / degrees_per_radian, 2);
  const std::vector<Point> places = in_space(Domain::sphere, points);
  VectorXd expected = VectorXd::Zero(points.rows());
  for (Index i = 0; i < points.rows(); ++i) {
    const double cosine = std::min(1.0, dot(unit(places[0]), unit(places[i])));
    for (unsigned l = 0; l < 120; ++l)
      expected[i] +=
          kappa2 * (2 * l + 1) * std::legendre(l, cosine) / std::pow(kappa2 + l * (l + 1), 2);
  }
  BOOST_TEST(difference(covariances(matern(mesh), {1, 80}, mesh.projection(points)), expected) <
             0.01);
}

BOOST_AUTO_TEST_CASE(two_ranges_give_a_difference_of_bessel_functions) {
  const Grid grid = centred_grid(2, 50, 0.04).extended(4);
  const MatrixXd points = offsets(0.32);
  VectorXd expected = VectorXd::Constant(points.rows(), 4);
  for (Index i = 1; i < points.rows(); ++i) {
    const double x = std::sqrt(8.0) * points.row(i).norm();
    expected[i] *=
        (std::cyl_bessel_k(0.0, x / 2) - std::cyl_bessel_k(0.0, x / 0.8)) / std::log(2 / 0.8);
  }
  BOOST_TEST(difference(covariances(two_range_matern(grid), {2, 2, 0.8}, grid.projection(points)),
                        expected) < 0.01);
  const VectorXd crossed = covariances(two_range_matern(grid, Anisotropy::elliptic),
                                       {2, 2, 2, 0.3, 0.8, 1.5, 1.4}, grid.projection(points));
  BOOST_TEST(crossed[0] == 4, boost::test_tools::tolerance(0.015));
  const Grid small = Grid::regular({6, 5});
  BOOST_TEST(
      difference(two_range_matern(small, Anisotropy::elliptic)->precision({2, 3, 2, 1, 3, 2, 1}),
                 matern(small, Anisotropy::elliptic)->precision({2, 3, 2, 1})) < 1e-12);
}

BOOST_AUTO_TEST_CASE(a_barrier_stops_correlation_and_a_level_factor_scales_the_range) {
  const Mesh mesh = planar_mesh();
  VectorXd ranges = VectorXd::Constant(std::ssize(mesh.triangles()), 0.5);
  const Sparse halved = matern(mesh)->precision({2, 0.75});
  BOOST_TEST((varying_matern(mesh, ranges)->precision({2, 1.5}) - halved).norm() <
             1e-12 * halved.norm());
  for (Index t = 0; t < ranges.size(); ++t) {
    ranges[t] =
        std::abs(Corners(mesh.vertices(), mesh.triangles()[t]).centre()[0]) < 0.2 ? 0.05 : 1;
  }
  MatrixXd points(3, 2);
  points << 0.3, 0, -0.3, 0, 0.9, 0;
  const VectorXd result =
      covariances(varying_matern(mesh, ranges), {1, 1.5}, mesh.projection(points));
  BOOST_TEST(std::abs(result[1]) < 0.01);
  // Beside a wall, the field is as if added to its mirror image.
  BOOST_TEST(result[2] == matern_correlation(0.6 / 1.5) + matern_correlation(0.8 / 1.5),
             boost::test_tools::tolerance(0.1));
  ranges[7] = 0;
  BOOST_TEST(mentions(refusal([&] { (void)varying_matern(mesh, ranges); }), "triangle 7"));
}

BOOST_AUTO_TEST_CASE(derivatives_match_finite_differences) {
  Random random(3);
  for (const ModelPointer& model : assorted_models()) {
    const std::vector<double> theta = nudged_values(*model, random);
    Sparse weights = model->precision(theta);
    const MatrixXd noise = random_matrix(model->size(), model->size(), random);
    for (Index j = 0; j < weights.cols(); ++j) {
      for (Sparse::InnerIterator entry(weights, j); entry; ++entry)
        entry.valueRef() = noise(entry.row(), j) + noise(j, entry.row());
    }
    const auto contraction = [&](const std::vector<double>& at) {
      return model->precision(at).cwiseProduct(weights).sum();
    };
    VectorXd gradient(theta.size());
    VectorXd expected(theta.size());
    model->gradient(theta, {weights.valuePtr(), static_cast<std::size_t>(weights.nonZeros())},
                    {gradient.data(), theta.size()}, {});
    for (std::size_t k = 0; k < theta.size(); ++k)
      expected[k] = central_difference(theta, k, contraction);
    BOOST_TEST(difference(gradient, expected) < 1e-7);
  }
}

BOOST_AUTO_TEST_CASE(determinants_and_solves_match_dense_ones) {
  Random random(4);
  for (const ModelPointer& model : assorted_models()) {
    const std::vector<double> theta = nudged_values(*model, random);
    const Index size = model->size();
    // The constant vector, which is the null space if there is one, gets the eigenvalue 1.
    const MatrixXd level = MatrixXd::Constant(
        size, size, static_cast<double>(model->traits().null_space.columns) / size);
    const auto dense = [&](const std::vector<double>& at) {
      return (MatrixXd(model->precision(at)) + level).eval();
    };
    const auto log_determinant = [&](const std::vector<double>& at) {
      return dense(at).ldlt().vectorD().array().log().sum();
    };
    BOOST_TEST(difference(dense(theta), dense(theta).transpose()) == 0);

    const auto solver = model->solver({});
    std::vector<double> gradient(theta.size());
    BOOST_TEST(solver->log_determinant(theta, gradient) == log_determinant(theta),
               boost::test_tools::tolerance(1e-9));
    for (std::size_t k = 0; k < theta.size(); ++k)
      BOOST_TEST(std::abs(gradient[k] - central_difference(theta, k, log_determinant)) < 1e-4);
    MatrixXd columns = random_matrix(size, 2, random);
    const MatrixXd expected = (dense_inverse(dense(theta)) - level) * columns;
    solver->solve(theta, columns);
    BOOST_TEST(difference(columns, expected) < 1e-8);
  }
}

BOOST_AUTO_TEST_CASE(a_space_time_projection_interpolates_in_both) {
  const Grid times = Grid::regular({3});
  const Grid line = Grid::regular({4});
  VectorXd at_nodes(12);
  for (int t = 0; t < 3; ++t) at_nodes.segment(4 * t, 4) = (1 + t) * VectorXd::LinSpaced(4, 2, 5);
  const Sparse projection =
      to_eigen(space_time_projection(times.projection({0.5, 2}), line.projection({2.25, 0.5})));
  BOOST_TEST(difference(projection * at_nodes, Eigen::Vector2d(1.5 * 4.25, 3 * 2.5)) < 1e-14);
  BOOST_TEST(mentions(refusal([&] {
                        (void)space_time_projection(times.projection({1.0}),
                                                    line.projection({1, 2}));
                      }),
                      "1 rows in time"));
}

BOOST_AUTO_TEST_CASE(models_that_do_not_exist_are_refused) {
  BOOST_TEST(
      mentions(refusal([] { (void)matern(Grid::regular({5}), Anisotropy::elliptic); }), "a line"));
  BOOST_TEST(mentions(refusal([] { (void)two_range_matern(Grid::regular({3, 3, 3})); }),
                      "two dimensions"));
  const Mesh facet(Domain::surface, Eigen::Matrix3d::Identity().eval(), {0, 1, 2});
  BOOST_TEST(mentions(refusal([&] { (void)matern(facet, Anisotropy::elliptic); }), "surface"));
}

BOOST_AUTO_TEST_SUITE_END()
