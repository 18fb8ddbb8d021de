#include "gmrf/field/field.hpp"

#include "bindings/c/boundary.hpp"

using namespace gmrf;
using namespace gmrf::c;

struct gmrf_field {
  Indexing indexing;
  Field field;
};

namespace {

/// Sets *result to the field body(parent, indexing), or to null if that fails.
template <class Body>
gmrf_status derive(const gmrf_field* parent, gmrf_field** result, const Body& body) {
  if (result != nullptr) *result = nullptr;
  return with_handle(parent, [&](const gmrf_field& self) {
    required(result, "the result");
    *result = new gmrf_field{self.indexing, body(self.field, self.indexing)};
  });
}

MatrixSpan by_node(const gmrf_field& self, double* result, Index columns = 1) {
  return span_of(result, self.field.size(), columns, "the result");
}

}  // namespace

gmrf_status gmrf_field_create(const gmrf_matrix* precision, const double* mean,
                              const gmrf_options* options, gmrf_field** result) {
  return create(options, result, [&](Indexing indexing, const Options& settings) {
    const SymmetricView view = symmetric_of(precision, indexing, "the precision");
    if (mean == nullptr) return new gmrf_field{indexing, Field(view, settings)};
    return new gmrf_field{indexing,
                          Field(view, vector_of(mean, precision->rows, "the mean"), settings)};
  });
}

gmrf_status gmrf_field_create_canonical(const gmrf_matrix* precision, const double* linear,
                                        const gmrf_options* options, gmrf_field** result) {
  return create(options, result, [&](Indexing indexing, const Options& settings) {
    const SymmetricView view = symmetric_of(precision, indexing, "the precision");
    const VectorView term = vector_of(linear, precision->rows, "the linear term");
    return new gmrf_field{indexing, Field::canonical(view, term, settings)};
  });
}

void gmrf_field_free(gmrf_field* field) { delete field; }

gmrf_status gmrf_field_condition(const gmrf_field* field, int64_t count, const void* nodes,
                                 const double* values, gmrf_field** result) {
  return derive(field, result, [&](const Field& parent, Indexing indexing) {
    return parent.condition(indices_of(nodes, count, indexing, "the array of nodes"),
                            vector_of(values, count, "the array of values"));
  });
}

gmrf_status gmrf_field_observe(const gmrf_field* field, const gmrf_matrix* design,
                               const double* data, const double* deviations, gmrf_field** result) {
  return derive(field, result, [&](const Field& parent, Indexing indexing) {
    const SparseView rows = sparse_of(design, indexing, "the design matrix");
    return parent.observe(rows, vector_of(data, rows.rows, "the array of data"),
                          Noise::sd(vector_of(deviations, rows.rows, "the array of deviations")));
  });
}

gmrf_status gmrf_field_constrain(const gmrf_field* field, const gmrf_matrix* rows,
                                 const double* values, gmrf_field** result) {
  return derive(field, result, [&](const Field& parent, Indexing indexing) {
    const SparseView matrix = sparse_of(rows, indexing, "the constraint matrix");
    return parent.constrain(matrix, vector_of(values, matrix.rows, "the array of values"));
  });
}

gmrf_status gmrf_field_sum_to_zero(const gmrf_field* field, gmrf_field** result) {
  return derive(field, result,
                [](const Field& parent, Indexing /*indexing*/) { return parent.sum_to_zero(); });
}

gmrf_status gmrf_field_marginal(const gmrf_field* field, int64_t count, const void* keep,
                                gmrf_field** result) {
  return derive(field, result, [&](const Field& parent, Indexing indexing) {
    return parent.marginal(indices_of(keep, count, indexing, "the array of nodes"));
  });
}

gmrf_status gmrf_field_size(const gmrf_field* field, int64_t* result) {
  return with_handle(
      field, [&](const gmrf_field& self) { *required(result, "the result") = self.field.size(); });
}

gmrf_status gmrf_field_mean(const gmrf_field* field, double* result) {
  return with_handle(field,
                     [&](const gmrf_field& self) { self.field.means_into(by_node(self, result)); });
}

gmrf_status gmrf_field_variances(const gmrf_field* field, double* result) {
  return with_handle(
      field, [&](const gmrf_field& self) { self.field.variances_into(by_node(self, result)); });
}

gmrf_status gmrf_field_moments(const gmrf_field* field, double* mean, double* variances) {
  return with_handle(field, [&](const gmrf_field& self) {
    self.field.moments_into(by_node(self, mean), by_node(self, variances));
  });
}

gmrf_status gmrf_field_covariances(const gmrf_field* field, int64_t count, const void* first,
                                   const void* second, double* result) {
  return with_handle(field, [&](const gmrf_field& self) {
    self.field.covariances_into(
        indices_of(first, count, self.indexing, "the first array of nodes"),
        indices_of(second, count, self.indexing, "the second array of nodes"),
        span_of(result, count, 1, "the result"));
  });
}

gmrf_status gmrf_field_sample(const gmrf_field* field, int64_t count, uint64_t seed,
                              double* result) {
  return with_handle(field, [&](const gmrf_field& self) {
    self.field.sample_into(seed, by_node(self, result, count));
  });
}

gmrf_status gmrf_field_log_determinant(const gmrf_field* field, double* result) {
  return with_handle(field, [&](const gmrf_field& self) {
    *required(result, "the result") = self.field.log_determinant();
  });
}

gmrf_status gmrf_field_log_density(const gmrf_field* field, const double* point, double* result) {
  return with_handle(field, [&](const gmrf_field& self) {
    *required(result, "the result") =
        self.field.log_density(vector_of(point, self.field.size(), "the point"));
  });
}
