#pragma once

#include "likelihoods/likelihood.hpp"
#include "sparse/matrix.hpp"

namespace gmrf {

/// One field of a regression: a term Ax of its linear predictor.
struct FieldTerm {
  std::string name;
  ModelPointer model;
  std::shared_ptr<const SparseMatrix> projection;  ///< From the model's nodes to the data's rows.
  Index first_node = 0;                            ///< Among the nodes of all fields.
  Index first_parameter = 0;

  /// Its own part of a list that has a value for each of the regression's parameters.
  template <class List>
  [[nodiscard]] auto parameters_in(List& all) const {
    return std::span(all).subspan(first_parameter, model->parameters().size());
  }

  /// A projection from the model's sites, as one from its nodes.
  /// @throws InvalidInput unless it has `rows` rows, a column for each site and finite values.
  [[nodiscard]] SparseMatrix import_projection(const SparseView& from_sites, Index rows,
                                               const Options& options) const;
};

struct Covariate {
  std::string name;
  std::vector<double> values;
};

struct RegressionData {
  LikelihoodPointer likelihood;
  std::vector<FieldTerm> fields = {};
  std::vector<Covariate> covariates = {};
};

}  // namespace gmrf
