// A marginal is a Schur complement of the bordered matrix
//
//   δ  [ Λ̃   Cᵀ  E    g ]      C: the constraints that involve the dropped nodes b, with targets r
//   λ  [ C   0   0    r ]      E, W: pins that make Λ̃_bb positive definite
//   p  [ Eᵀ  0   W⁻¹  0 ]
//   τ  [ gᵀ  rᵀ  0    0 ]
//
// Eliminating δ_b, then λ, then p leaves the kept nodes' precision, and their linear term beside τ.
#include "field/marginal.hpp"

#include <cmath>
#include <optional>

#include "field/anchors.hpp"
#include "solver/numeric/error_estimate.hpp"
#include "solver/numeric/schur.hpp"
#include "sparse/algebra.hpp"
#include "sparse/echelon.hpp"
#include "support/constants.hpp"

namespace gmrf {
namespace {

/// A curvature below this fraction of vᵀDv gives an η of 8 or more, as a singular matrix should.
constexpr double unnoticed_curvature = epsilon / 8;

/// The free nodes that are kept, in the caller's order, and their new positions.
struct Selection {
  Buffer<Node> kept;
  Buffer<Node> positions;
};

/// The constraints, recombined.
struct SplitConstraints {
  Statements mixed;            ///< Independent on the dropped nodes.
  SparseMatrix dropped_basis;  ///< Their span on those nodes.
  std::optional<Constraints> on_kept;
};

SplitConstraints split_constraints(const Definition& definition, const Selection& selection,
                                   Tasks& tasks) {
  if (definition.independent_constraints() == 0)
    return {constraint_statements(definition, {}, tasks), no_columns(0), {}};
  const Constraints& all = *definition.constraints;
  const Buffer<Node> dropped = left_out(selection.positions);
  const SparseMatrix on_dropped = move_rows(
      all.basis, positions_in(dropped, definition.free_size()), std::ssize(dropped), tasks);
  Echelon echelon = echelon_faint_last(on_dropped, dependence_tolerance);
  const SparseMatrix weights = dependencies(echelon);
  const SparseMatrix rows = multiply(all.basis, weights, tasks, dependence_tolerance);
  Equations kept{move_rows(rows, selection.positions, std::ssize(selection.kept), tasks),
                 {{}, weights.columns(), definition.channels, tasks},
                 {{}, weights.columns(), definition.channels, tasks}};
  for (Index c = 0; c < definition.channels; ++c) {
    for_each_entry(weights, [&](Node row, Node k, double weight) {
      kept.targets(k, c) += weight * all.basis_values.at(row, c);
      kept.magnitudes(k, c) += std::abs(weight) * all.basis_magnitudes.at(row, c);
    });
  }
  std::ranges::sort(echelon.sources);
  return {constraint_statements(definition, echelon.sources, tasks), std::move(echelon.reduced),
          reduce_equations(std::move(kept))};
}

/// Pins that make Λ_bb positive definite.
/// @throws NotPositiveDefinite if the dropped nodes are free to move even under the constraints.
std::vector<Pin> pins_for_dropped(const Definition& definition, const Selection& selection,
                                  const SparseMatrix& constraints, Tasks& tasks) {
  Definition given = definition;
  given.channels = 1;
  given.centre = given.linear = {};
  given.constraints = nullptr;
  Buffer<Node> kept = selection.kept;
  for (Node& node : kept) node = definition.node_at(node);
  given = fix_nodes(std::move(given), kept, Buffer<double>(kept.size(), 0.0), tasks);
  given.linear = {};
  given.contributions = {};
  given.rounded_size = 0;
  if (constraints.columns() > 0) {
    const Columns zeros({}, constraints.columns(), 1, tasks);
    given.set_constraints(reduce_equations({constraints, zeros, zeros}));
  }
  const Engine engine = factor_definition(given, Engine::Need::proper, tasks);
  engine.require_double_precision(tasks);
  std::vector<Pin> pins = engine.alterations().pins;
  for (const Node hub : engine.alterations().hubs)
    pins.push_back({hub, given.precision->at(hub, hub)});
  // With the kept nodes fixed, a constraint may hold a node far more tightly than it does in the
  // field, and releasing so heavy a pin would cancel their precision.
  for (Pin& pin : pins) {
    pin.node = definition.position_of(given.node_at(pin.node));
    const double own = definition.precision->at(pin.node, pin.node);
    if (own > 0) pin.weight = std::min(pin.weight, own);
  }
  return pins;
}

SparseMatrix bordered(const Definition& definition, const Statements& mixed,
                      const std::vector<Pin>& pins, Index linear_terms, Tasks& tasks) {
  const Node size = definition.free_size();
  const Node first_pin = size + mixed.rows.columns();
  const auto first_term = static_cast<Node>(first_pin + pins.size());
  const auto total = static_cast<Node>(first_term + linear_terms);
  Buffer<Triplet> entries;
  const auto put = [&](Node i, Index j, double value) {
    const auto other = static_cast<Node>(j);
    if (value != 0) entries.insert(entries.end(), {{i, other, value}, {other, i, value}});
  };
  for (Node j = size; j < total; ++j) entries.push_back({j, j, 0});
  for_each_entry(mixed.rows, [&](Node i, Node k, double value) { put(i, size + k, value); });
  for (Node at = first_pin; const auto [node, weight] : pins) {
    entries.insert(entries.end(), {{node, node, weight}, {at, at, 1 / weight}});
    put(node, at++, 1);
  }
  for (Index c = 0; c < linear_terms; ++c) {
    for (Node i = 0; i < size; ++i) put(i, first_term + c, definition.linear.at(i, c));
    for (Node k = 0; k < mixed.rows.columns(); ++k)
      put(size + k, first_term + c, mixed.targets.at(k, c));
  }
  const SparseMatrix padded = build_columns(total, total, tasks, [&](Node j, const auto& emit) {
    if (j < size) for_column(*definition.precision, j, emit);
  });
  return add(padded, from_triplets(total, total, entries), tasks);
}

/// Eliminates `count` rows from `first` on, whose block has this `sign`.
void eliminate_border(SparseMatrix& matrix, Index first, Index count, double sign,
                      const Options& options, Tasks& tasks) {
  if (count == 0) return;
  Buffer<Node> rest = first_nodes(matrix.rows());
  rest.erase(rest.begin() + first, rest.begin() + first + count);
  for (double& value : matrix.values) value *= sign;
  matrix = schur_complement(matrix, rest, options, tasks);
  for (double& value : matrix.values) value *= sign;
}

/// The kept nodes' precision and linear term.
std::pair<SparseMatrix, Columns> eliminate(const Definition& definition, const Selection& selection,
                                           const Statements& mixed, const std::vector<Pin>& pins,
                                           Tasks& tasks) {
  const Index linear_terms =
      definition.linear.is_zero() && mixed.variances.empty() ? 0 : definition.channels;
  if (linear_terms == 0 && pins.empty()) {
    return {schur_complement(*definition.precision, selection.kept, definition.options, tasks), {}};
  }
  SparseMatrix matrix = bordered(definition, mixed, pins, linear_terms, tasks);
  const Index size = std::ssize(selection.kept);
  Buffer<Node> keep = selection.kept;
  for (Node j = definition.free_size(); j < matrix.rows(); ++j) keep.push_back(j);
  matrix = schur_complement(matrix, keep, definition.options, tasks);
  eliminate_border(matrix, size, mixed.rows.columns(), -1, definition.options, tasks);
  eliminate_border(matrix, size, std::ssize(pins), 1, definition.options, tasks);

  const Columns linear({}, size, definition.channels, tasks);
  for (Index c = 0; c < linear_terms; ++c) {
    for_column(matrix, size + c, [&](Node i, double value) {
      if (i < size) linear(i, c) = value;
    });
  }
  keep = first_nodes(size);
  return {principal_submatrix(matrix, keep, positions_in(keep, matrix.rows()), tasks), linear};
}

/// Cancellation leaves a Schur complement with some curvature along its free directions, often
/// enough to pass for a proper precision. For a basis V that is the identity at some pivots, this
/// subtracts VᵀΛV from the pivots' block. Nothing changes for a gauge that fixes them.
void remove_curvature(SparseMatrix& precision, const SparseMatrix& basis,
                      std::span<const Node> pivots, std::span<const double> scales, Tasks& tasks) {
  Buffer<double> lengths(basis.columns(), 0.0);
  for_each_entry(basis, [&](Node i, Node k, double step) {
    lengths[k] = std::hypot(lengths[k], scales[i] * step);
  });
  Buffer<Triplet> changes;
  const auto cancel = [&](Node k, Node l, double curvature) {
    if (k < l || std::abs(curvature) <= unnoticed_curvature * lengths[k] * lengths[l]) return;
    changes.push_back({pivots[k], pivots[l], -curvature});
    if (k != l) changes.push_back({pivots[l], pivots[k], -curvature});
  };
  for_each_entry(multiply(transpose(basis), multiply(precision, basis, tasks), tasks), cancel);
  if (changes.empty()) return;
  precision = add(precision, from_triplets(precision.rows(), precision.rows(), changes), tasks);
}

/// Sets the slope Vᵀg along the free directions to zero. Otherwise a g that holds only rounding
/// errors would be taken for a real slope, and the mean refused.
void remove_slope(const Columns& linear, const SparseMatrix& basis, std::span<const Node> pivots) {
  for (Index c = 0; c < linear.columns; ++c) {
    for (Node k = 0; k < basis.columns(); ++k) {
      linear(pivots[k], c) = 0;
      linear(pivots[k], c) = -dot(basis, k, linear.column(c));
    }
  }
}

void clear_row(SparseMatrix& precision, Node j) {
  const Pattern& pattern = *precision.pattern;
  for (const Node i : pattern.column(j)) {
    precision.values[pattern.find(i, j)] = precision.values[pattern.find(j, i)] = 0;
  }
}

/// A kept node that only constraints hold has nothing but rounding in its row, which is cleared.
void clear_cancelled_rows(SparseMatrix& precision, const SparseMatrix& before,
                          const Selection& selection) {
  constexpr double rounding = 16 * epsilon;
  for (Node k = 0; k < precision.rows(); ++k) {
    if (diagonal_entry(precision, k) <= rounding * diagonal_entry(before, selection.kept[k]))
      clear_row(precision, k);
  }
}

/// The free directions on the kept nodes, which are handed on even if nobody declared them. A node
/// that is free by itself has nothing but rounding in its row, which is cleared.
std::shared_ptr<const NullSpace> carry_null_space(const Engine& whole, const Selection& selection,
                                                  SparseMatrix& precision, const Columns& linear,
                                                  Tasks& tasks) {
  if (whole.is_proper()) return nullptr;
  NullSpace carried{
      move_rows(whole.free_directions(), selection.positions, precision.rows(), tasks),
      computed_null_tolerance, false};
  if (whole.found_directions() == 0) {
    carried.tolerance = whole.definition().null_space->tolerance;
    carried.is_declared = whole.definition().null_space->is_declared;
  }
  normalise_columns(carried.basis);
  for (const Node j : spanned_rows(carried.basis, carried.tolerance)) clear_row(precision, j);
  const Buffer<double> scales = rounding_scales(precision, tasks);
  const Echelon echelon = echelon_form(carried.basis, carried.tolerance, scales);
  const SparseMatrix basis = unit_at_pivots(echelon, tasks);
  remove_curvature(precision, basis, echelon.pivots, scales, tasks);
  if (!linear.is_zero() && whole.sloping_direction() < 0) {
    remove_slope(linear, basis, echelon.pivots);
  }
  return share(std::move(carried));
}

/// Whether diagonal dominance shows, without a factorisation, that Λ and its blocks are sound, and
/// that eliminating nodes from the linear term keeps the mean's digits.
bool is_plainly_sound(const Definition& definition, Tasks& tasks) {
  const SparseMatrix& precision = *definition.precision;
  const double error = definition.null_space ? infinity : dominance_bound(precision, tasks);
  if (!(error <= clear_screen) || (definition.constraints && !definition.contributions.empty()))
    return false;
  // ‖D^½δ‖ ≤ ‖D^-½g‖ η/ε.
  const double squares = sum_over(definition.linear.rows, tasks, [&](Index i) {
    double sum = 0;
    for (Index c = 0; c < definition.linear.columns; ++c)
      sum += std::pow(definition.linear(i, c), 2);
    return sum / diagonal_entry(precision, i) / precision.pattern->column(i).size();
  });
  return is_mean_trusted(error, definition.rounded_size + std::sqrt(squares) * error / epsilon);
}

/// If the engine's mean needed refining, so would a marginal's. It is made the centre instead,
/// which leaves no linear term to lose digits.
Definition about_refined_mean(const Engine& engine) {
  Definition definition = engine.definition();
  if (!engine.is_refined()) return definition;
  definition.centre = Columns(definition.size, definition.channels);
  for (Index c = 0; c < definition.channels; ++c) {
    for (Node i = 0; i < definition.size; ++i) definition.centre(i, c) = engine.mean_of(i, c).high;
  }
  definition.linear = {};
  if (definition.constraints) definition.set_constraints(*definition.constraints);
  return definition;
}

}  // namespace

Definition marginal_definition(const FieldState& state, std::span<const Node> keep, Tasks& tasks) {
  const Engine* whole = is_plainly_sound(state.definition(), tasks)
                            ? nullptr
                            : &state.engine(Engine::Need::any, tasks);
  if (whole != nullptr) whole->require_double_precision(tasks);
  const Definition centred = whole != nullptr ? about_refined_mean(*whole) : state.definition();
  Anchors anchors = find_anchors(centred, tasks);
  const Definition definition = recentred(centred, anchors.offset, tasks);
  Selection selection;
  Numbering numbering;
  for (Node k = 0; k < std::ssize(keep); ++k) {
    if (definition.position_of(keep[k]) < 0) continue;
    selection.kept.push_back(definition.position_of(keep[k]));
    numbering.free_nodes.push_back(k);
  }
  selection.positions = positions_in(selection.kept, definition.free_size());

  SplitConstraints constraints = split_constraints(definition, selection, tasks);
  std::vector<Pin> pins;
  if (whole != nullptr && (!whole->is_proper() || definition.independent_constraints() > 0)) {
    pins = pins_for_dropped(definition, selection, constraints.dropped_basis, tasks);
  }
  std::erase_if(anchors.pins, [&](Pin pin) { return selection.positions[pin.node] >= 0; });
  pins = merge_pins(std::move(anchors.pins), pins);
  auto [precision, linear] = eliminate(definition, selection, constraints.mixed, pins, tasks);
  if (constraints.on_kept) clear_cancelled_rows(precision, *definition.precision, selection);
  auto null_space =
      whole != nullptr ? carry_null_space(*whole, selection, precision, linear, tasks) : nullptr;

  Definition marginal = definition_of(std::move(precision), definition.options);
  marginal.size = static_cast<Node>(keep.size());
  marginal.channels = definition.channels;
  marginal.centre = select_rows(definition.centre, keep);
  marginal.linear = linear;
  marginal.null_space = std::move(null_space);
  if (marginal.free_size() < marginal.size) {
    numbering.positions = positions_in(numbering.free_nodes, marginal.size);
    marginal.numbering = std::make_shared<const Numbering>(std::move(numbering));
  }
  if (constraints.on_kept) marginal.set_constraints(*std::move(constraints.on_kept));
  return marginal;
}

}  // namespace gmrf
