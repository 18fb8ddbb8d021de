#include "gmrf/distributed/field.hpp"

#include <cmath>

#include "distributed/noise.hpp"
#include "distributed/variances.hpp"

namespace gmrf {

using distributed::check;

struct DistributedField::State {
  distributed::Definition definition;
  std::optional<distributed::Engine> engine;
  Handle<Vec> mean;
};

DistributedField::DistributedField(distributed::Definition definition)
    : state_(std::make_shared<State>()) {
  state_->definition = std::move(definition);
}

DistributedField::DistributedField(Mat precision, Vec mean, const SolverSettings& settings)
    : DistributedField(distributed::define(precision, mean, nullptr, settings)) {}

DistributedField DistributedField::canonical(Mat precision, Vec linear,
                                             const SolverSettings& settings) {
  return DistributedField(distributed::define(precision, nullptr, linear, settings));
}

DistributedField DistributedField::with_root(Mat root) const {
  return DistributedField(add_root(state_->definition, root));
}

DistributedField DistributedField::condition(const NodeSpan& nodes,
                                             const VectorView& values) const {
  return DistributedField(add_fixes(state_->definition, nodes, values));
}

DistributedField DistributedField::observe(const NodeSpan& nodes, const VectorView& data,
                                           const VectorView& deviations) const {
  return DistributedField(add_observations(state_->definition, nodes, data, deviations));
}

DistributedField DistributedField::observe(Mat design, Vec data, Vec deviations) const {
  return DistributedField(add_observations(state_->definition, design, data, deviations));
}

Index DistributedField::size() const { return distributed::row_count(state_->definition.prior); }

distributed::Engine& DistributedField::engine() const {
  if (!state_->engine) state_->engine.emplace(state_->definition);
  return *state_->engine;
}

Handle<Vec> DistributedField::mean() const {
  if (state_->mean == nullptr) {
    distributed::Engine& solver = engine();
    const Handle<Vec> mean = distributed::times(
        solver.system().placement, solver.solve(solver.system().linear, solver.tolerance()));
    const distributed::Writing values(mean);
    const distributed::Reading centre(state_->definition.centre);
    const distributed::Reading fixes(state_->definition.fixes);
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = std::isnan(fixes[i]) ? centre[i] + values[i] : fixes[i];
    }
    state_->mean = mean;
  }
  return distributed::copy_of(state_->mean);
}

std::optional<InvalidInput> DistributedField::obstacle_to_sampling() const {
  if (state_->definition.root != nullptr) return std::nullopt;
  const std::optional<Index> row = dominance_of(state_->definition).first_weak_row;
  if (!row) return std::nullopt;
  return InvalidInput(
      "variances and samples need a root B with B'B equal to the precision, and none can be "
      "derived because row {} is not diagonally dominant",
      {*row});
}

Handle<Vec> DistributedField::sample(std::uint64_t seed, Index index) const {
  if (index < 0) throw InvalidInput("the index of a sample must not be negative");
  if (const auto obstacle = obstacle_to_sampling()) throw InvalidInput(*obstacle);
  Handle<Vec> result = mean();
  distributed::Engine& solver = engine();
  check(MatMultAdd(solver.system().placement, solver.draw(seed, index, solver.tolerance()), result,
                   result));
  return result;
}

EstimatedVariances DistributedField::variances(const VarianceSettings& settings) const {
  if (!(settings.relative_error > 0 && settings.relative_error < 1)) {
    throw InvalidInput("the variances' relative error must lie between 0 and 1");
  }
  if (settings.most_samples < 1) throw InvalidInput("the variances need at least one sample");
  if (settings.core_nodes < 0) throw InvalidInput("the size of a tile must not be negative");
  if (const auto obstacle = obstacle_to_sampling()) throw InvalidInput(*obstacle);
  return estimate_variances(engine(), settings);
}

SolverReport DistributedField::solver_report() const { return engine().report(); }

}  // namespace gmrf
