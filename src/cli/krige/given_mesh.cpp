#include "cli/krige/given_mesh.hpp"

#include <cmath>

#include "geometry/space.hpp"
#include "io/matrices/mesh_file.hpp"

namespace gmrf::cli {
namespace {

/// The share by which the radii of a globe's vertices may differ: enough for the Earth's flattening
/// and for coordinates of three digits.
constexpr double radius_tolerance = 0.01;

/// Every x or longitude, then every y or latitude.
std::vector<double> coordinates_of(const io::MeshFile& mesh, const io::TextFile& file,
                                   Domain domain) {
  const std::size_t size = mesh.vertices.size();
  const auto is_level = [&](const Point& vertex) { return vertex[2] == mesh.vertices[0][2]; };
  const bool is_globe = domain == Domain::sphere && !std::ranges::all_of(mesh.vertices, is_level);
  std::vector<double> coordinates(2 * size);
  for (std::size_t k = 0; k < size; ++k) {
    const auto [x, y, z] = mesh.vertices[k];
    const double stretch = length(mesh.vertices[k]) / length(mesh.vertices[0]);
    if (is_globe ? !(std::abs(stretch - 1) < radius_tolerance) : !is_level(mesh.vertices[k])) {
      file.refuse_at(
          mesh.vertex_places[k],
          is_globe
              ? "this vertex is not as far from the origin as the first, so the mesh is no sphere"
              : "this vertex has another z than the first, so the mesh is not flat; for a globe, "
                "use --sphere");
    }
    coordinates[k] = is_globe ? degrees_per_radian * std::atan2(y, x) : x;
    coordinates[size + k] = is_globe ? degrees_per_radian * std::atan2(z, std::hypot(x, y)) : y;
    if (domain == Domain::sphere && std::abs(coordinates[size + k]) > 90) {
      file.refuse_at(mesh.vertex_places[k], "this vertex's latitude is beyond the pole");
    }
  }
  return coordinates;
}

}  // namespace

Mesh read_mesh(const std::string& path, Domain domain) {
  const io::TextFile file(path);
  const io::MeshFile mesh = io::read_mesh(file);
  const Sites vertices{coordinates_of(mesh, file, domain), {}, {}};
  try {
    return {domain, vertices.view().points, mesh.corners};
  } catch (const InvalidInput& error) {
    if (!error.text().starts_with("triangle")) file.refuse(error.message(1));
    const char* face = mesh.triangle_places[error.places().front()];
    if (error.places().size() == 1) file.refuse_at(face, "this face has a triangle with no area");
    const Index other = file.line_of(mesh.triangle_places[error.places().back()]);
    file.refuse_at(face, "this face overlaps that on line " + std::to_string(other));
  }
}

std::vector<Index> outside(const Mesh& mesh, const Sites& sites, const Options& options) {
  try {
    if (sites.size() > 0) static_cast<void>(mesh.projection(sites.view().points, options));
    return {};
  } catch (const InvalidInput& error) {
    return error.places();
  }
}

}  // namespace gmrf::cli
