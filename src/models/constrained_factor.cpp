#include "models/constrained_factor.hpp"

namespace gmrf {
namespace {

/// About how many factorisations a fit takes.
constexpr int factorisations_in_a_fit = 40;

}  // namespace

ConstrainedPattern::ConstrainedPattern(std::shared_ptr<const Pattern> pattern,
                                       SparseMatrix constraints, bool spans_null_space,
                                       const Options& options)
    : entries(std::move(pattern)), blueprint(definition_of({entries, {}}, options)) {
  Options repeated = options;
  repeated.expected_factorisations =
      std::max(options.expected_factorisations, factorisations_in_a_fit);
  Tasks tasks(options);
  structure = analyse(entries, repeated, tasks);
  if (constraints.columns() == 0) return;
  const std::vector<double> zeros(constraints.columns(), 0.0);
  blueprint = add_constraints(std::move(blueprint), std::move(constraints), zeros, tasks);
  if (spans_null_space) blueprint.null_space = share({blueprint.constraints->basis});
}

ConstrainedFactor::ConstrainedFactor(const ConstrainedPattern& pattern)
    : definition_(pattern.blueprint),
      matrix_(std::make_shared<SparseMatrix>(
          SparseMatrix{pattern.entries, Buffer<double>(pattern.entries->entries())})),
      factor_(std::make_shared<Factor>(pattern.structure, definition_.options)) {
  definition_.precision = matrix_;
}

const Engine& ConstrainedFactor::refactor(FunctionRef<void(std::span<double>)> assemble) {
  assemble(matrix_->values);
  Tasks tasks(definition_.options);
  return engine_.emplace(definition_, factor_, Engine::Need::proper, tasks);
}

}  // namespace gmrf
