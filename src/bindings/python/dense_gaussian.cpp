#include "gmrf/field/dense_gaussian.hpp"

#include "bindings/python/bindings.hpp"

namespace gmrf::python {
namespace {

using Borrowed = Eigen::Map<const Eigen::MatrixXd>;

void construct_dense(DenseGaussian* self, const ArrayLike& mean, const ArrayLike& covariance) {
  const MatrixView matrix = dense(covariance, "covariance");
  const VectorView centre = vector(mean, "mean", matrix.rows);
  new (self) DenseGaussian(Borrowed(centre.data, centre.rows, 1),
                           Borrowed(matrix.data, matrix.rows, matrix.columns));
}

DenseGaussian condition_dense(const DenseGaussian& self, const ArrayLike& which,
                              const ArrayLike& values) {
  const NodeSpan fixed = nodes(which, "nodes", self.size());
  const VectorView at = vector(values, "values", fixed.size);
  return without_gil([&] { return self.condition(fixed, at); });
}

double log_density_dense(const DenseGaussian& self, const ArrayLike& point) {
  const VectorView at = vector(point, "point", self.size());
  return without_gil([&] { return self.log_density(at); });
}

}  // namespace

void bind_dense_gaussian(nb::module_& module) {
  nb::class_<DenseGaussian>(module, "DenseGaussian",
                            "A small Gaussian in covariance form, which may be singular.")
      .def("__init__", construct_dense, "mean"_a, "covariance"_a,
           "Copies and checks its arguments.")
      .def_prop_ro("size", &DenseGaussian::size, "The number of nodes.")
      .def(
          "mean", [](const DenseGaussian& self) { return to_vector(self.mean()); }, "The mean.")
      .def(
          "covariance", [](const DenseGaussian& self) { return to_matrix(self.covariance()); },
          "The covariance matrix.")
      .def(
          "precision",
          [](const DenseGaussian& self) {
            return to_matrix(without_gil([&] { return self.precision(); }));
          },
          "The inverse of the covariance.")
      .def("condition", condition_dense, "nodes"_a, "values"_a,
           "The Gaussian given x[nodes] = values. Those nodes stay, with variance 0.")
      .def(
          "marginal",
          [](const DenseGaussian& self, const ArrayLike& keep) {
            return self.marginal(nodes(keep, "keep", self.size()));
          },
          "keep"_a, "The Gaussian of x[keep], numbered in that order.")
      .def("log_density", log_density_dense, "point"_a, "log p(point).")
      .def("__reduce__", [](const DenseGaussian& self) {
        return recipe<DenseGaussian>(to_vector(self.mean()), to_matrix(self.covariance()));
      });
}

}  // namespace gmrf::python
