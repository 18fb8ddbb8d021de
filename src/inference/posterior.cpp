#include "inference/posterior.hpp"

#include "sparse/import.hpp"
#include "support/format.hpp"

namespace gmrf {

Marginals MixturePosterior::mix(FunctionRef<Marginals::Part(const Conditional&)> marginals) const {
  std::vector<Marginals::Part> mixed;
  for (std::size_t k = 0; k < parts.size(); ++k)
    mixed.emplace_back(marginals(parts[k])).weight = weights[k];
  return Marginals(std::move(mixed));
}

Marginals MixturePosterior::predict(const std::vector<SparseView>& projections,
                                    const MatrixView& covariates) const {
  if (projections.size() != model->fields.size()) {
    throw InvalidInput(formatted("there are {} fields, but {} projections", model->fields.size(),
                                 projections.size()));
  }
  Index rows = covariates.rows;
  for (const SparseView& projection : projections) rows = std::max(rows, projection.rows);
  const SparseMatrix by_row =
      transpose(stack_projections(*model->data, model->options, [&](Index k) {
        const FieldTerm& field = model->fields[k];
        return projections[k].rows == 0
                   ? from_triplets(static_cast<Node>(rows), field.projection->columns(), {})
                   : field.import_projection(projections[k], rows, model->options);
      }));
  Eigen::MatrixXd columns = Eigen::MatrixXd::Zero(rows, model->covariates.columns.cols());
  if (covariates.rows > 0) {
    Tasks tasks(model->options);
    check_dense(covariates, rows, "the covariate matrix", tasks);
    if (covariates.columns != columns.cols()) {
      throw InvalidInput(formatted("the fit has {} covariates, but {} were given", columns.cols(),
                                   covariates.columns));
    }
    copy_columns(covariates, columns, tasks);
  }
  if (rows == 0) return Marginals({Marginals::Part{}});
  ModeFinder finder(*model, method);
  return mix([&](const Conditional& part) {
    return predict_at(finder.find(part.theta), by_row, columns);
  });
}

// Without row i, a part's weight is divided by the density that it gives to that row.
LeaveOneOut MixturePosterior::leave_one_out() const {
  const Likelihood& likelihood = model->likelihood;
  LeaveOneOut result = parts.front().left_out;
  std::vector<double> shares(parts.size());
  for (Index row = 0; row < likelihood.rows(); ++row) {
    const bool is_scored = std::isfinite(result.log_densities[row]);
    const auto surprise = [&](const Conditional& part) {
      return is_scored ? -part.left_out.log_densities[row] : 0;
    };
    const double highest = surprise(*std::ranges::max_element(parts, {}, surprise));
    double total = 0;
    double mean = 0;
    for (std::size_t k = 0; k < parts.size(); ++k) {
      total += shares[k] = weights[k] * std::exp(surprise(parts[k]) - highest);
      mean += shares[k] * parts[k].left_out.means[row];
    }
    result.means[row] = mean /= total;
    result.variances[row] = 0;
    for (std::size_t k = 0; k < parts.size(); ++k) {
      const LeaveOneOut& own = parts[k].left_out;
      result.variances[row] +=
          shares[k] / total * (own.variances[row] + std::pow(own.means[row] - mean, 2));
    }
    if (is_scored) result.log_densities[row] = -highest - std::log(total);
    if (likelihood.is_observed(row))
      result.log_score += result.log_densities[row] / likelihood.observed().size();
  }
  return result;
}

}  // namespace gmrf
