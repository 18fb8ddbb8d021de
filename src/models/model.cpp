#include "gmrf/models/model.hpp"

#include "models/building.hpp"
#include "models/constrained_factor.hpp"
#include "sparse/import.hpp"
#include "support/format.hpp"

namespace gmrf {
namespace {

std::shared_ptr<const Pattern> import_model_pattern(const SymmetricView& pattern) {
  Tasks tasks = one_thread();
  return import_pattern(pattern, "the model's pattern", tasks);
}

/// A copy of a trait, whose `extent` must be the number of nodes unless the trait is absent.
SparseView copy_trait(const SparseView& trait, Index extent, Index nodes, const std::string& name) {
  if (trait.rows == 0 || trait.columns == 0) return {};
  if (extent != nodes) {
    throw InvalidInput(formatted("{} is for {} nodes, but the model has {}", name, extent, nodes));
  }
  Tasks tasks = one_thread();
  return owning_view(import_matrix(trait, name, tasks));
}

}  // namespace

Model::Model(const SymmetricView& pattern, const ModelTraits& traits)
    : Model(import_model_pattern(pattern), traits) {}

Model::Model(std::shared_ptr<const Pattern> pattern, const ModelTraits& traits)
    : pattern_(std::move(pattern)),
      traits_{
          traits.parameters,
          copy_trait(traits.null_space, traits.null_space.rows, size(), "the null space"),
          copy_trait(traits.constraints, traits.constraints.rows, size(), "the constraint matrix"),
          copy_trait(traits.loadings, traits.loadings.columns, size(), "the loading matrix")} {
  checked_node_count(size(), 1, "a model");
  for (const Parameter& parameter : parameters()) check_parameter(parameter, parameter.value);
}

Model::~Model() = default;

Index Model::size() const { return pattern_->rows; }

Index Model::sites() const { return traits_.loadings.rows == 0 ? size() : traits_.loadings.rows; }

SparseView Model::pattern() const { return owning_view({pattern_, {}}); }

std::unique_ptr<ModelSolver> Model::solver(const Options& options) const {
  return std::make_unique<ModelSolver>(*this, options);
}

SparseView Model::precision_view(const VectorView& theta, const Options& options) const {
  SparseMatrix matrix{pattern_, Buffer<double>(pattern_->entries())};
  values(checked_values(parameters(), theta), matrix.values, options);
  return owning_view(std::move(matrix));
}

struct ModelSolver::State {
  ConstrainedFactor factor;
  std::optional<std::vector<double>> theta;  ///< Where it was last factored with success.
};

ModelSolver::ModelSolver(const Model& model, const Options& options)
    : model_(model), options_(options) {}

ModelSolver::~ModelSolver() = default;

// With x constrained to be orthogonal to the null space, the covariance is Λ⁺, and the determinant
// is the product of the other eigenvalues.
ModelSolver::State& ModelSolver::factored_at(ParameterValues theta) {
  if (!state_) {
    const SparseMatrix null_space = trait_columns(model_.traits().null_space, model_.size());
    const ConstrainedPattern pattern(model_.stored_pattern(), null_space, true, options_);
    state_ = std::make_unique<State>(State{ConstrainedFactor(pattern), {}});
  }
  if (!state_->theta || !std::ranges::equal(*state_->theta, theta)) {
    state_->theta.reset();
    state_->factor.refactor(
        [&](std::span<double> values) { model_.values(theta, values, options_); });
    state_->theta.emplace(theta.begin(), theta.end());
  }
  return *state_;
}

double ModelSolver::log_determinant(ParameterValues theta, std::span<double> gradient) {
  const Engine& engine = factored_at(theta).factor.engine();
  Tasks tasks(options_);
  if (!gradient.empty()) {
    model_.gradient(theta, engine.covariance_on_pattern(tasks).values, gradient, options_);
  }
  return engine.log_determinant(tasks);
}

void ModelSolver::solve(ParameterValues theta, const MatrixSpan& columns) {
  Tasks tasks(options_);
  check_dense(columns, model_.size(), "the right-hand side", tasks);
  factored_at(theta).factor.engine().apply_covariance(columns, tasks);
}

}  // namespace gmrf
