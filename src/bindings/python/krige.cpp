#include "gmrf/recipes/krige.hpp"

#include <nanobind/stl/vector.h>

#include "bindings/python/columns.hpp"
#include "bindings/python/estimates.hpp"
#include "geometry/points.hpp"

namespace gmrf::python {
namespace {

/// A fit, and how to read the places at which it predicts.
struct CodedKriging {
  Kriging kriging;
  ColumnCoding coding;
};

/// If `values` are given, the rows without one are not wanted.
Places places_of(const ColumnCoding& coding, const ArrayLike& points, const MaybeTable& covariates,
                 const MaybeArray& times, const VectorView& values = {}) {
  return {dense(points, "points"), coding.covariates(covariates, values), coding.times(times)};
}

KrigingSettings kriging_settings(bool sphere, const ColumnCoding& coding, Index count,
                                 const std::optional<Mesh>& mesh, bool trend,
                                 const MaybeOptions& options) {
  return {.domain = sphere ? Domain::sphere : Domain::plane,
          .covariate_names = coding.names(),
          .nodes = count,
          .trend = trend,
          .options = options_of(options),
          .mesh = mesh};
}

void construct_kriging(CodedKriging* self, const ArrayLike& points, const ArrayLike& values,
                       const MaybeTable& covariates, const MaybeArray& times, bool sphere,
                       const MaybeNames& names, const MaybeArray& beyond,
                       const MaybeArray& beyond_times, Index count, const std::optional<Mesh>& mesh,
                       bool trend, const MaybeOptions& options, const MaybeFitProgress& callback) {
  const VectorView data = vector(values, "values");
  const ColumnCoding coding(covariates, names, data, times);
  const Places places = places_of(coding, points, covariates, times, data);
  KrigingSettings settings = kriging_settings(sphere, coding, count, mesh, trend, options);
  settings.beyond = {dense_or_empty(beyond, "beyond"), {}, coding.times(beyond_times)};
  const auto fit = [&](const FitProgress& on) { return Kriging(places, data, settings, on); };
  new (self) CodedKriging{interruptibly(callback, fit), coding};
}

Typed<"gmrf._records.KrigingSummary"> summary_record(const KrigingSummary& fitted) {
  nb::list trials;
  for (const Trial& trial : fitted.trials) {
    trials.append(record("Trial", trial.name, trial.gain, trial.needed, trial.is_kept()));
  }
  return {record("KrigingSummary", fitted.observations, fitted.nodes, fitted.is_on_lattice,
                 fitted.resolution, to_vector(fitted.times), fitted.log_likelihood,
                 by_name(fitted.parameters), by_name(fitted.coefficients), trials,
                 fitted.looks_like_degrees)};
}

Floats copy_of(const MatrixView& matrix) {
  std::vector<double> columns;
  for (Index j = 0; j < matrix.columns; ++j) columns.append_range(column_of(matrix, j));
  return to_numpy(std::move(columns), {matrix.rows, matrix.columns});
}

Typed<"gmrf._records.Prediction"> prediction_record(KrigingResult result,
                                                    const ColumnCoding& coding) {
  nb::list map;
  for (MapLayer& layer : result.map) {
    map.append(record("MapLayer", copy_of(layer.points),
                      nb::make_tuple(layer.cell[0], layer.cell[1]), layer.time,
                      to_vector(std::move(layer.mean)), to_vector(std::move(layer.sd))));
  }
  auto& [mean, sd, predictive_sd] = result.prediction;
  nb::object times = nb::none();
  if (!result.summary.times.empty())
    times = coding.to_times({std::from_range, column_of(result.places.times, 0)});
  return {record("Prediction", to_vector(std::move(mean)), to_vector(std::move(sd)),
                 to_vector(std::move(predictive_sd)), summary_record(result.summary),
                 copy_of(result.places.points), times, map)};
}

auto predict_at(const CodedKriging& self, const ArrayLike& points, const MaybeTable& covariates,
                const MaybeArray& times) {
  const Places places = places_of(self.coding, points, covariates, times);
  Prediction prediction = without_gil([&] { return self.kriging.predict(places); });
  return prediction_record({self.kriging.summary(), places, std::move(prediction), {}},
                           self.coding);
}

auto krige_arrays(const ArrayLike& points, const ArrayLike& values, const MaybeArray& at,
                  const MaybeTable& covariates, const MaybeTable& at_covariates,
                  const MaybeNames& names, const MaybeArray& times, const MaybeArray& at_times,
                  bool sphere, std::optional<double> grid, bool map, Index count,
                  const std::optional<Mesh>& mesh, bool trend, const MaybeOptions& options,
                  const MaybeFitProgress& callback) {
  if (!at && (at_covariates || at_times))
    throw InvalidInput("at_covariates and at_times need the points `at`");
  const VectorView data = vector(values, "values");
  const ColumnCoding coding(covariates, names, data, times);
  const Places places = places_of(coding, points, covariates, times, at ? data : VectorView());
  KrigingRequest request{.grid_step = grid, .map = map};
  if (at) request.at = places_of(coding, *at, at_covariates, at_times);
  KrigingSettings settings = kriging_settings(sphere, coding, count, mesh, trend, options);
  // Only a grid or a map needs nodes in the whole box around the places.
  if (!grid && !map) settings.beyond = request.at.value_or(places);
  const auto fit = [&](const FitProgress& on) {
    return krige(places, data, request, settings, on);
  };
  return prediction_record(interruptibly(callback, fit), coding);
}

}  // namespace

void bind_krige(nb::module_& module) {
  nb::class_<CodedKriging>(
      module, "Kriging",
      "Values = fixed effects + a Matern field + noise, fitted by restricted\n"
      "maximum likelihood. Refinements are kept if the likelihood supports them.")
      .def(
          "__init__", construct_kriging, "points"_a, "values"_a, nb::kw_only(),
          optional("covariates"), optional("times"), "sphere"_a = false,
          optional("covariate_names"), optional("beyond"), optional("beyond_times"), "nodes"_a = 0,
          optional("mesh"), "trend"_a = true, optional("options"), optional("progress"),
          "A point is a row of x and y, or with `sphere` of longitude and latitude in degrees.\n\n"
          "Rows whose value is NaN are left out. `beyond` and `beyond_times` are where, far from\n"
          "the data, predictions will be wanted. `nodes` is the mesh's size, by default chosen\n"
          "from the data; or give your own `mesh`. `trend` allows the mean a linear trend in\n"
          "the plane. `covariates` may be a data frame, with categories, and `times` may be dates.")
      .def_prop_ro(
          "summary",
          [](const CodedKriging& self) { return summary_record(self.kriging.summary()); },
          "What was fitted.")
      .def("predict", predict_at, "points"_a, nb::kw_only(), optional("covariates"),
           optional("times"), "The field at these places. Each call factors once.");
  module.def("krige", krige_arrays, "points"_a, "values"_a, optional("at"), nb::kw_only(),
             optional("covariates"), optional("at_covariates"), optional("covariate_names"),
             optional("times"), optional("at_times"), "sphere"_a = false, optional("grid"),
             "map"_a = false, "nodes"_a = 0, optional("mesh"), "trend"_a = true,
             optional("options"), optional("progress"),
             "Predicts at the points `at`, on a grid of the step `grid` over the data, or else at\n"
             "`points`, where a NaN value means 'predict here'. With `map`, the result also has\n"
             "the layers of a map. The other arguments are those of Kriging, which predicts many\n"
             "times from one fit.");
}

}  // namespace gmrf::python
