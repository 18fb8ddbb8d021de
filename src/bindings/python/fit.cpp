#include <nanobind/stl/complex.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/vector.h>

#include "bindings/python/estimates.hpp"

namespace gmrf::python {
namespace {

struct SharedLikelihood {
  MarginalLikelihood likelihood;
  int users = 0;
};

Regression& add(Regression& self, const std::string& name, const ModelPointer& model,
                const MatrixLike& projection) {
  if (is_matrix(projection, "projection")) {
    return self.add(name, model, sparse(projection, "projection"));
  }
  return self.add(name, model, nodes(projection, "projection, as a list of sites,"));
}

Regression& set_parameter(Regression& self, const std::string& name, std::optional<double> value,
                          std::optional<bool> fixed, std::optional<double> lower,
                          std::optional<double> upper, const std::optional<Prior>& prior) {
  Parameter& parameter = self.parameter(name);
  parameter.value = value.value_or(parameter.value);
  parameter.fixed = fixed.value_or(parameter.fixed);
  parameter.lower = lower.value_or(parameter.lower);
  parameter.upper = upper.value_or(parameter.upper);
  parameter.prior = prior.value_or(parameter.prior);
  return self;
}

void construct_fit(Fit* self, const Regression& regression, const MethodName& method,
                   const Typed<"gmrf._records.Information">& information, double tolerance,
                   int most_evaluations, const MaybeOptions& options,
                   const MaybeFitProgress& callback) {
  const FitOptions settings{
      method_of(method), choice<Information>(information, "information", {"observed", "average"}),
      tolerance, most_evaluations, options_of(options)};
  // A copy, since another thread or the callback may change the original.
  new (self) Fit(interruptibly(callback, [copy = regression, &settings](const FitProgress& on) {
    return Fit(copy, settings, on);
  }));
}

Marginals predict(const Fit& self, const std::vector<MaybeMatrix>& projections,
                  const MaybeArray& covariates) {
  std::vector<SparseView> matrices;
  for (const MaybeMatrix& projection : projections) {
    if (projection && !is_matrix(*projection, "a projection")) {
      throw InvalidInput("a projection for predict must be a matrix, or None");
    }
    matrices.push_back(projection ? sparse(*projection, "a projection") : SparseView());
  }
  const MatrixView columns = dense_or_empty(covariates, "covariates");
  return without_gil([&] { return self.predict(matrices, columns); });
}

Typed<"gmrf._records.LeaveOneOut"> leave_one_out(const Fit& self) {
  LeaveOneOut result = without_gil([&] { return self.leave_one_out(); });
  return {record("LeaveOneOut", to_vector(std::move(result.means)),
                 to_vector(std::move(result.variances)), to_vector(std::move(result.log_densities)),
                 result.log_score)};
}

void construct_likelihood(SharedLikelihood* self, const Regression& regression,
                          const MethodName& name, const MaybeOptions& options) {
  const Method method = method_of(name);
  const Options settings = options_of(options);
  new (self) SharedLikelihood{
      without_gil([&, copy = regression] { return MarginalLikelihood(copy, method, settings); })};
}

double evaluate(SharedLikelihood& self, const VectorView& theta, const MatrixSpan& gradient) {
  const Use use(self.users, Use::Kind::write);
  return without_gil([&] { return self.likelihood(theta, gradient); });
}

std::pair<double, Floats> with_gradient(SharedLikelihood& self, const ArrayLike& theta) {
  const VectorView values = vector(theta, "theta");
  std::vector<double> gradient(values.rows);
  const double value = evaluate(self, values, gradient);
  return {value, to_vector(std::move(gradient))};
}

/// A method of Marginals that returns an array.
template <class... Arguments>
auto as_array(std::vector<double> (Marginals::*method)(Arguments...) const) {
  return [method](const Marginals& self, Arguments... arguments) {
    return to_vector(without_gil([&] { return (self.*method)(arguments...); }));
  };
}

void bind_marginals(nb::module_& module) {
  nb::class_<Marginals>(module, "Marginals",
                        "The distribution of each of several linear predictors: a Gaussian, or\n"
                        "after integration over the parameters a mixture of Gaussians.")
      .def("means", as_array(&Marginals::means), "The mean of each.")
      .def("variances", as_array(&Marginals::variances), "The variance of each.")
      .def("quantiles", as_array(&Marginals::quantiles), "probability"_a, "That quantile of each.")
      .def("probabilities_above", as_array(&Marginals::probabilities_above), "threshold"_a,
           "The probability that each exceeds the threshold.")
      .def("exponential_means", as_array(&Marginals::exponential_means),
           "The mean of the exponential of each: a Poisson model's relative risk. In a model of\n"
           "counts, a row that no Poisson count restrains gets at most its 97.5% quantile.");
}

void bind_regression(nb::module_& module) {
  const auto itself = nb::rv_policy::reference;
  nb::class_<Regression>(module, "Regression",
                         "Data, and the sum of fixed effects and fields that explains them.\n\n"
                         "A value that is NaN or masked is missing, and is predicted by\n"
                         "Fit.fitted(). The methods that change a regression return it.")
      .def_static(
          "gaussian",
          [](const ArrayLike& values, const MaybeArray& weights) {
            const VectorView data = vector(values, "values");
            return Regression::gaussian(data, vector_or_empty(weights, "weights", data.rows));
          },
          "values"_a, optional("weights"), "Row i has noise of variance noise.sd^2 / weights[i].")
      .def_static(
          "exact",
          [](const ArrayLike& values) { return Regression::exact(vector(values, "values")); },
          "values"_a, "Values without noise, each at a different node of the one field.")
      .def_static(
          "poisson",
          [](const ArrayLike& counts, const MaybeArray& expected) {
            const VectorView data = vector(counts, "counts");
            return Regression::poisson(data, vector_or_empty(expected, "expected", data.rows));
          },
          "counts"_a, optional("expected"), "Counts of mean expected * exp(predictor).")
      .def_static(
          "binomial",
          [](const ArrayLike& successes, const ArrayLike& trials) {
            const VectorView data = vector(successes, "successes");
            return Regression::binomial(data, vector(trials, "trials", data.rows));
          },
          "successes"_a, "trials"_a, "Successes whose log odds are the predictor.")
      .def("add", add, "name"_a, "model"_a, "projection"_a, itself,
           "Adds a field, given a matrix from its sites to the rows or the site of each row. Its\n"
           "parameters are called `name`, a dot, and the model's names for them.")
      .def(
          "add_covariate",
          [](Regression& self, const std::string& name, const ArrayLike& column) -> Regression& {
            return self.add_covariate(name, vector(column, "column"));
          },
          "name"_a, "column"_a, itself, "Adds a fixed effect.")
      .def("add_intercept", &Regression::add_intercept, itself,
           "Adds the fixed effect 'intercept'. There is none unless it is added.")
      .def("set_parameter", set_parameter, "name"_a, nb::kw_only(), optional("value"),
           optional("fixed"), optional("lower"), optional("upper"), optional("prior"), itself,
           "Starts a parameter elsewhere, fixes it, limits it or gives it a prior: a log density,\n"
           "which must be analytic, since it is given complex numbers.")
      .def_prop_ro("parameters", &Regression::parameters, nb::rv_policy::copy,
                   "Copies of 'noise.sd', if there is one, and of each field's parameters.");
}

}  // namespace

Estimates by_name(const std::vector<Estimate>& estimates) {
  nb::dict result;
  for (const Estimate& each : estimates) {
    result[each.name.c_str()] = record("Estimate", each.estimate, each.sd, each.on_boundary);
  }
  return {result};
}

Method method_of(const MethodName& name) {
  return choice<Method>(name, "method", {"ml", "reml", "bayes"});
}

void bind_fit(nb::module_& module) {
  bind_marginals(module);
  bind_regression(module);
  const FitOptions defaults;
  nb::class_<Fit>(module, "Fit", "A fitted regression. It is immutable, and holds no factor.")
      .def("__init__", construct_fit, "regression"_a, nb::kw_only(), "method"_a = "reml",
           "information"_a = "observed", "tolerance"_a = defaults.tolerance,
           "most_evaluations"_a = defaults.most_evaluations, optional("options"),
           optional("progress"),
           "Maximises the marginal likelihood, to within `tolerance` of its logarithm.\n\n"
           "'ml' maximises over the coefficients, 'reml' integrates them out, and 'bayes' also\n"
           "integrates over at most four free parameters, each with a proper prior.")
      .def_prop_ro("log_likelihood", &Fit::log_likelihood, "At the optimum, without priors.")
      .def_prop_ro("evaluations", &Fit::evaluations, "How often the likelihood was evaluated.")
      .def_prop_ro(
          "parameters", [](const Fit& self) { return by_name(self.parameters()); },
          "The parameters' estimates.")
      .def_prop_ro(
          "coefficients", [](const Fit& self) { return by_name(self.coefficients()); },
          "The fixed effects' estimates.")
      .def(
          "fitted", [](const Fit& self) { return without_gil([&] { return self.fitted(); }); },
          "The linear predictor at the rows of the data.")
      .def("predict", predict, "projections"_a, optional("covariates"),
           "The linear predictor at new rows, given a matrix for each field and a column for each\n"
           "fixed effect, the intercept's ones included. None counts as zero.")
      .def("leave_one_out", leave_one_out, "Each row as predicted from all the others.");
  nb::class_<SharedLikelihood>(
      module, "MarginalLikelihood",
      "The log-likelihood that a Fit maximises, for an optimiser or a sampler of your own.\n\n"
      "theta has each of Regression.parameters; for counts under 'ml', the coefficients follow.")
      .def("__init__", construct_likelihood, "regression"_a, nb::kw_only(), "method"_a = "reml",
           optional("options"), "Analyses the pattern, once for all evaluations.")
      .def(
          "__call__",
          [](SharedLikelihood& self, const ArrayLike& theta) {
            return evaluate(self, vector(theta, "theta"), {});
          },
          "theta"_a, "The value at theta.")
      .def("with_gradient", with_gradient, "theta"_a, "The value and its exact gradient.");
}

}  // namespace gmrf::python
