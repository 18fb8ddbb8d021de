#pragma once

#include <cmath>

#include "gmrf/inference/regression.hpp"
#include "sparse/matrix.hpp"
#include "support/tasks.hpp"

namespace gmrf {

/// One field of a regression.
struct Component {
  std::string name;
  ModelPointer model;
  std::shared_ptr<const SparseMatrix> projection;  ///< From the model's nodes to the data's rows.
  Index first_node = 0;                            ///< Among the nodes of all fields.
  Index first_parameter = 0;

  /// Its own part of something that has a value for each of the regression's parameters.
  template <class Value>
  [[nodiscard]] std::span<Value> parameters_in(std::span<Value> all) const {
    return all.subspan(first_parameter, model->parameters().size());
  }
};

struct Covariate {
  std::string name;
  std::vector<double> values;
};

struct RegressionData {
  Family family = Family::gaussian;
  std::vector<double> values;
  std::vector<double> sizes;  ///< Weights, expected counts or trials.
  std::vector<Component> components = {};
  std::vector<Covariate> covariates = {};

  [[nodiscard]] Index rows() const { return std::ssize(values); }
  [[nodiscard]] bool is_observed(Index row) const { return !std::isnan(values[row]); }
  [[nodiscard]] bool has_counts() const {
    return family == Family::poisson || family == Family::binomial;
  }
};

/// A projection from the sites of `model`, as one from its nodes.
/// @throws InvalidInput unless it has `rows` rows, a column for each site and finite values.
[[nodiscard]] SparseMatrix import_projection(const SparseView& projection, const Model& model,
                                             Index rows, const std::string& field, Tasks& tasks);

}  // namespace gmrf
