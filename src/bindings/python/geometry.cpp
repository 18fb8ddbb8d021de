// Grids and meshes, and the models on them.
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/vector.h>

#include "bindings/python/bindings.hpp"
#include "gmrf/geometry/sphere.hpp"
#include "gmrf/models/spatial.hpp"

namespace gmrf::python {
namespace {

using DomainName = Typed<"gmrf._records.Domain">;

Domain domain_of(const DomainName& name) {
  return choice<Domain>(name, "domain", {"plane", "sphere", "surface"});
}

Anisotropy anisotropy_of(bool anisotropic) {
  return anisotropic ? Anisotropy::elliptic : Anisotropy::none;
}

template <class Geometry>
Sparse projection(const Geometry& self, const ArrayLike& points, const MaybeOptions& options) {
  const MatrixView places = dense(points, "points");
  const Options settings = options_of(options);
  return to_scipy(without_gil([&] { return self.projection(places, settings); }));
}

void construct_grid(Grid* self, const std::vector<ArrayLike>& axes) {
  std::vector<std::vector<double>> knots;
  for (const ArrayLike& axis : axes) {
    const VectorView view = vector(axis, "an axis");
    knots.emplace_back(view.data, view.data + view.rows);
  }
  new (self) Grid(std::move(knots));
}

std::vector<Floats> axes(const Grid& self) {
  std::vector<Floats> result(self.dimensions());
  for (int d = 0; d < self.dimensions(); ++d) result[d] = to_vector(self.axis(d));
  return result;
}

void construct_mesh(Mesh* self, const ArrayLike& vertices, const ArrayLike& triangles,
                    const DomainName& name) {
  const MatrixView points = dense(vertices, "vertices");
  const IndexView corners =
      nodes(from_module("gmrf._arrays", "row_by_row")(triangles, "triangles", 3), "triangles");
  const Domain domain = domain_of(name);
  new (self) Mesh(without_gil([&] { return Mesh(domain, points, corners); }));
}

Mesh triangulate(const ArrayLike& points, const DomainName& name) {
  const MatrixView places = dense(points, "points");
  const Domain domain = domain_of(name);
  return without_gil([&] { return Mesh::triangulate(domain, places); });
}

Mesh around(const ArrayLike& points, const DomainName& name, Index count, double margin,
            const MaybeArray& beyond) {
  const MatrixView places = dense(points, "points");
  const MatrixView others = dense_or_empty(beyond, "beyond");
  const Domain domain = domain_of(name);
  return without_gil([&] { return Mesh::around(domain, places, {count, margin}, others); });
}

Integers outside(const Mesh& self, const ArrayLike& points, const MaybeOptions& options) {
  const MatrixView places = dense(points, "points");
  const Options settings = options_of(options);
  return to_integers(without_gil([&] { return self.outside(places, settings); }));
}

/// The elements of a list of triples, one after another.
template <class Element, class Triple>
std::vector<Element> flatten(std::span<const Triple> triples) {
  std::vector<Element> elements;
  elements.reserve(3 * triples.size());
  for (const Triple& triple : triples)
    elements.insert(elements.end(), triple.begin(), triple.end());
  return elements;
}

template <SparseView (Mesh::*method)() const>
Sparse matrix_of(const Mesh& self) {
  return to_scipy(without_gil([&] { return (self.*method)(); }));
}

template <class Geometry>
void def_model(nb::module_& module, const char* name,
               ModelPointer (*make)(const Geometry&, Anisotropy, const Options&), const char* doc) {
  module.def(
      name,
      [make](const Geometry& space, bool anisotropic, const MaybeOptions& options) {
        const Options settings = options_of(options);
        return without_gil([&] { return make(space, anisotropy_of(anisotropic), settings); });
      },
      "space"_a, nb::kw_only(), "anisotropic"_a = false, optional("options"), doc);
}

ModelPointer make_varying_matern(const Mesh& mesh, const ArrayLike& relative_ranges,
                                 bool anisotropic, const MaybeOptions& options) {
  const VectorView ranges = vector(relative_ranges, "relative_ranges");
  const Options settings = options_of(options);
  return without_gil(
      [&] { return varying_matern(mesh, ranges, anisotropy_of(anisotropic), settings); });
}

Sparse join_projections(const MatrixLike& time, const MatrixLike& space) {
  const SparseView in_time = sparse(time, "time");
  const SparseView in_space = sparse(space, "space");
  return to_scipy(without_gil([&] { return space_time_projection(in_time, in_space); }));
}

void bind_grid(nb::module_& module) {
  nb::class_<Grid>(
      module, "Grid",
      "A rectilinear grid in one to three dimensions. The first axis runs fastest, so\n"
      "a field on (x, y) reshapes to (len(y), len(x)).")
      .def("__init__", construct_grid, "axes"_a, "Every combination of the axes' ascending knots.")
      .def_static("regular", &Grid::regular, "counts"_a, "spacing"_a = 1.0,
                  "counts[d] evenly spaced knots on axis d, from 0.")
      .def("extended", &Grid::extended, "margin"_a,
           "This grid with at least `margin` more on every side, in cells that grow outwards.")
      .def_prop_ro("size", &Grid::size, "The number of nodes.")
      .def("axes", axes, "The knots of each axis.")
      .def("projection", projection<Grid>, "points"_a, nb::kw_only(), optional("options"),
           "The matrix, points by nodes, that interpolates. A point is a row.");
}

void bind_mesh(nb::module_& module) {
  const MeshSettings defaults;
  nb::class_<Mesh>(module, "Mesh",
                   "A mesh of triangles. A point is a row: x and y in the 'plane', longitude and\n"
                   "latitude in degrees on the 'sphere', or x, y and z on a 'surface'.")
      .def("__init__", construct_mesh, "vertices"_a, "triangles"_a, nb::kw_only(),
           "domain"_a = "plane",
           "`triangles` has a row of three vertices for each. In any domain, the vertices may\n"
           "also be x, y and z, as vertices() gives them.")
      .def_static("triangulate", triangulate, "points"_a, nb::kw_only(), "domain"_a = "plane",
                  "The Delaunay triangulation of the points.")
      .def_static("around", around, "points"_a, nb::kw_only(), "domain"_a = "plane",
                  "nodes"_a = defaults.nodes, "margin"_a = defaults.margin, optional("beyond"),
                  "About `nodes` vertices, finest where the points are densest, reaching `margin`\n"
                  "times their radius past them and covering the points `beyond`.")
      .def_prop_ro("size", &Mesh::size, "The number of nodes.")
      .def(
          "vertices",
          [](const Mesh& self) -> Floats {
            return {to_numpy(flatten<double>(self.vertices()), {3, self.size()}).object.attr("T")};
          },
          "A row of x, y and z for each. The plane is z = 0; the sphere's radius is 180/pi.")
      .def(
          "triangles",
          [](const Mesh& self) -> Integers {
            return {to_integers(flatten<Index>(self.triangles())).object.attr("reshape")(-1, 3)};
          },
          "A row of three vertices for each.")
      .def("projection", projection<Mesh>, "points"_a, nb::kw_only(), optional("options"),
           "The matrix, points by nodes, that interpolates linearly.")
      .def("outside", outside, "points"_a, nb::kw_only(), optional("options"),
           "The rows of the points that lie outside the mesh.")
      .def("mass", matrix_of<&Mesh::mass>, "The mass matrix of linear finite elements.")
      .def("lumped_mass", matrix_of<&Mesh::lumped_mass>, "The diagonal matrix of its row sums.")
      .def("stiffness", matrix_of<&Mesh::stiffness>, "The stiffness matrix.");
}

}  // namespace

void bind_geometry(nb::module_& module) {
  bind_grid(module);
  bind_mesh(module);
  module.def(
      "unwrap_longitudes",
      [](const ArrayLike& longitudes) {
        return to_vector(unwrap_longitudes(vector(longitudes, "longitudes")));
      },
      "longitudes"_a, "The same longitudes, with a region across the date line in one piece.");
  def_model<Grid>(module, "membrane", membrane,
                  "Differences between neighbours have the scale 'sd'. The level is free.");
  def_model<Grid>(module, "thin_plate", thin_plate,
                  "The Laplacian is white noise of scale 'sd'. The level is free.");
  const char* one_range =
      "The Matern field of marginal standard deviation 'sd', whose correlation is about 0.14 at\n"
      "the distance 'range'. In two dimensions, anisotropy adds 'ratio' and 'angle'.";
  def_model<Grid>(module, "matern", matern, one_range);
  def_model<Mesh>(module, "matern", matern, one_range);
  const char* two_ranges = "A field that is smooth below 'detail_range', and rough up to 'range'.";
  def_model<Grid>(module, "two_range_matern", two_range_matern, two_ranges);
  def_model<Mesh>(module, "two_range_matern", two_range_matern, two_ranges);
  module.def("varying_matern", make_varying_matern, "mesh"_a, "relative_ranges"_a, nb::kw_only(),
             "anisotropic"_a = false, optional("options"),
             "A Matern field whose range in triangle t is 'range' times relative_ranges[t].");
  module.def("space_time_projection", join_projections, "time"_a, "space"_a,
             "The projection for kronecker(time, space), from each row's two projections.");
}

}  // namespace gmrf::python
