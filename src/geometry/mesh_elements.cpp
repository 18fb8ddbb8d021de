#include "geometry/elements.hpp"
#include "geometry/space.hpp"

namespace gmrf {
namespace {

double scale_of(std::span<const double> scales, std::size_t triangle) {
  return scales.empty() ? 1 : scales[triangle];
}

/// The gradients of a triangle's three basis functions, along x and y where those have a meaning.
std::array<std::array<double, 2>, 3> gradients(Domain domain, const Corners& corners) {
  const Point normal = corners.normal();
  const bool is_inward = domain == Domain::sphere && dot(normal, corners[0]) < 0;
  const auto [x, y] = tangents((is_inward ? -1 : 1) * unit(normal));
  std::array<std::array<double, 2>, 3> result{};
  for (int k = 0; k < 3; ++k) {
    const Point gradient = (1 / dot(normal, normal)) * cross(normal, corners.edge(k));
    result[k] = {dot(gradient, x), dot(gradient, y)};
  }
  return result;
}

}  // namespace

Buffer<double> lumped_mass(const Mesh& mesh, std::span<const double> scales) {
  Buffer<double> mass(mesh.size(), 0.0);
  const auto triangles = mesh.triangles();
  for (std::size_t t = 0; t < triangles.size(); ++t) {
    const double share = scale_of(scales, t) * Corners(mesh.vertices(), triangles[t]).area() / 3;
    for (const Node node : triangles[t]) mass[node] += share;
  }
  return mass;
}

SparseMatrix consistent_mass(const Mesh& mesh) {
  std::vector<Triplet> entries;
  entries.reserve(9 * mesh.triangles().size());
  for (const Mesh::Triangle& triangle : mesh.triangles()) {
    const double area = Corners(mesh.vertices(), triangle).area();
    for (const Node i : triangle) {
      for (const Node j : triangle) entries.push_back({i, j, area / (i == j ? 6 : 12)});
    }
  }
  return from_triplets(mesh.size(), mesh.size(), entries);
}

Elements elements_of(const Mesh& mesh, bool is_anisotropic, std::span<const double> scales) {
  Elements elements{2, lumped_mass(mesh), consistent_mass(mesh).pattern, {}};
  auto& parts = elements.stiffness;
  parts.assign(is_anisotropic ? 3 : 1, Buffer<double>(elements.pattern->entries(), 0.0));
  const auto triangles = mesh.triangles();
  for (std::size_t t = 0; t < triangles.size(); ++t) {
    const Corners corners(mesh.vertices(), triangles[t]);
    const auto slopes = gradients(mesh.domain(), corners);
    const double weight = scale_of(scales, t) * corners.area();
    for (int a = 0; a < 3; ++a) {
      for (int b = 0; b < 3; ++b) {
        const Index entry = elements.pattern->find(triangles[t][a], triangles[t][b]);
        parts[0][entry] += weight * (slopes[a][0] * slopes[b][0]);
        parts[is_anisotropic ? 1 : 0][entry] += weight * (slopes[a][1] * slopes[b][1]);
        if (!is_anisotropic) continue;
        const auto [first, second] = std::minmax(a, b);  // One order, so that symmetry is exact.
        parts[2][entry] +=
            weight * (slopes[first][0] * slopes[second][1] + slopes[first][1] * slopes[second][0]);
      }
    }
  }
  return elements;
}

}  // namespace gmrf
