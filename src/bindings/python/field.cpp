// Every call that may factor gives up the GIL, even when the answer is at hand: it may have to wait
// for another thread's factorisation, whose progress callback needs the GIL.
#include "gmrf/field/field.hpp"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include "bindings/python/bindings.hpp"

namespace gmrf::python {
namespace {

using Class = nb::class_<Field>;

/// (self.*question)(arguments…, progress), without the GIL.
template <class Question, class... Arguments>
auto ask(Question question, const Field& self, const MaybeProgress& callback,
         const Arguments&... arguments) {
  return interruptibly(
      callback, [&](const Progress& progress) { return (self.*question)(arguments..., progress); });
}

/// Binds a question that has no argument but the progress callback.
template <class Result, class Convert = std::identity>
void def_question(Class& type, const char* name, Result (Field::*job)(const Progress&) const,
                  const char* doc, Convert convert = {}) {
  type.def(
      name,
      [=](const Field& self, const MaybeProgress& callback) {
        return convert(ask(job, self, callback));
      },
      nb::kw_only(), optional("progress"), doc);
}

Floats by_channel(Eigen::MatrixXd values) {
  return values.cols() == 1 ? to_vector(std::move(values)) : to_matrix(std::move(values));
}

Floats as_draws(Eigen::MatrixXd columns, const Field& field) {
  return {from_module("gmrf._arrays", "to_draws")(to_matrix(std::move(columns)), field.channels())};
}

Noise noise_of(const MaybeArray& sd, const MaybeMatrix& precision, Index rows) {
  if (sd.has_value() == precision.has_value()) {
    throw nb::type_error("give the noise as either sd or precision");
  }
  if (precision) return Noise::precision(sparse(*precision, "precision"));
  return Noise::sd(vector_or_empty(sd, "sd", rows));
}

enum class Given { mean, linear };

Field make_field(Given given, const MatrixLike& precision, const MaybeArray& location,
                 const TriangleName& triangle, const Analysis* analysis,
                 const MaybeOptions& options) {
  if (analysis != nullptr && options) throw InvalidInput("an analysis has its own options");
  const SymmetricView view = symmetric(precision, "precision", triangle);
  const bool is_linear = given == Given::linear;
  const MatrixView values =
      dense_or_empty(location, is_linear ? "linear" : "mean", view.matrix.rows);
  const Options settings = options_of(options);
  return without_gil([&] {
    if (analysis != nullptr) {
      if (is_linear) return Field::canonical(*analysis, view, values);
      return location ? Field(*analysis, view, values) : Field(*analysis, view);
    }
    if (is_linear) return Field::canonical(view, values, settings);
    return location ? Field(view, values, settings) : Field(view, settings);
  });
}

void construct(Field* self, const MatrixLike& precision, const MaybeArray& mean,
               const TriangleName& triangle, const Analysis* analysis,
               const MaybeOptions& options) {
  new (self) Field(make_field(Given::mean, precision, mean, triangle, analysis, options));
}

Field canonical(const MatrixLike& precision, const ArrayLike& linear, const TriangleName& triangle,
                const Analysis* analysis, const MaybeOptions& options) {
  return make_field(Given::linear, precision, linear, triangle, analysis, options);
}

Field condition(const Field& self, const ArrayLike& which, const ArrayLike& values) {
  const NodeSpan fixed = nodes(which, "nodes", self.size());
  const MatrixView at = dense(values, "values", fixed.size);
  return without_gil([&] { return self.condition(fixed, at); });
}

Field observe(const Field& self, const MatrixLike& design, const ArrayLike& data,
              const MaybeArray& sd, const MaybeMatrix& precision) {
  const auto through = [&](const auto& rows, Index count) {
    const MatrixView values = dense(data, "data", count);
    const Noise noise = noise_of(sd, precision, count);
    return without_gil([&] { return self.observe(rows, values, noise); });
  };
  if (is_matrix(design, "design")) {
    const SparseView rows = sparse(design, "design");
    return through(rows, rows.rows);
  }
  const NodeSpan observed = nodes(design, "design, as a list of nodes,", self.size());
  return through(observed, observed.size);
}

Field constrain(const Field& self, const MatrixLike& rows, const ArrayLike& values) {
  const SparseView matrix = sparse(rows, "rows");
  const MatrixView targets = dense(values, "values", matrix.rows);
  return without_gil([&] { return self.constrain(matrix, targets); });
}

Field with_null_space(const Field& self, const MatrixLike& basis) {
  const SparseView columns = sparse(basis, "basis", VectorAs::column);
  return without_gil([&] { return self.with_null_space(columns); });
}

Field marginal(const Field& self, const ArrayLike& keep, const MaybeProgress& callback) {
  return ask(&Field::marginal, self, callback, nodes(keep, "keep", self.size()));
}

Field product(const Field& self, const Field& other, const ArrayLike& which) {
  const NodeSpan places = nodes(which, "nodes", self.size());
  return without_gil([&] { return self.product(other, places); });
}

Floats mean(const Field& self, const MaybeMatrix& rows, const MaybeProgress& callback) {
  const SparseView matrix = rows ? sparse(*rows, "rows") : SparseView();
  return by_channel(interruptibly(callback, [&](const Progress& on) {
    return rows ? self.means(matrix, on) : self.means(on);
  }));
}

Floats variances(const Field& self, const MaybeMatrix& rows, const MaybeProgress& callback) {
  const SparseView matrix = rows ? sparse(*rows, "rows") : SparseView();
  return to_vector(interruptibly(callback, [&](const Progress& on) {
    return rows ? self.variances(matrix, on) : self.variances(on);
  }));
}

std::pair<Floats, Floats> moments(const Field& self, const MaybeProgress& callback) {
  Field::Moments both = ask(&Field::moments, self, callback);
  return {by_channel(std::move(both.means)), to_vector(std::move(both.variances))};
}

Floats sample(const Field& self, Index count, std::uint64_t seed, const MaybeProgress& callback) {
  return as_draws(ask(&Field::sample, self, callback, count, seed), self);
}

Floats sample_from(const Field& self, const ArrayLike& normals, const MaybeProgress& callback) {
  const MatrixView columns = dense(
      from_module("gmrf._arrays", "from_draws")(normals, self.size(), self.channels()), "normals");
  return as_draws(ask(&Field::sample_from, self, callback, columns), self);
}

Floats covariances(const Field& self, const ArrayLike& first, const ArrayLike& second,
                   const MaybeProgress& callback) {
  return to_vector(
      ask(&Field::covariances, self, callback, nodes(first, "first"), nodes(second, "second")));
}

Floats covariance_blocks(const Field& self, Index size, const MaybeProgress& callback) {
  Eigen::MatrixXd blocks =
      interruptibly(callback, [&](const Progress& on) { return self.covariance_blocks(size, on); });
  return {to_numpy(std::move(blocks), {size, size, self.size() / size}).object.attr("T")};
}

std::vector<Floats> group_covariances(const Field& self, const std::vector<ArrayLike>& groups,
                                      const MaybeProgress& callback) {
  const std::vector<std::vector<Index>> lists = node_lists(groups, "a group");
  std::vector<Floats> result;
  for (Eigen::MatrixXd& block : interruptibly(
           callback, [&](const Progress& on) { return self.covariance_blocks(lists, on); })) {
    result.push_back(to_matrix(std::move(block)));
  }
  return result;
}

DenseGaussian joint(const Field& self, const ArrayLike& which, const MaybeProgress& callback) {
  return ask(&Field::joint, self, callback, nodes(which, "nodes", self.size()));
}

double log_density(const Field& self, const ArrayLike& point, const MaybeProgress& callback) {
  return ask(&Field::log_density, self, callback, dense(point, "point", self.size()));
}

double log_evidence(const Field& self, const MatrixLike& design, const ArrayLike& data,
                    const MaybeArray& sd, const MaybeMatrix& precision,
                    const MaybeProgress& callback) {
  if (!is_matrix(design, "design")) throw InvalidInput("design must be a matrix");
  const SparseView rows = sparse(design, "design");
  return ask(&Field::log_evidence, self, callback, rows, dense(data, "data", rows.rows),
             noise_of(sd, precision, rows.rows));
}

double kl_divergence(const Field& self, const Field& other, const MaybeProgress& callback) {
  return ask(&Field::kl_divergence, self, callback, other);
}

nb::bytes get_state(const Field& self) {
  const std::string bytes = without_gil([&] { return self.to_bytes(); });
  return nb::bytes(bytes.data(), bytes.size());
}

void set_state(Field& self, const nb::bytes& state) {
  const std::string_view bytes(state.c_str(), state.size());
  new (&self) Field(without_gil([&] { return Field::from_bytes(bytes); }));
}

std::string describe(const Field& self) {
  return "<gmrf.Field of " + std::to_string(self.size()) + " nodes" +
         (self.channels() > 1 ? " and " + std::to_string(self.channels()) + " channels>" : ">");
}

void bind_making(Class& type) {
  type.def("__init__", construct, "precision"_a, optional("mean"), nb::kw_only(),
           "triangle"_a = "whole", optional("analysis"), optional("options"),
           "Copies and checks its arguments. The mean is zero by default.")
      .def_static("canonical", canonical, "precision"_a, "linear"_a, nb::kw_only(),
                  "triangle"_a = "whole", optional("analysis"), optional("options"),
                  "The field whose mean solves precision @ mean = linear.")
      .def("condition", condition, "nodes"_a, "values"_a,
           "The field given x[nodes] = values. Those nodes stay, with variance 0.\n\n"
           "Only the precision of the rest is factored, so this field may be singular.")
      .def("observe", observe, "design"_a, "data"_a, nb::kw_only(), optional("sd"),
           optional("precision"),
           "The field given data = design @ x + noise, or data = x[design] + noise for a list\n"
           "of nodes. Give the noise's `sd`, for all or for each, or its `precision` matrix.")
      .def("constrain", constrain, "rows"_a, "values"_a,
           "The field given rows @ x = values exactly. Rows may depend on one another.")
      .def("sum_to_zero", &Field::sum_to_zero, nb::call_guard<nb::gil_scoped_release>(),
           "The field given that each connected component of its precision sums to zero.")
      .def("with_null_space", with_null_space, "basis"_a,
           "Declares that precision @ basis = 0, so that densities ignore those directions.")
      .def("marginal", marginal, "keep"_a, nb::kw_only(), optional("progress"),
           "The field of x[keep], numbered in that order: a sparse Schur complement.")
      .def("product", product, "other"_a, "nodes"_a,
           "The field with density proportional to p(x) other(x[nodes]). Nodes from `size` on\n"
           "are added.")
      .def("__getstate__", get_state)
      .def("__setstate__", set_state)
      .def("__repr__", describe)
      .def_prop_ro("size", &Field::size, "The number of nodes.")
      .def_prop_ro("channels", &Field::channels, "The number of replicates.")
      .def_prop_ro(
          "options", [](const Field& self) { return to_record(self.options()); },
          "The options, which fields made from this one inherit.")
      .def(
          "free_nodes", [](const Field& self) { return to_integers(self.free_nodes()); },
          "The nodes that are not fixed, ascending.")
      .def(
          "precision", [](const Field& self) { return to_scipy(self.precision_view()); },
          "The precision of the free nodes, before any constraints.");
}

void bind_questions(Class& type) {
  const auto progress = optional("progress");
  type.def("mean", mean, optional("rows"), nb::kw_only(), progress,
           "The mean of x, or of rows @ x; with a column for each channel, if there are several.")
      .def("variances", variances, optional("rows"), nb::kw_only(), progress,
           "The variance of each element of x, or of rows @ x.")
      .def("moments", moments, nb::kw_only(), progress,
           "mean() and variances() together, in much less memory.\n\n"
           "Only the top of a large factor is kept, so samples and covariances would factor again.")
      .def("sample", sample, "count"_a, "seed"_a, nb::kw_only(), progress,
           "Independent draws, with the axes (draw, node) or (draw, node, channel).\n\n"
           "They depend on the seed, but not on the thread count.")
      .def("sample_from", sample_from, "normals"_a, nb::kw_only(), progress,
           "The draws that the caller's standard normals give. Both are shaped as in sample().")
      .def("covariances", covariances, "first"_a, "second"_a, nb::kw_only(), progress,
           "The covariance of first[k] and second[k], for each k. Any pairs may be asked for.")
      .def("covariance_blocks", covariance_blocks, "block_size"_a, nb::kw_only(), progress,
           "The covariance's diagonal blocks, with the axes (block, row, column).")
      .def("group_covariances", group_covariances, "groups"_a, nb::kw_only(), progress,
           "The covariance matrix of each list of nodes. The lists may overlap.")
      .def("joint", joint, "nodes"_a, nb::kw_only(), progress,
           "The distribution of x[nodes] in covariance form, for a field of one channel.")
      .def("log_density", log_density, "point"_a, nb::kw_only(), progress,
           "log p(point), summed over the channels; -inf if it breaks a fix or a constraint.")
      .def("log_evidence", log_evidence, "design"_a, "data"_a, nb::kw_only(), optional("sd"),
           optional("precision"), progress,
           "log p(data) for data = design @ x + noise, with the noise as in observe().")
      .def("kl_divergence", kl_divergence, "other"_a, nb::kw_only(), progress,
           "KL(self || other); inf unless they are fixed and constrained alike.");
  def_question(type, "analysis", &Field::analysis, "The analysis of precision().");
  def_question(type, "selected_inverse", &Field::selected_inverse_view,
               "The covariance on the pattern of precision(), in the numbering of all nodes.",
               to_scipy);
  def_question(type, "log_determinant", &Field::log_determinant,
               "The precision's log-determinant on the subspace that fixes and constraints leave.");
  def_question(type, "entropy", &Field::entropy, "The expectation of -log p(x).");
  def_question(type, "rank", &Field::rank,
               "The number of directions of finite, positive variance.");
  def_question(type, "null_space", &Field::null_space_view,
               "A column for each direction in which the field is free to move.", to_scipy);
  def_question(type, "error_estimate", &Field::error_estimate,
               "An estimate from above of the relative rounding error in variances.");
}

}  // namespace

void bind_field(nb::module_& module) {
  Class type(
      module, "Field",
      "A Gaussian Markov random field with a sparse, positive semi-definite precision.\n\n"
      "A field is immutable, pickles, and may be queried by many threads. It is factored by\n"
      "the first question. A singular field answers only what does not depend on its free\n"
      "directions. Means and data may have a column for each of several channels:\n"
      "replicates that share one factor.");
  bind_making(type);
  bind_questions(type);
}

}  // namespace gmrf::python
