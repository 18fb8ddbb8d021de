// Making fields, and making new ones from them.
#include "gmrf/field/field.hpp"
#include "support/format.hpp"

#include <limits>

#include "field/marginal.hpp"
#include "field/state.hpp"
#include "sparse/algebra.hpp"
#include "sparse/import.hpp"

namespace gmrf {
namespace {

/// Which of a definition's two vectors the caller gave, if either.
struct Location {
  Columns Definition::* member = nullptr;
  const MatrixView* values = nullptr;
};

std::shared_ptr<const FieldState> make_state(const SymmetricView& precision, Location location,
                                             const Options& options,
                                             const Analysis* analysis = nullptr) {
  Tasks tasks(options);
  SparseMatrix matrix = import_symmetric(precision, "the precision", tasks);
  if (analysis != nullptr) {
    matrix = embed(std::move(matrix), analysed_pattern(*analysis->structure()), tasks);
  }
  Definition definition = definition_of(std::move(matrix), options);
  if (location.values != nullptr) {
    const char* name = location.member == &Definition::centre ? "the mean" : "the linear term";
    adopt_channels(definition, *location.values, definition.size, name, tasks);
    definition.*location.member =
        Columns(*location.values, definition.size, definition.channels, tasks);
  }
  if (analysis == nullptr) return std::make_shared<const FieldState>(std::move(definition));
  return std::make_shared<const FieldState>(std::move(definition), analysis->structure());
}

std::shared_ptr<const FieldState> observe_rows(const FieldState& state, SparseMatrix rows,
                                               const MatrixView& data, const Noise& noise,
                                               Tasks& tasks) {
  Definition definition = state.definition();
  const Observations observations =
      import_observations(definition, std::move(rows), data, noise, tasks);
  return state.observe(std::move(definition), observations.contributions, tasks);
}

}  // namespace

Field::Field(std::shared_ptr<const FieldState> state) : state_(std::move(state)) {}

Field::Field(const SymmetricView& precision, const Options& options)
    : Field(make_state(precision, {}, options)) {}

Field::Field(const SymmetricView& precision, const MatrixView& mean, const Options& options)
    : Field(make_state(precision, {&Definition::centre, &mean}, options)) {}

Field Field::canonical(const SymmetricView& precision, const MatrixView& linear,
                       const Options& options) {
  return Field(make_state(precision, {&Definition::linear, &linear}, options));
}

Field::Field(const Analysis& analysis, const SymmetricView& precision)
    : Field(make_state(precision, {}, analysis.options(), &analysis)) {}

Field::Field(const Analysis& analysis, const SymmetricView& precision, const MatrixView& mean)
    : Field(make_state(precision, {&Definition::centre, &mean}, analysis.options(), &analysis)) {}

Field Field::canonical(const Analysis& analysis, const SymmetricView& precision,
                       const MatrixView& linear) {
  return Field(
      make_state(precision, {&Definition::linear, &linear}, analysis.options(), &analysis));
}

Field Field::condition(const NodeSpan& nodes, const MatrixView& values) const {
  Tasks tasks(options());
  Definition definition = state_->definition();
  const Buffer<Node> fixed = import_nodes(nodes, size(), "the nodes to fix");
  adopt_channels(definition, values, nodes.size, "the list of fixed values", tasks);
  return Field(state_->derive(fix_nodes(std::move(definition), fixed, values, tasks)));
}

Field Field::observe(const SparseView& design, const MatrixView& data, const Noise& noise) const {
  Tasks tasks(options());
  SparseMatrix rows = import_rows(design, state_->definition(), "the design matrix", tasks);
  return Field(observe_rows(*state_, std::move(rows), data, noise, tasks));
}

Field Field::observe(const NodeSpan& nodes, const MatrixView& data, const Noise& noise) const {
  Tasks tasks(options());
  SparseMatrix rows = unit_columns(size(), import_nodes(nodes, size(), "the observed nodes"));
  return Field(observe_rows(*state_, std::move(rows), data, noise, tasks));
}

Field Field::constrain(const SparseView& rows, const MatrixView& values) const {
  Tasks tasks(options());
  Definition definition = state_->definition();
  SparseMatrix imported = import_rows(rows, definition, "the constraint matrix", tasks);
  adopt_channels(definition, values, rows.rows, "the list of constraint values", tasks);
  return Field(
      state_->derive(add_constraints(std::move(definition), std::move(imported), values, tasks)));
}

Field Field::sum_to_zero() const {
  Tasks tasks(options());
  const Definition& definition = state_->definition();
  return Field(
      state_->derive(add_constraints(definition, component_sums(definition, tasks), {}, tasks)));
}

Field Field::with_null_space(const SparseView& basis) const {
  Tasks tasks(options());
  if (basis.rows != size()) {
    throw InvalidInput(
        formatted("the null space has {} rows, but there are {} nodes", basis.rows, size()));
  }
  SparseMatrix imported = import_matrix(basis, "the null space", tasks);
  return Field(
      state_->derive(declare_null_space(state_->definition(), std::move(imported), tasks)));
}

Field Field::marginal(const NodeSpan& keep, const Progress& progress) const {
  Tasks tasks(options(), &progress);
  const Buffer<Node> nodes = import_distinct_nodes(keep, size(), "the nodes to keep");
  return Field(
      std::make_shared<const FieldState>(marginal_definition(state_->summed(tasks), nodes, tasks)));
}

Field Field::product(const Field& other, const NodeSpan& nodes) const {
  Tasks tasks(options());
  if (nodes.size != other.size()) {
    throw InvalidInput(
        formatted("the other field has {} nodes, but {} are listed", other.size(), nodes.size));
  }
  if (channels() != other.channels() && std::min(channels(), other.channels()) > 1) {
    throw InvalidInput(
        formatted("the fields have {} and {} channels", channels(), other.channels()));
  }
  const Index most = std::min<Index>(size() + other.size(), std::numeric_limits<Node>::max());
  const Buffer<Node> places = import_distinct_nodes(nodes, most, "the product");
  return Field(std::make_shared<const FieldState>(
      multiply_definitions(state_->definition(), other.state_->definition(), places, tasks)));
}

Index Field::size() const { return state_->definition().size; }

Index Field::channels() const { return state_->definition().channels; }

const Options& Field::options() const { return state_->definition().options; }

std::vector<Index> Field::free_nodes() const {
  const Definition& definition = state_->definition();
  std::vector<Index> nodes(definition.free_size());
  for (Node k = 0; k < definition.free_size(); ++k) nodes[k] = definition.node_at(k);
  return nodes;
}

SparseView Field::precision_view() const {
  Tasks tasks(options());
  return view_of(state_->summed(tasks).definition().precision);
}

Analysis Field::analysis(const Progress& progress) const {
  Tasks tasks(options(), &progress);
  return {state_->summed(tasks).structure(tasks), options()};
}

}  // namespace gmrf
