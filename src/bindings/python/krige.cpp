#include "gmrf/recipes/krige.hpp"

#include <nanobind/stl/vector.h>

#include "bindings/python/estimates.hpp"

namespace gmrf::python {
namespace {

Places places_of(const MaybeArray& points, const MaybeArray& covariates, const MaybeArray& times) {
  return {dense_or_empty(points, "points"), dense_or_empty(covariates, "covariates"),
          vector_or_empty(times, "times")};
}

void construct(Kriging* self, const ArrayLike& points, const ArrayLike& values,
               const MaybeArray& covariates, const MaybeArray& times, bool sphere,
               const std::optional<std::vector<std::string>>& names, const MaybeArray& beyond,
               const MaybeArray& beyond_times, Index count, const std::optional<Mesh>& mesh,
               bool trend, const MaybeOptions& options, const MaybeFitProgress& callback) {
  const Places places = places_of(points, covariates, times);
  const VectorView data = vector(values, "values");
  const KrigingSettings settings{.domain = sphere ? Domain::sphere : Domain::plane,
                                 .covariate_names = names.value_or(std::vector<std::string>()),
                                 .beyond = places_of(beyond, {}, beyond_times),
                                 .nodes = count,
                                 .trend = trend,
                                 .options = options_of(options),
                                 .mesh = mesh};
  new (self) Kriging(interruptibly(
      callback, [&](const FitProgress& on) { return Kriging(places, data, settings, on); }));
}

Typed<"gmrf._records.KrigingSummary"> summary(const Kriging& self) {
  const KrigingSummary& fitted = self.summary();
  nb::list trials;
  for (const Trial& trial : fitted.trials) {
    trials.append(record("Trial", trial.name, trial.gain, trial.needed, trial.is_kept()));
  }
  return {record("KrigingSummary", fitted.observations, fitted.nodes, fitted.is_on_lattice,
                 fitted.resolution, to_vector(fitted.times), fitted.log_likelihood,
                 by_name(fitted.parameters), by_name(fitted.coefficients), trials)};
}

Typed<"gmrf._records.Prediction"> predict(const Kriging& self, const ArrayLike& points,
                                          const MaybeArray& covariates, const MaybeArray& times) {
  const Places places = places_of(points, covariates, times);
  Prediction result = without_gil([&] { return self.predict(places); });
  return {record("Prediction", to_vector(std::move(result.mean)), to_vector(std::move(result.sd)),
                 to_vector(std::move(result.predictive_sd)), summary(self))};
}

}  // namespace

void bind_krige(nb::module_& module) {
  nb::class_<Kriging>(module, "Kriging",
                      "Values = fixed effects + a Matern field + noise, fitted by restricted\n"
                      "maximum likelihood. Refinements are kept if the likelihood supports them.")
      .def("__init__", construct, "points"_a, "values"_a, nb::kw_only(), optional("covariates"),
           optional("times"), "sphere"_a = false, optional("covariate_names"), optional("beyond"),
           optional("beyond_times"), "nodes"_a = 0, optional("mesh"), "trend"_a = true,
           optional("options"), optional("progress"),
           "A point is a row of x and y, or with `sphere` of longitude and latitude in degrees.\n\n"
           "Rows whose value is NaN are left out. `beyond` and `beyond_times` are where, far from\n"
           "the data, predictions will be wanted. `nodes` is the mesh's size, by default chosen\n"
           "from the data; or give your own `mesh`. `trend` allows the mean a linear trend in\n"
           "the plane.")
      .def_prop_ro("summary", summary, "What was fitted.")
      .def("predict", predict, "points"_a, nb::kw_only(), optional("covariates"), optional("times"),
           "The field at these places. Each call factors once.");
}

}  // namespace gmrf::python
