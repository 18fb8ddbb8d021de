#include "gmrf/inference/regression.hpp"

#include "inference/regression_data.hpp"
#include "models/building.hpp"
#include "models/parameter.hpp"
#include "sparse/import.hpp"
#include "support/format.hpp"
#include "support/messages.hpp"

namespace gmrf {
namespace {

template <class Named>
void check_new_name(const std::vector<Named>& taken, const std::string& name,
                    std::string_view kind) {
  if (std::ranges::contains(taken, name, &Named::name))
    throw InvalidInput(formatted("there is already a {} called {}", kind, name));
}

void check_model(const ModelPointer& model, const std::string& name) {
  if (!model) throw InvalidInput(formatted("the model of {} is null", name));
}

}  // namespace

SparseMatrix FieldTerm::import_projection(const SparseView& from_sites, Index rows,
                                          const Options& options) const {
  const std::string subject = "the projection of " + name;
  if (from_sites.rows != rows || from_sites.columns != model->sites()) {
    throw InvalidInput(formatted("{} must be {} × {}, not {} × {}", subject, rows, model->sites(),
                                 from_sites.rows, from_sites.columns));
  }
  Tasks tasks(options);
  SparseMatrix matrix = import_matrix(from_sites, subject, tasks);
  const SparseView& loadings = model->traits().loadings;
  if (loadings.rows == 0) return matrix;
  return multiply(matrix, trait_columns(loadings, loadings.rows), tasks);
}

Regression::Regression(RegressionData data)
    : data_(std::make_shared<const RegressionData>(std::move(data))),
      parameters_(data_->likelihood->parameters()) {}

Regression Regression::gaussian(const VectorView& values, const VectorView& weights) {
  return Regression({gaussian_likelihood(values, weights)});
}

Regression Regression::exact(const VectorView& values) {
  return Regression({exact_likelihood(values)});
}

Regression Regression::poisson(const VectorView& counts, const VectorView& expected) {
  return Regression({poisson_likelihood(counts, expected)});
}

Regression Regression::binomial(const VectorView& successes, const VectorView& trials) {
  return Regression({binomial_likelihood(successes, trials)});
}

Regression& Regression::add(const std::string& name, const ModelPointer& model,
                            const SparseView& projection) {
  check_model(model, name);
  check_new_name(data_->fields, name, "field");
  FieldTerm field{name, model, {}, 0, std::ssize(parameters_)};
  field.projection = std::make_shared<const SparseMatrix>(
      field.import_projection(projection, data_->likelihood->rows(), {.threads = 1}));
  for (const FieldTerm& earlier : data_->fields) field.first_node += earlier.model->size();
  checked_node_count(field.first_node + model->size(), 1, "a regression");
  std::vector<Parameter> parameters = parameters_;
  for (Parameter parameter : model->parameters()) {
    parameter.name = formatted("{}.{}", name, parameter.name);
    check_new_name(parameters, parameter.name, "parameter");
    parameters.push_back(std::move(parameter));
  }
  const auto data = std::make_shared<RegressionData>(*data_);
  data->fields.push_back(std::move(field));
  data_ = data;
  parameters_ = std::move(parameters);
  return *this;
}

Regression& Regression::add(const std::string& name, const ModelPointer& model,
                            const NodeSpan& sites) {
  check_model(model, name);
  const Buffer<Node> nodes = import_nodes(sites, model->sites(), "the sites of " + name);
  return add(name, model, owning_view(transpose(unit_columns(model->sites(), nodes))));
}

Regression& Regression::add_covariate(const std::string& name, const VectorView& column) {
  check_new_name(data_->covariates, name, "covariate");
  const std::string subject = "the covariate " + name;
  Covariate covariate{name, copy_column(column, data_->likelihood->rows(), subject)};
  for (Index row = 0; row < column.rows; ++row) {
    if (std::isfinite(column(row))) continue;
    throw InvalidInput(formatted("{} is {} in row {{}}", subject, non_finite_text(column(row))),
                       {row});
  }
  const auto data = std::make_shared<RegressionData>(*data_);
  data->covariates.push_back(std::move(covariate));
  data_ = data;
  return *this;
}

Regression& Regression::add_intercept() {
  return add_covariate("intercept", std::vector(data_->likelihood->rows(), 1.0));
}

Parameter& Regression::parameter(const std::string& name) {
  return parameters_[find_parameter(parameters_, name)];
}

Parameter& Regression::parameter(const ParameterHandle& handle) {
  const std::vector<ParameterHandle> all = handles();
  const auto found = std::ranges::find(all, handle);
  if (found == all.end()) throw InvalidInput("the regression has no parameter with that handle");
  return parameters_[found - all.begin()];
}

std::vector<ParameterHandle> Regression::handles() const {
  std::vector<ParameterHandle> all;
  for (const Parameter& own : parameters_) {
    ParameterHandle handle{ParameterHandle::likelihood, own.role};
    for (const FieldTerm& field : data_->fields)
      handle.field += field.first_parameter <= std::ssize(all) ? 1 : 0;
    while (std::ranges::contains(all, handle)) ++handle.ordinal;
    all.push_back(handle);
  }
  return all;
}

}  // namespace gmrf
