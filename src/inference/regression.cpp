#include "gmrf/inference/regression.hpp"

#include "inference/regression_data.hpp"
#include "models/building.hpp"
#include "sparse/algebra.hpp"
#include "sparse/import.hpp"
#include "support/messages.hpp"

namespace gmrf {
namespace {

std::vector<double> copy_column(const VectorView& column, Index rows, const std::string& name) {
  if (column.rows != rows || column.columns != 1) {
    throw InvalidInput(name + " must be one column of " + std::to_string(rows) + " values, not " +
                       std::to_string(column.rows) + " × " + std::to_string(column.columns));
  }
  return {column.data, column.data + rows};
}

void check_count(double value, const std::string& name, Index row) {
  if (!(value >= 0) || value != std::floor(value)) {
    throw InvalidInput(name + " in row {} is " + number_text(value) +
                           ", but it must be a whole number that is not negative",
                       {row});
  }
}

void check_observed_row(const RegressionData& data, Index row, const std::string& size_name) {
  const double value = data.values[row];
  const double size = data.sizes[row];
  if (!std::isfinite(value)) throw InvalidInput("the value in row {} is an infinity", {row});
  if (!std::isfinite(size)) {
    throw InvalidInput(size_name + " in row {} is " + non_finite_text(size), {row});
  }
  if (data.has_counts()) check_count(value, "the count", row);
  if (data.family == Family::binomial) {
    check_count(size, size_name, row);
    if (value <= size) return;
    throw InvalidInput(
        "row {} has " + number_text(value) + " successes in only " + number_text(size) + " trials",
        {row});
  }
  const bool expects_nothing = data.family == Family::poisson && size == 0 && value == 0;
  if (size <= 0 && !expects_nothing) {
    throw InvalidInput(
        size_name + " in row {} is " + number_text(size) + ", but it must be positive", {row});
  }
}

RegressionData data_of(Family family, const VectorView& values, const VectorView& sizes,
                       const std::string& size_name) {
  const Index rows = values.rows;
  RegressionData data{family, copy_column(values, rows, "the data"), std::vector(rows, 1.0)};
  if (sizes.rows != 0 || family == Family::binomial)
    data.sizes = copy_column(sizes, rows, size_name);
  bool has_values = false;
  for (Index row = 0; row < rows; ++row) {
    if (!data.is_observed(row)) continue;
    check_observed_row(data, row, size_name);
    // No events among no one say nothing.
    if (data.sizes[row] == 0) data.values[row] = std::numeric_limits<double>::quiet_NaN();
    has_values = has_values || data.is_observed(row);
  }
  if (!has_values) throw InvalidInput("no row has a value to fit");
  return data;
}

double starting_noise(const RegressionData& data) {
  double count = 0;
  double mean = 0;
  double squares = 0;
  double weights = 0;
  for (Index row = 0; row < data.rows(); ++row) {
    if (!data.is_observed(row)) continue;
    const double step = data.values[row] - mean;
    mean += step / ++count;
    squares += step * (data.values[row] - mean);
    weights += data.sizes[row];
  }
  return squares > 0 ? std::sqrt(squares * weights) / count / 2 : 1;
}

template <class Named>
void check_new_name(const std::vector<Named>& taken, const std::string& name,
                    const std::string& kind) {
  if (std::ranges::find(taken, name, &Named::name) != taken.end()) {
    throw InvalidInput("there is already a " + kind + " called " + name);
  }
}

}  // namespace

SparseMatrix import_projection(const SparseView& projection, const Model& model, Index rows,
                               const std::string& field, Tasks& tasks) {
  const std::string name = "the projection of " + field;
  if (projection.rows != rows || projection.columns != model.sites()) {
    throw InvalidInput(name + " must be " + std::to_string(rows) + " × " +
                       std::to_string(model.sites()) + ", not " + std::to_string(projection.rows) +
                       " × " + std::to_string(projection.columns));
  }
  SparseMatrix matrix = import_matrix(projection, name, tasks);
  const SparseView& loadings = model.traits().loadings;
  if (loadings.rows == 0) return matrix;
  return multiply(matrix, trait_columns(loadings, loadings.rows), tasks);
}

Regression::Regression(RegressionData data) {
  if (data.family == Family::gaussian) {
    parameters_.push_back(Parameter::positive("noise.sd", starting_noise(data)).as(Role::sd));
  }
  data_ = std::make_shared<const RegressionData>(std::move(data));
}

Regression Regression::gaussian(const VectorView& values, const VectorView& weights) {
  return Regression(data_of(Family::gaussian, values, weights, "the weight"));
}

Regression Regression::exact(const VectorView& values) {
  return Regression(data_of(Family::exact, values, {}, {}));
}

Regression Regression::poisson(const VectorView& counts, const VectorView& expected) {
  return Regression(data_of(Family::poisson, counts, expected, "the expected count"));
}

Regression Regression::binomial(const VectorView& successes, const VectorView& trials) {
  return Regression(data_of(Family::binomial, successes, trials, "the number of trials"));
}

Regression& Regression::add(const std::string& name, const ModelPointer& model,
                            const SparseView& projection) {
  if (!model) throw InvalidInput("the model of " + name + " is null");
  check_new_name(data_->components, name, "field");
  Tasks tasks = one_thread();
  Component component{name, model,
                      std::make_shared<const SparseMatrix>(
                          import_projection(projection, *model, data_->rows(), name, tasks)),
                      0, std::ssize(parameters_)};
  for (const Component& earlier : data_->components) component.first_node += earlier.model->size();
  checked_node_count(component.first_node + model->size(), 1, "a regression");
  std::vector<Parameter> parameters = parameters_;
  for (Parameter parameter : model->parameters()) {
    parameter.name = name + "." + parameter.name;
    check_new_name(parameters, parameter.name, "parameter");
    parameters.push_back(std::move(parameter));
  }
  RegressionData data = *data_;
  data.components.push_back(std::move(component));
  data_ = std::make_shared<const RegressionData>(std::move(data));
  parameters_ = std::move(parameters);
  return *this;
}

Regression& Regression::add(const std::string& name, const ModelPointer& model,
                            const NodeSpan& sites) {
  if (!model) throw InvalidInput("the model of " + name + " is null");
  const Buffer<Node> nodes = import_nodes(sites, model->sites(), "the sites of " + name);
  return add(name, model, owning_view(transpose(unit_columns(model->sites(), nodes))));
}

Regression& Regression::add_covariate(const std::string& name, const VectorView& column) {
  check_new_name(data_->covariates, name, "covariate");
  Covariate covariate{name, copy_column(column, data_->rows(), "the covariate " + name)};
  for (Index row = 0; row < data_->rows(); ++row) {
    if (std::isfinite(column(row))) continue;
    throw InvalidInput(
        "the covariate " + name + " is " + non_finite_text(column(row)) + " in row {}", {row});
  }
  RegressionData data = *data_;
  data.covariates.push_back(std::move(covariate));
  data_ = std::make_shared<const RegressionData>(std::move(data));
  return *this;
}

Regression& Regression::add_intercept() {
  return add_covariate("intercept", std::vector(data_->rows(), 1.0));
}

Parameter& Regression::parameter(const std::string& name) {
  std::string known;
  for (Parameter& candidate : parameters_) {
    if (candidate.name == name) return candidate;
    known += (known.empty() ? "" : ", ") + candidate.name;
  }
  throw InvalidInput("there is no parameter " + name + " among: " + known);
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
    for (const Component& component : data_->components)
      handle.field += component.first_parameter <= std::ssize(all) ? 1 : 0;
    while (std::ranges::contains(all, handle)) ++handle.ordinal;
    all.push_back(handle);
  }
  return all;
}

}  // namespace gmrf
