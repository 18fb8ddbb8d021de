#include "gmrf/models/linear_model.hpp"

#include "gmrf/field/field.hpp"
#include "models/building.hpp"
#include "sparse/import.hpp"
#include "support/format.hpp"

namespace gmrf {
namespace {

std::vector<SparseMatrix> import_terms(const std::vector<SymmetricView>& views) {
  if (views.empty()) throw InvalidInput("a linear model needs at least one term");
  Tasks tasks = one_thread();
  std::vector<SparseMatrix> terms;
  for (const SymmetricView& view : views) {
    const std::string name = formatted("term {}", terms.size());
    terms.push_back(import_symmetric(view, name, tasks));
    if (terms.back().rows() != terms.front().rows()) {
      throw InvalidInput(formatted("{} has {} rows, but term 0 has {}", name, terms.back().rows(),
                                   terms.front().rows()));
    }
  }
  return terms;
}

/// Moves the terms to the union of their patterns, and returns that.
std::shared_ptr<const Pattern> unite(std::vector<SparseMatrix>& terms) {
  Tasks tasks = one_thread();
  const auto entries = [](const SparseMatrix& term) { return term.pattern->entries(); };
  SparseMatrix sum = *std::ranges::max_element(terms, {}, entries);
  for (const SparseMatrix& term : terms) {
    if (term.pattern != sum.pattern) sum = add(sum, term, tasks);
  }
  for (SparseMatrix& term : terms) term = embed(std::move(term), sum.pattern, tasks);
  return sum.pattern;
}

}  // namespace

LinearModel::LinearModel(const std::vector<SymmetricView>& terms, Coefficients coefficients,
                         const ModelTraits& traits, LogDeterminant log_determinant)
    : LinearModel(import_terms(terms), std::move(coefficients), traits,
                  std::move(log_determinant)) {
  if (this->traits().null_space.columns == 0) return;
  const Options serial{.threads = 1};
  static_cast<void>(Field(precision_view({}, serial), serial).with_null_space(traits.null_space));
}

LinearModel::LinearModel(std::vector<SparseMatrix>&& terms, Coefficients coefficients,
                         const ModelTraits& traits, LogDeterminant log_determinant)
    : Model(unite(terms), traits),
      terms_(std::move(terms)),
      coefficients_(std::move(coefficients)),
      log_determinant_(std::move(log_determinant)) {
  const std::size_t count = coefficients_(as_numbers(checked_values(parameters(), {}))).size();
  if (count != terms_.size()) {
    throw InvalidInput(formatted("there are {} terms, but {} coefficients", terms_.size(), count));
  }
}

LinearModel::~LinearModel() = default;

void LinearModel::values(ParameterValues theta, std::span<double> result,
                         const Options& options) const {
  const std::vector<Number> coefficients = coefficients_(as_numbers(theta));
  Tasks(options).for_ranges(std::ssize(result), rows_per_task, [&](Index begin, Index end) {
    std::fill(result.begin() + begin, result.begin() + end, 0.0);
    for (std::size_t k = 0; k < terms_.size(); ++k) {
      const double coefficient = coefficients[k].real();
      const double* term = terms_[k].values.data();
      for (Index e = begin; e < end; ++e) result[e] += coefficient * term[e];
    }
  });
}

void LinearModel::gradient(ParameterValues theta, std::span<const double> weights,
                           std::span<double> result, const Options& options) const {
  Tasks tasks(options);
  std::vector<double> traces;
  traces.reserve(terms_.size());
  for (const SparseMatrix& term : terms_) {
    traces.push_back(
        sum_over(std::ssize(weights), tasks, [&](Index e) { return weights[e] * term.values[e]; }));
  }
  differentiate(theta, result, [&](std::span<const Number> point) {
    return std::inner_product(traces.begin(), traces.end(), coefficients_(point).begin(), Number{});
  });
}

std::unique_ptr<ModelSolver> LinearModel::solver(const Options& options) const {
  if (!log_determinant_) return Model::solver(options);
  return std::make_unique<ClosedFormSolver>(*this, options, log_determinant_);
}

}  // namespace gmrf
