#include "field/definition.hpp"
#include "support/format.hpp"

#include <cmath>
#include <optional>

#include "field/contributions.hpp"
#include "solver/numeric/error_estimate.hpp"
#include "sparse/components.hpp"
#include "sparse/digits.hpp"
#include "sparse/echelon.hpp"
#include "sparse/import.hpp"
#include "support/constants.hpp"
#include "support/messages.hpp"

namespace gmrf {
namespace {

/// Writes the new values into definition.centre, and marks their positions with −1 in `remaining`.
/// @return how far that moves each node that was free.
Columns move_centre(Definition& definition, std::span<const Node> nodes, const MatrixView& values,
                    std::span<Node> remaining, Tasks& tasks) {
  definition.centre = Columns(definition.centre, definition.size, definition.channels, tasks);
  Columns shift({}, definition.free_size(), definition.channels, tasks);
  for (Index k = 0; k < std::ssize(nodes); ++k) {
    const Node position = definition.position_of(nodes[k]);
    const bool is_new = position >= 0 && std::exchange(remaining[position], -1) >= 0;
    for (Index c = 0; c < definition.channels; ++c) {
      const double value = values(k, values.columns == 1 ? 0 : c);
      double& centre = definition.centre(nodes[k], c);
      if (is_new) {
        shift(position, c) = value - std::exchange(centre, value);
      } else if (centre != value) {
        throw InvalidInput("node {} is fixed at both " + number_text(centre, 15) + " and " +
                               number_text(value, 15),
                           {nodes[k]});
      }
    }
  }
  return shift;
}

/// The constraints on the `count` nodes that remain free.
Constraints constraints_after_fixing(const Definition& definition, std::span<const Node> remaining,
                                     Node count, Tasks& tasks) {
  const Equations& given = definition.constraints->given;
  const Columns values = definition.numbering
                             ? select_rows(definition.centre, definition.numbering->free_nodes)
                             : definition.centre;
  try {
    return reduce_equations(
        given.substituted(values, remaining, count, definition.channels, tasks));
  } catch (const InvalidInput& contradiction) {
    for (std::vector<Index> places = contradiction.places();
         const Index row : contradiction.places()) {
      const std::span<const Node> nodes = given.rows.pattern->column(row);
      const auto fixed = std::ranges::find_if(nodes, [&](Node i) { return remaining[i] < 0; });
      if (fixed == nodes.end()) continue;
      places.insert(places.begin(), definition.node_at(*fixed));
      throw InvalidInput("with node {} fixed, " + contradiction.text(), std::move(places));
    }
    throw;
  }
}

/// @return how nearly Λv = 0 holds for the columns v, as a NullSpace's tolerance.
/// @throws InvalidInput if it misses by more than the rounding of Λ's entries.
double check_null_vectors(const Definition& definition, const SparseMatrix& basis, Tasks& tasks) {
  const auto refuse = [&](Node i, Node j) {
    throw InvalidInput(
        "column {} of the null space is not a null vector: the precision times it "
        "is not zero at node {}",
        {j, i});
  };
  for (const auto& contribution : definition.contributions) {
    if (!contribution->is_wide) continue;
    const SparseMatrix seen =
        multiply(transpose(definition.on_free_nodes(contribution->rows, tasks)), basis, tasks,
                 computed_null_tolerance);
    for_each_entry(seen, [&](Node k, Node j, double /*value*/) {
      refuse(contribution->rows.pattern->column(k).front(), j);
    });
  }
  const SparseMatrix& precision = *definition.precision;
  const SparseMatrix forces = multiply(precision, basis, tasks, exact_null_tolerance);
  const double tolerance =
      std::max(computed_null_tolerance, StoredDigits(precision).relative_error());
  for_each_entry(forces, [&](Node i, Node j, double force) {
    double size = 0;
    for_column(precision, i, [&](Node /*k*/, double value) { size += std::abs(value); });
    if (!(std::abs(force) <= tolerance * size)) refuse(definition.node_at(i), j);
  });
  return forces.values.empty() ? exact_null_tolerance : computed_null_tolerance;
}

}  // namespace

std::vector<bool> Definition::determined_nodes() const {
  std::vector<bool> is_determined(free_size());
  for (Node row = 0; row < independent_constraints(); ++row) {
    is_determined[constraints->pivots[row]] = constraints->basis.pattern->column(row).size() == 1;
  }
  return is_determined;
}

void Definition::set_constraints(Constraints reduced) {
  const SparseMatrix& basis = reduced.basis;
  reduced.basis_targets = reduced.basis_values;
  if (!centre.is_zero()) reduced.basis_targets = Columns(basis.columns(), channels);
  for (Index c = 0; c < channels && !centre.is_zero(); ++c) {
    for (Node row = 0; row < basis.columns(); ++row) {
      double target = reduced.basis_values.at(row, c);
      for_column(basis, row,
                 [&](Node i, double weight) { target -= weight * centre.at(node_at(i), c); });
      reduced.basis_targets(row, c) = target;
    }
  }
  constraints = std::make_shared<const Constraints>(std::move(reduced));
}

SparseMatrix Definition::on_free_nodes(SparseMatrix columns, Tasks& tasks) const {
  if (!numbering) return columns;
  return move_rows(columns, numbering->positions, free_size(), tasks);
}

SparseMatrix Definition::on_all_nodes(SparseMatrix columns, Tasks& tasks) const {
  if (!numbering) return columns;
  return move_rows(columns, numbering->free_nodes, size, tasks);
}

Definition definition_of(SparseMatrix precision, const Options& options) {
  Definition definition;
  definition.options = options;
  definition.size = precision.rows();
  definition.precision = std::make_shared<const SparseMatrix>(std::move(precision));
  return definition;
}

void adopt_channels(Definition& definition, const MatrixView& values, Index rows,
                    const std::string& name, Tasks& tasks) {
  check_dense(values, rows, name, tasks);
  if (values.columns < 1 ||
      (values.columns != 1 && definition.channels != 1 && values.columns != definition.channels)) {
    throw InvalidInput(formatted("{} has {} columns, but the field has {}{}", name, values.columns,
                                 definition.channels,
                                 definition.channels == 1 ? " channel" : " channels"));
  }
  definition.channels = std::max(definition.channels, values.columns);
}

SparseMatrix import_rows(const SparseView& rows, const Definition& definition,
                         const std::string& name, Tasks& tasks) {
  if (rows.columns != definition.size) {
    throw InvalidInput(formatted("{} has {} columns, but there are {} nodes", name, rows.columns,
                                 definition.size));
  }
  return import_transposed(rows, name, tasks);
}

Definition fix_nodes(Definition definition, std::span<const Node> nodes, const MatrixView& values,
                     Tasks& tasks) {
  if (nodes.empty()) return definition;
  definition.contributions = contributions_of(definition);
  Buffer<Node> remaining(definition.free_size(), 0);  // Each free node's new position.
  const Columns shift = move_centre(definition, nodes, values, remaining, tasks);
  Buffer<Node> kept(remaining.size());
  Node count = 0;
  for (Node k = 0; k < std::ssize(remaining); ++k) {
    const bool stays = remaining[k] >= 0;
    kept[count] = k;
    remaining[k] = stays ? count : -1;
    count += stays ? 1 : 0;
  }
  if (count == definition.free_size()) return definition;
  kept.resize(count);

  // g_a ← g_a − Λ_ab (x_b − centre_b)
  const Columns linear(count, definition.channels);
  for_each_stretch(count, definition.channels, tasks, [&](Index c, Index begin, Index end) {
    for (Index k = begin; k < end; ++k) {
      linear(k, c) =
          definition.linear.at(kept[k], c) - dot(*definition.precision, kept[k], shift.column(c));
    }
  });
  definition.linear = linear;
  definition.rounded_size += scaled_size(*definition.precision, shift, tasks);
  std::optional<Constraints> constraints;
  if (definition.constraints)
    constraints = constraints_after_fixing(definition, remaining, count, tasks);
  if (definition.null_space) {
    const SparseMatrix fixed = unit_columns(definition.free_size(), left_out(remaining));
    definition.null_space = narrow_null_space(definition, fixed, tasks);
    if (definition.null_space) {
      const NullSpace& left = *definition.null_space;
      definition.null_space =
          share({move_rows(left.basis, remaining, count, tasks), left.tolerance, left.is_declared});
    }
  }
  definition.precision = std::make_shared<const SparseMatrix>(
      principal_submatrix(*definition.precision, kept, remaining, tasks));
  if (definition.numbering) {
    for (Node& node : kept) node = definition.node_at(node);
    remaining = positions_in(kept, definition.size);
  }
  definition.numbering =
      std::make_shared<const Numbering>(Numbering{std::move(kept), std::move(remaining)});
  if (constraints) definition.set_constraints(*std::move(constraints));
  return definition;
}

Definition add_constraints(Definition definition, SparseMatrix rows, const MatrixView& values,
                           Tasks& tasks) {
  const Index count = rows.columns();
  Equations equations{
      std::move(rows), {values, count, definition.channels, tasks}, {count, definition.channels}};
  std::transform(equations.targets.data, equations.targets.column(definition.channels),
                 equations.magnitudes.data, [](double value) { return std::abs(value); });
  if (definition.numbering) {
    equations = equations.substituted(definition.centre, definition.numbering->positions,
                                      definition.free_size(), definition.channels, tasks);
  }
  if (definition.constraints)
    equations = concatenate(definition.constraints->given, equations, tasks);
  definition.set_constraints(reduce_equations(std::move(equations)));
  return definition;
}

Definition recentred(Definition definition, const Columns& offset, Tasks& tasks) {
  if (offset.is_zero()) return definition;
  Constraints constraints = *definition.constraints;
  Columns& targets = constraints.basis_targets;
  targets = Columns(targets, targets.rows, offset.columns, tasks);
  definition.centre = Columns(definition.centre, definition.size, offset.columns, tasks);
  definition.linear = Columns(definition.linear, offset.rows, offset.columns, tasks);
  add_transposed_product(*definition.precision, offset, -1, definition.linear, tasks);
  for (Index c = 0; c < offset.columns; ++c) {
    for (Node k = 0; k < offset.rows; ++k)
      definition.centre(definition.node_at(k), c) += offset(k, c);
    for (Node row = 0; row < targets.rows; ++row) {
      targets(row, c) = remainder_of(targets(row, c), constraints.basis, row, offset.column(c));
    }
  }
  definition.constraints = std::make_shared<const Constraints>(std::move(constraints));
  return definition;
}

SparseMatrix component_sums(const Definition& definition, Tasks& tasks) {
  // A wide row links its nodes as well through its first node as through a dense block.
  Buffer<Triplet> links;
  for (const auto& contribution : definition.contributions) {
    for (Node k = 0; contribution->is_wide && k < contribution->count(); ++k) {
      Node first = -1;
      contribution->for_row(k, [&](Node node, double weight) {
        const Node i = definition.position_of(node);
        if (i < 0 || weight == 0) return;
        if (first < 0) first = i;
        links.insert(links.end(), {{i, first, infinity}, {first, i, infinity}});
      });
    }
  }
  const SparseMatrix& precision = *definition.precision;
  const Node size = definition.free_size();
  const Partition components =
      links.empty()
          ? connected_components(precision, tasks)
          : connected_components(add(precision, from_triplets(size, size, links), tasks), tasks);
  return definition.on_all_nodes(indicator_columns(components, tasks), tasks);
}

Definition declare_null_space(Definition definition, SparseMatrix basis, Tasks& tasks) {
  for_each_entry(basis, [&](Node i, Node j, double value) {
    if (value == 0 || definition.position_of(i) >= 0) return;
    throw InvalidInput("column {} of the null space moves node {}, which is fixed", {j, i});
  });
  NullSpace null_space{definition.on_free_nodes(std::move(basis), tasks), exact_null_tolerance,
                       true};
  normalise_columns(null_space.basis);
  null_space.tolerance = check_null_vectors(definition, null_space.basis, tasks);
  if (definition.null_space) {
    null_space.basis = side_by_side(null_space.basis, definition.null_space->basis, tasks);
    null_space.tolerance = std::max(null_space.tolerance, definition.null_space->tolerance);
  }
  null_space.basis = echelon_form(null_space.basis, null_space.tolerance).reduced;
  definition.null_space = share(std::move(null_space));
  return definition;
}

std::shared_ptr<const NullSpace> narrow_null_space(const Definition& definition,
                                                   const SparseMatrix& normals, Tasks& tasks) {
  if (!definition.null_space) return nullptr;
  const NullSpace& known = *definition.null_space;
  return share({orthogonal_part(known.basis, normals, known.tolerance, tasks), known.tolerance,
                known.is_declared});
}

std::shared_ptr<const NullSpace> share(NullSpace null_space) {
  if (null_space.basis.columns() == 0) return nullptr;
  return std::make_shared<const NullSpace>(std::move(null_space));
}

double remainder_of(double from, const SparseMatrix& matrix, Index j, const double* vector) {
  constexpr double rounding = 4 * epsilon;
  double size = std::abs(from);
  for_column(matrix, j, [&](Node i, double value) {
    from -= value * vector[i];
    size += std::abs(value * vector[i]);
  });
  return std::abs(from) < rounding * size ? 0 : from;
}

}  // namespace gmrf
