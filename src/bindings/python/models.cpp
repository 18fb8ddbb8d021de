#include <nanobind/stl/complex.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/vector.h>

#include "bindings/python/bindings.hpp"
#include "gmrf/models/kronecker.hpp"
#include "gmrf/models/linear_model.hpp"
#include "gmrf/models/temporal.hpp"
#include "models/parameter.hpp"

namespace gmrf::python {
namespace {

template <class Result>
using Formula = std::function<Result(std::vector<Number>)>;

/// Python takes θ as a list.
template <class Result>
std::function<Result(std::span<const Number>)> on_span(const Formula<Result>& formula) {
  return [formula](std::span<const Number> theta) { return formula({theta.begin(), theta.end()}); };
}

ModelPointer linear_model(const std::vector<MatrixLike>& terms,
                          const Formula<std::vector<Number>>& coefficients,
                          const std::vector<Parameter>& parameters, const MaybeMatrix& null_space,
                          const MaybeMatrix& constraints, const MaybeMatrix& loadings,
                          const std::optional<Formula<Number>>& log_determinant) {
  std::vector<SymmetricView> matrices;
  matrices.reserve(terms.size());
  for (const MatrixLike& term : terms) matrices.emplace_back(sparse(term, "a term"));
  ModelTraits traits{parameters};
  if (null_space) traits.null_space = sparse(*null_space, "null_space", VectorAs::column);
  if (constraints) traits.constraints = sparse(*constraints, "constraints", VectorAs::column);
  if (loadings) traits.loadings = sparse(*loadings, "loadings");
  return without_gil([&] {
    return std::make_shared<const LinearModel>(
        matrices, on_span(coefficients), traits,
        log_determinant ? on_span(*log_determinant) : LogDeterminant());
  });
}

using MaybeValues = std::optional<std::map<std::string, double>>;

std::vector<double> values_of(const std::vector<Parameter>& parameters, const MaybeValues& given) {
  std::vector<double> values = checked_values(parameters, {});
  if (!given) return values;
  for (const auto& [name, value] : *given) values[find_parameter(parameters, name)] = value;
  return values;
}

Sparse precision(const Model& self, const MaybeValues& values, const MaybeOptions& options) {
  const std::vector<double> theta = values_of(self.parameters(), values);
  const Options settings = options_of(options);
  return to_scipy(without_gil([&] { return self.precision_view(theta, settings); }));
}

template <SparseView ModelTraits::* member>
std::optional<Sparse> trait(const Model& self) {
  const SparseView& matrix = self.traits().*member;
  if (matrix.rows == 0 || matrix.columns == 0) return {};
  return to_scipy(matrix);
}

void bind_parameter(nb::module_& module) {
  nb::class_<Parameter>(module, "Parameter",
                        "A named number that a precision depends on. To change one for a fit, use\n"
                        "Regression.set_parameter.")
      .def_static("positive", &Parameter::positive, "name"_a, "value"_a,
                  "One that is searched for on the log scale.")
      .def_static("between", &Parameter::between, "name"_a, "value"_a, "lower"_a, "upper"_a,
                  "One that never reaches its limits.")
      .def_static("real", &Parameter::real, "name"_a, "value"_a, "One without limits.")
      .def_ro("name", &Parameter::name, "Its name.")
      .def_ro("value", &Parameter::value, "Where a fit starts, or what it keeps if `fixed`.")
      .def_ro("lower", &Parameter::lower, "Its lower limit.")
      .def_ro("upper", &Parameter::upper, "Its upper limit.")
      .def_ro("fixed", &Parameter::fixed, "Whether a fit leaves it alone.")
      .def("__repr__", [](const Parameter& self) {
        return nb::str("<gmrf.Parameter {} = {}>").format(self.name, self.value);
      });
  module.def("half_normal_prior", half_normal_prior, "scale"_a,
             "The log density of |N(0, scale^2)|, for a standard deviation.");
  module.def("beta_prior", beta_prior, "a"_a, "b"_a, "lower"_a = 0.0, "upper"_a = 1.0,
             "The log density of Beta(a, b), stretched over (lower, upper).");
  module.def("log_normal_prior", log_normal_prior, "median"_a, "sd"_a,
             "The log density under which the logarithm is N(log median, sd^2).");
}

void bind_temporal(nb::module_& module) {
  const nb::call_guard<nb::gil_scoped_release> released;
  module.def("independent", independent, "size"_a, released,
             "Independent effects of standard deviation 'sd'.");
  module.def("autoregressive", autoregressive, "size"_a, "order"_a = 1, released,
             "The stationary autoregression, with marginal standard deviation 'sd' and partial\n"
             "autocorrelations 'correlation', 'partial_2' and so on.");
  module.def("random_walk", random_walk, "size"_a, "order"_a = 1, released,
             "The walk whose differences of order 1 or 2 have standard deviation 'sd'. A fit\n"
             "holds its sum at zero.");
  module.def("seasonal", seasonal, "size"_a, "period"_a, released,
             "Effects whose sums over `period` consecutive times have standard deviation 'sd'.");
}

}  // namespace

void bind_models(nb::module_& module) {
  bind_parameter(module);
  nb::class_<Model>(
      module, "Model",
      "A family of precisions on one pattern. The functions of gmrf.models make them.")
      .def_prop_ro("size", &Model::size, "The number of nodes.")
      .def_prop_ro("sites", &Model::sites, "The number of places that have an effect.")
      .def_prop_ro("parameters", &Model::parameters, nb::rv_policy::copy, "Its parameters.")
      .def("precision", precision, optional("values"), nb::kw_only(), optional("options"),
           "The precision at the given values, by name. Other parameters keep their own.")
      .def("null_space", trait<&ModelTraits::null_space>,
           "Columns that span the directions without precision, if there are any.")
      .def("constraints", trait<&ModelTraits::constraints>,
           "Columns c for which a fit imposes c @ x = 0, if there are any.")
      .def("loadings", trait<&ModelTraits::loadings>,
           "The effect at each site in terms of the nodes, unless the sites are the nodes.");
  module.def("linear", linear_model, "terms"_a, "coefficients"_a, "parameters"_a, nb::kw_only(),
             optional("null_space"), optional("constraints"), optional("loadings"),
             optional("log_determinant"),
             "The model sum(c[k] * terms[k]), where c = coefficients(theta).\n\n"
             "The formulas are differentiated by giving them complex numbers, so they must be\n"
             "analytic: use cmath or NumPy, not math or abs.");
  module.def("kronecker", kronecker, "outer"_a, "inner"_a, "outer_name"_a = "time",
             nb::call_guard<nb::gil_scoped_release>(),
             "The separable model, as for time by space: site (i, j) is i * inner.sites + j.");
  bind_temporal(module);
}

}  // namespace gmrf::python
