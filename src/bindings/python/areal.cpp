// Graphs of regions, the models on them, and their workflow.
#include "gmrf/recipes/areal.hpp"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/vector.h>

#include "bindings/python/columns.hpp"
#include "bindings/python/estimates.hpp"
#include "gmrf/models/areal.hpp"

namespace gmrf::python {
namespace {

using GraphLike = Typed<"Graph | gmrf._records.Matrix">;
using IdTable = Typed<"object">;

void warn_of(const std::vector<std::string>& notes) {
  for (const std::string& note : notes) {
    if (PyErr_WarnEx(PyExc_UserWarning, note.c_str(), 1) != 0) throw nb::python_error();
  }
}

/// The graph with any ids, once the user has been told of its notes.
Graph completed(const Graph& graph, const MaybeArray& ids) {
  warn_of(graph.notes());
  if (!ids) return graph;
  const nb::object texts = from_module("gmrf._arrays", "texts")(ids->object);
  return graph.with_ids(RegionIds(nb::cast<std::vector<std::string>>(texts)));
}

void construct_graph(Graph* self, const MatrixLike& weights, const MaybeArray& ids,
                     const TriangleName& triangle) {
  new (self) Graph(completed(Graph(symmetric(weights, "weights", triangle)), ids));
}

Graph from_neighbours(const std::vector<ArrayLike>& neighbours, const MaybeArray& ids) {
  return completed(Graph(node_lists(neighbours, "a list of neighbours")), ids);
}

std::optional<std::vector<std::string>> ids_of(const Graph& graph) {
  return graph.ids() != nullptr ? std::optional(graph.ids()->list()) : std::nullopt;
}

Integers join_table(const Graph& graph, const IdTable& table,
                    const std::optional<std::string>& id) {
  using Texts = std::vector<std::pair<std::string, std::vector<std::string>>>;
  const auto [columns, name] = nb::cast<std::pair<Texts, std::string>>(
      from_module("gmrf._arrays", "id_columns")(table.object, id.value_or("")));
  JoinRequest request{.rows = columns.empty() ? 0 : std::ssize(columns[0].second), .id = name};
  for (const auto& [heading, cells] : columns)
    request.columns.push_back({heading, {cells.begin(), cells.end()}});
  const RegionJoin join = join_regions(graph, request);
  warn_of(join.notes);
  return to_integers(join.regions);
}

/// A function of a graph and options, which may factor.
template <class Result>
auto on_graph(Result (*function)(const Graph&, const Options&)) {
  return [function](const Graph& graph, const MaybeOptions& options) {
    const Options settings = options_of(options);
    return without_gil([&] { return function(graph, settings); });
  };
}

Floats scale_factors(const Graph& graph, const MaybeOptions& options) {
  return to_vector(on_graph(icar_scale_factors)(graph, options));
}

Typed<"gmrf._records.ArealResult"> areal_record(ArealResult result, Family family) {
  warn_of(result.notes);
  const auto if_poisson = [&](std::vector<double>& values) {
    return family == Family::poisson ? to_vector(std::move(values)).object : nb::none();
  };
  return {record("ArealResult", to_vector(std::move(result.mean)), to_vector(std::move(result.sd)),
                 to_vector(std::move(result.lower)), to_vector(std::move(result.upper)),
                 if_poisson(result.risk), if_poisson(result.p_exceed), by_name(result.parameters),
                 by_name(result.fit.coefficients()), result.fit.log_likelihood(), result.log_score,
                 result.overall_rate)};
}

auto fit_regions(const GraphLike& neighbours, const ArrayLike& values, const MaybeArray& regions,
                 const MaybeArray& expected, const MaybeArray& exposure, const MaybeArray& trials,
                 const MaybeArray& weights, const MaybeTable& covariates, const MaybeNames& names,
                 const Typed<"gmrf._records.ArealModel">& model, const MethodName& method,
                 const MaybeOptions& options, const MaybeFitProgress& callback) {
  if (std::ranges::count(std::array{!expected, !exposure, !trials, !weights}, false) > 1)
    throw nb::type_error("give at most one of expected, exposure, trials and weights");
  const Graph graph = nb::isinstance<Graph>(neighbours)
                          ? nb::cast<Graph>(neighbours.object)
                          : completed(Graph(sparse(neighbours, "graph")), {});
  ArealData data{.values = vector(values, "values")};
  ArealSettings settings{
      .model = choice<ArealModel>(model, "model", {"bym2", "icar", "leroux", "car", "sar"}),
      .method = method_of(method),
      .options = options_of(options)};
  data.sizes = vector_or_empty(weights, "weights", data.values.rows);
  data.exposure = vector_or_empty(exposure, "exposure", data.values.rows);
  if (expected || exposure || trials) settings.family = trials ? Family::binomial : Family::poisson;
  if (expected || trials) {
    data.sizes = vector_or_empty(expected ? expected : trials, expected ? "expected" : "trials",
                                 data.values.rows);
  }
  if (regions) data.regions = nodes(*regions, "regions");
  const ColumnCoding coding(covariates, names, data.values);
  data.covariates = coding.covariates(covariates);
  data.covariate_names = coding.names();
  return areal_record(
      interruptibly(callback,
                    [&](const FitProgress& on) { return areal(graph, data, settings, on); }),
      settings.family);
}

void bind_areal_models(nb::module_& module) {
  const auto def = [&](const char* name, auto function, const char* doc) {
    module.def(name, function, "graph"_a, nb::kw_only(), optional("options"), doc);
  };
  def("icar", on_graph(icar),
      "The intrinsic autoregression (D - W)/sd^2. A fit holds each component's sum at zero, and a\n"
      "region without neighbours is N(0, sd^2).");
  def("icar_scale_factors", scale_factors,
      "For each region, the geometric mean of icar's variances over its component, at sd = 1.");
  def("scaled_icar", on_graph(scaled_icar),
      "icar, scaled so that 'sd' is the typical standard deviation on any graph.");
  def("bym2", on_graph(bym2),
      "A scaled icar plus independent effects; 'phi' is the spatial share of the variance.");
  def("car", on_graph(car), "The proper conditional autoregression (I - lambda W)/sd^2.");
  def("sar", on_graph(sar), "The simultaneous autoregression (I - lambda W)^2/sd^2.");
  module.def("leroux", leroux, "graph"_a, nb::call_guard<nb::gil_scoped_release>(),
             "(lambda (D - W) + (1 - lambda) I)/sd^2.");
}

}  // namespace

void bind_areal(nb::module_& module) {
  nb::class_<Graph>(module, "Graph", "Which regions are neighbours. There may be islands.")
      .def("__init__", construct_graph, "weights"_a, optional("ids"), nb::kw_only(),
           "triangle"_a = "whole",
           "From weights that are not negative, and any codes or names of the regions.\n\n"
           "The diagonal is ignored. A link that is given one way counts both ways, and\n"
           "row-standardised weights are scaled back to symmetric ones, each with a warning.")
      .def_static("from_neighbours", from_neighbours, "neighbours"_a, optional("ids"),
                  "From a list of each region's neighbours, which count from 0.")
      .def("join", join_table, "table"_a, optional("id"),
           "The region of each row of a data frame or mapping of columns, or of each of some "
           "ids.\n\n"
           "`id` is the column of ids, or 'row' if row i is region i. By default it is the column\n"
           "that holds exactly the graph's codes, if there is one, and otherwise 'row'. Numbers\n"
           "from 1 to n that are out of order might be ranks, so they need an `id`.")
      .def_prop_ro("ids", ids_of, "The regions' codes or names as text, if they were given.")
      .def_prop_ro("size", &Graph::size, "The number of regions.")
      .def_prop_ro("edges", &Graph::edges, "The number of pairs of neighbours.")
      .def_prop_ro("components", &Graph::components, "The number of connected components.")
      .def(
          "weights", [](const Graph& self) { return to_scipy(self.weights_view()); },
          "The matrix of weights.")
      .def("__reduce__", [](const Graph& self) {
        return recipe<Graph>(to_scipy(self.weights_view()), ids_of(self));
      });
  bind_areal_models(module);
  module.def(
      "areal", fit_regions, "graph"_a, "values"_a, nb::kw_only(), optional("regions"),
      optional("expected"), optional("exposure"), optional("trials"), optional("weights"),
      optional("covariates"), optional("covariate_names"), "model"_a = "bym2", "method"_a = "bayes",
      optional("options"), optional("progress"),
      "Fits an intercept, the covariates and a spatial effect, and predicts every row.\n\n"
      "The values are Poisson counts if `expected` (1 will do) or a population `exposure` is\n"
      "given, binomial counts if `trials` is, and otherwise Gaussian, with any `weights`. NaN\n"
      "means 'predict this row'. Row i is in regions[i], by default region i; Graph.join finds\n"
      "them from ids. The graph may be a matrix of weights.");
}

}  // namespace gmrf::python
