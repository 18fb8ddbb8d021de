#include "gmrf/geometry/mesh.hpp"

#include <Eigen/Geometry>
#include <boost/test/unit_test.hpp>
#include <fstream>
#include <map>

#include "common/files.hpp"
#include "common/random_fields.hpp"
#include "geometry/space.hpp"
#include "gmrf/models/spatial.hpp"
#include "io/tables/table.hpp"

using namespace gmrf;
using namespace gmrf::testing;
using boost::unit_test::precondition;
using Eigen::MatrixXd;
using std::numbers::pi;

namespace {

MatrixXd vertices_of(const Mesh& mesh) {
  return Eigen::Map<const MatrixXd>(mesh.vertices()[0].data(), 3, mesh.size()).transpose();
}

/// Uniform over the globe.
MatrixXd degrees(Index count, Random& random) {
  MatrixXd points(count, 2);
  std::uniform_real_distribution<double> uniform(-1, 1);
  for (auto point : points.rowwise())
    point << 180 * uniform(random), std::asin(uniform(random)) * degrees_per_radian;
  return points;
}

/// The edges that are not in two triangles.
Index open_edges(const Mesh& mesh) {
  std::map<std::pair<int, int>, int> uses;
  for (const auto& triangle : mesh.triangles()) {
    for (int k = 0; k < 3; ++k) ++uses[std::minmax(triangle[k], triangle[(k + 1) % 3])];
  }
  return std::ranges::count_if(uses, [](const auto& use) { return use.second != 2; });
}

/// The vertices that lie beyond the plane of a face: none, if the faces are a convex hull.
Index beyond_faces(const Mesh& mesh, const std::vector<Point>& lifted, const Point& outwards) {
  Index count = 0;
  for (const auto& triangle : mesh.triangles()) {
    const Corners corners(lifted, triangle);
    const Point normal = unit(corners.normal());
    const double sign = dot(normal, length(outwards) > 0 ? outwards : corners[0]) > 0 ? 1 : -1;
    count += std::ranges::count_if(
        lifted, [&](const Point& point) { return sign * dot(normal, point - corners[0]) > 1e-7; });
  }
  return count;
}

double smallest_angle(const Mesh& mesh) {
  double smallest = 180;
  for (const auto& triangle : mesh.triangles()) {
    const Corners corners(mesh.vertices(), triangle);
    for (int k = 0; k < 3; ++k) {
      smallest = std::min(
          smallest, degrees_per_radian *
                        std::acos(-dot(unit(corners.edge(k)), unit(corners.edge((k + 1) % 3)))));
    }
  }
  return smallest;
}

double spacing_at(const Mesh& mesh, double x, double y) {
  const Eigen::VectorXd areas = to_eigen(mesh.lumped_mass()).diagonal();
  return std::sqrt((to_eigen(mesh.projection(Eigen::RowVector2d(x, y))) * areas)[0]);
}

Mesh read_off(const std::string& name, Domain domain) {
  std::ifstream file(data_path(name));
  std::string word;
  Index vertex_count = 0;
  Index triangle_count = 0;
  file >> word >> vertex_count >> triangle_count >> word;
  MatrixXd vertices(vertex_count, 3);
  for (auto vertex : vertices.rowwise()) file >> vertex[0] >> vertex[1] >> vertex[2];
  std::vector<int> corners(3 * triangle_count);
  for (Index t = 0; t < triangle_count; ++t)
    file >> word >> corners[3 * t] >> corners[3 * t + 1] >> corners[3 * t + 2];
  return {domain, vertices.leftCols(domain == Domain::plane ? 2 : 3), corners};
}

/// The coordinate format, without the library's reader, which takes only square matrices.
MatrixXd read_matrix(const std::string& name) {
  std::ifstream file(data_path("points/pcod_2011_" + name + ".mtx"));
  std::string banner;
  std::string comment;
  std::getline(std::getline(file, banner), comment);
  Index i = 0;
  Index j = 0;
  double value = 0;
  file >> i >> j >> value;
  MatrixXd matrix = MatrixXd::Zero(i, j);
  while (file >> i >> j >> value) {
    matrix(i - 1, j - 1) = value;
    if (banner.ends_with("symmetric")) matrix(j - 1, i - 1) = value;
  }
  return matrix;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(meshes)

BOOST_AUTO_TEST_CASE(planar_triangles_have_empty_circles) {
  Random random(1);
  const Mesh mesh = Mesh::triangulate(Domain::plane, random_matrix(300, 2, random));
  std::vector<Point> paraboloid;
  for (const Point& vertex : mesh.vertices())
    paraboloid.push_back({vertex[0], vertex[1], dot(vertex, vertex)});
  BOOST_TEST(beyond_faces(mesh, paraboloid, {0, 0, -1}) == 0);
  BOOST_TEST(std::ssize(mesh.triangles()) == 2 * mesh.size() - 2 - open_edges(mesh));
}

BOOST_AUTO_TEST_CASE(a_turned_and_distant_square_lattice_is_tiled_without_slivers) {
  MatrixXd points(100, 2);
  for (int k = 0; k < 100; ++k) {
    const std::div_t place = std::div(k, 10);
    points.row(k) = Eigen::Rotation2Dd(0.4) * Eigen::Vector2d(place.quot, place.rem) +
                    Eigen::Vector2d(4e5, 5e6);
  }
  const Mesh mesh = Mesh::triangulate(Domain::plane, points);
  BOOST_TEST(mesh.triangles().size() == 2 * 81);
  BOOST_TEST(to_eigen(mesh.mass()).sum() == 81, boost::test_tools::tolerance(1e-8));
  BOOST_TEST(smallest_angle(mesh) > 44.9);
}

BOOST_AUTO_TEST_CASE(spherical_triangles_are_the_convex_hull) {
  Random random(2);
  const Mesh mesh = Mesh::triangulate(Domain::sphere, degrees(400, random));
  BOOST_TEST(std::ssize(mesh.triangles()) == 2 * mesh.size() - 4);
  BOOST_TEST(open_edges(mesh) == 0);
  BOOST_TEST(beyond_faces(mesh, {mesh.vertices().begin(), mesh.vertices().end()}, {}) == 0);
}

BOOST_AUTO_TEST_CASE(a_chosen_mesh_is_graded_well_shaped_and_extended) {
  Random random(3);
  MatrixXd points = random_matrix(2000, 2, random).array().sin();
  points.topRows(1500) *= 0.01;
  const Mesh mesh = Mesh::around(Domain::plane, points, {.nodes = 5000}, Eigen::RowVector2d(40, 0));
  BOOST_TEST(std::abs(mesh.size() - 5000) <= 2);
  BOOST_TEST(smallest_angle(mesh) > 13);
  BOOST_TEST(std::ssize(mesh.triangles()) == 2 * mesh.size() - 2 - open_edges(mesh));
  BOOST_TEST(10 * spacing_at(mesh, 0, 0) < spacing_at(mesh, 0.6, 0.6));
  BOOST_TEST(spacing_at(mesh, 0.6, 0.6) < 0.1);
  BOOST_TEST(spacing_at(mesh, 40, 0) > 1);
  BOOST_TEST(difference(to_eigen(mesh.projection(points)) * vertices_of(mesh).leftCols(2), points) <
             1e-12);
}

BOOST_AUTO_TEST_CASE(a_mesh_for_a_small_region_covers_the_sphere) {
  Random random(4);
  for (const Eigen::RowVector2d& centre :
       {Eigen::RowVector2d(180, 10), Eigen::RowVector2d(0, 89.9)}) {
    const MatrixXd region = (0.01 * random_matrix(300, 2, random)).rowwise() + centre;
    const Mesh mesh = Mesh::around(Domain::sphere, region);
    BOOST_TEST(open_edges(mesh) == 0);
    BOOST_TEST(spacing_at(mesh, centre[0], centre[1]) < 0.003);
    MatrixXd points = degrees(500, random);
    points.topRows(300) = region;
    points.bottomRows(2) << 0, 90, 0, -90;
    const MatrixXd found = to_eigen(mesh.projection(points)) * vertices_of(mesh);
    const std::vector<Point> expected = in_space(Domain::sphere, points);
    for (Index i = 0; i < points.rows(); ++i) {
      BOOST_TEST(length(unit({found(i, 0), found(i, 1), found(i, 2)}) - unit(expected[i])) < 1e-11);
    }
  }
}

BOOST_AUTO_TEST_CASE(small_regions_at_opposite_ends_of_the_sphere_are_both_resolved) {
  Random random(6);
  MatrixXd points = (0.01 * random_matrix(300, 2, random)).rowwise() + Eigen::RowVector2d(10, 50);
  points.topRows(150).rowwise() -= Eigen::RowVector2d(180, 100);
  const Mesh mesh = Mesh::around(Domain::sphere, points);
  BOOST_TEST(open_edges(mesh) == 0);
  BOOST_TEST(spacing_at(mesh, 10, 50) < 0.005);
  BOOST_TEST(spacing_at(mesh, -170, -50) < 0.005);
}

BOOST_AUTO_TEST_CASE(the_spheres_first_harmonics_have_eigenvalue_two) {
  Random random(5);
  const Mesh mesh = Mesh::around(Domain::sphere, degrees(1000, random));
  const MatrixXd harmonics = vertices_of(mesh);
  const Sparse mass = to_eigen(mesh.lumped_mass());
  const double radius2 = degrees_per_radian * degrees_per_radian;
  BOOST_TEST(mass.sum() == 4 * pi * radius2, boost::test_tools::tolerance(2e-3));
  const MatrixXd energy = harmonics.transpose() * to_eigen(mesh.stiffness()) * harmonics;
  BOOST_TEST(difference(energy, 2 / radius2 * harmonics.transpose() * mass * harmonics) < 3e-3);
}

BOOST_AUTO_TEST_CASE(bad_meshes_are_named) {
  MatrixXd points(5, 2);
  points << 0, 0, 1, 0, 2, 0, 1, 1, 1, 0;
  const auto triangulating = [](Domain domain, const MatrixXd& these) {
    return refusal([&] { (void)Mesh::triangulate(domain, these); });
  };
  BOOST_TEST(triangulating(Domain::plane, points) == "points 1 and 4 coincide");
  BOOST_TEST(triangulating(Domain::plane, points.topRows(3)) == "the points lie on a line");
  BOOST_TEST(mentions(triangulating(Domain::sphere, points.topRows(4)), "one hemisphere"));
  BOOST_TEST(triangulating(Domain::sphere, 100 * points) ==
             "point 3 has the latitude 100, beyond the pole");
  BOOST_TEST(refusal([&] { Mesh(Domain::plane, points, {0, 1, 3, 0, 1, 2}); }) ==
             "triangle 1 has no area");
  BOOST_TEST(refusal([&] { Mesh(Domain::plane, points, {0, 1, 3}); }) ==
             "vertex 2 is in no triangle");
  BOOST_TEST(mentions(refusal([&] { Mesh(Domain::plane, points, {0, 1, 7}); }), "7"));
  const Mesh mesh = Mesh::triangulate(Domain::plane, points.topRows(4));
  BOOST_TEST(refusal([&] { (void)mesh.projection(Eigen::RowVector2d(0.2, 0.8)); }) ==
             "point 0 lies outside the mesh");
  BOOST_TEST(mentions(refusal([] { (void)Mesh::around(Domain::plane, Eigen::Matrix2d::Ones()); }),
                      "two different"));
}

BOOST_AUTO_TEST_CASE(the_cod_surveys_matrices_are_those_of_sdmTMB, *precondition(has_real_data)) {
  const Mesh mesh = read_off("points/pcod_2011.off", Domain::plane);
  const MatrixXd c0 = read_matrix("c0");
  const MatrixXd g1 = read_matrix("g1");
  BOOST_TEST(difference(to_eigen(mesh.lumped_mass()), c0) < 1e-10);
  BOOST_TEST(difference(to_eigen(mesh.mass()), read_matrix("c1")) < 1e-10);
  BOOST_TEST(difference(to_eigen(mesh.stiffness()), g1) < 1e-10);

  const double kappa2 = 8 / (300.0 * 300.0);
  const MatrixXd expected =
      (kappa2 * kappa2 * c0 + 2 * kappa2 * g1 + read_matrix("g2")) / (4 * pi * kappa2);
  BOOST_TEST(difference(matern(mesh)->precision({1, 300}), expected) < 1e-10);

  Tasks tasks({});
  const auto survey =
      io::Table::of_data(io::TextFile(data_path("points/pcod_2011.csv")), {"", {"x", "y"}}, tasks);
  MatrixXd points(survey.rows(), 2);
  std::ranges::copy(survey.numbers("x"), &points(0, 0));
  std::ranges::copy(survey.numbers("y"), &points(0, 1));
  BOOST_TEST(difference(to_eigen(mesh.projection(points)), read_matrix("A")) < 1e-10);
}

BOOST_AUTO_TEST_CASE(the_bunny_is_a_surface, *precondition(has_real_data)) {
  const Mesh mesh = read_off("points/bunny.off", Domain::surface);
  const MatrixXd vertices = vertices_of(mesh);
  // |∇x|² + |∇y|² + |∇z|² = 2 on any surface.
  const double energy = (vertices.transpose() * to_eigen(mesh.stiffness()) * vertices).trace();
  BOOST_TEST(energy == 2 * to_eigen(mesh.mass()).sum(), boost::test_tools::tolerance(1e-10));
  MatrixXd centres(mesh.triangles().size(), 3);
  MatrixXd lifted = centres;
  for (Index t = 0; t < centres.rows(); ++t) {
    const Corners corners(mesh.vertices(), mesh.triangles()[t]);
    centres.row(t) = Eigen::RowVector3d(corners.centre().data());
    lifted.row(t) = centres.row(t) + 1e-7 * Eigen::RowVector3d(unit(corners.normal()).data());
  }
  BOOST_TEST(difference(to_eigen(mesh.projection(lifted)) * vertices, centres) < 1e-12);
  BOOST_TEST(
      mentions(refusal([&] { (void)mesh.projection(Eigen::RowVector3d(1, 1, 1)); }), "outside"));
}

BOOST_AUTO_TEST_SUITE_END()
