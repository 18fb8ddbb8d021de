#include "field/model.hpp"

#include <cmath>

#include "sparse/algebra.hpp"
#include "sparse/components.hpp"
#include "sparse/echelon.hpp"
#include "sparse/import.hpp"
#include "support/messages.hpp"

namespace gmrf {
namespace {

/// Writes the new values into model.centre, and marks their positions with −1 in `remaining`.
/// @return how far that moves each node that was free.
Columns move_centre(Model& model, std::span<const Node> nodes, const MatrixView& values,
                    std::span<Node> remaining, Tasks& tasks) {
  model.centre = Columns(model.centre, model.size, model.channels, tasks);
  Columns shift({}, model.free_size(), model.channels, tasks);
  for (Index k = 0; k < std::ssize(nodes); ++k) {
    const Node position = model.position_of(nodes[k]);
    const bool is_new = position >= 0 && std::exchange(remaining[position], -1) >= 0;
    for (Index c = 0; c < model.channels; ++c) {
      const double value = values(k, values.columns == 1 ? 0 : c);
      double& centre = model.centre(nodes[k], c);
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

/// @return whether Λv = 0 exactly, up to the rounding of that product, for each column v.
/// @throws InvalidInput if it is not even close.
bool check_null_vectors(const Model& model, const SparseMatrix& basis, Tasks& tasks) {
  const SparseMatrix& precision = *model.precision;
  const SparseMatrix forces = multiply(precision, basis, tasks, exact_null_tolerance);
  for_each_entry(forces, [&](Node i, Node j, double force) {
    double size = 0;
    for_column(precision, i, [&](Node /*k*/, double value) { size += std::abs(value); });
    if (std::abs(force) <= computed_null_tolerance * size) return;
    throw InvalidInput(
        "column {} of the null space is not a null vector: the precision times it "
        "is not zero at node {}",
        {j, model.node_at(i)});
  });
  return forces.values.empty();
}

}  // namespace

SparseMatrix Model::on_free_nodes(SparseMatrix columns, Tasks& tasks) const {
  if (!numbering) return columns;
  return move_rows(columns, numbering->positions, free_size(), tasks);
}

SparseMatrix Model::on_all_nodes(SparseMatrix columns, Tasks& tasks) const {
  if (!numbering) return columns;
  return move_rows(columns, numbering->free_nodes, size, tasks);
}

Model model_of(SparseMatrix precision, const Options& options) {
  Model model;
  model.options = options;
  model.size = precision.rows();
  model.precision = std::make_shared<const SparseMatrix>(std::move(precision));
  return model;
}

void adopt_channels(Model& model, const MatrixView& values, Index rows, const std::string& name,
                    Tasks& tasks) {
  check_dense(values, rows, name, tasks);
  if (values.columns < 1 ||
      (values.columns != 1 && model.channels != 1 && values.columns != model.channels)) {
    throw InvalidInput(name + " has " + std::to_string(values.columns) +
                       " columns, but the field has " + std::to_string(model.channels) +
                       (model.channels == 1 ? " channel" : " channels"));
  }
  model.channels = std::max(model.channels, values.columns);
}

Model fix_nodes(Model model, std::span<const Node> nodes, const MatrixView& values, Tasks& tasks) {
  if (nodes.empty()) return model;
  Buffer<Node> remaining(model.free_size(), 0);  // Each free node's new position.
  const Columns shift = move_centre(model, nodes, values, remaining, tasks);
  Buffer<Node> kept(remaining.size());
  Node count = 0;
  for (Node k = 0; k < std::ssize(remaining); ++k) {
    const bool stays = remaining[k] >= 0;
    kept[count] = k;
    remaining[k] = stays ? count : -1;
    count += stays ? 1 : 0;
  }
  if (count == model.free_size()) return model;
  kept.resize(count);

  // g_a ← g_a − Λ_ab (x_b − centre_b)
  const Columns linear(count, model.channels);
  for_each_stretch(count, model.channels, tasks, [&](Index c, Index begin, Index end) {
    for (Index k = begin; k < end; ++k) {
      linear(k, c) = model.linear.at(kept[k], c) - dot(*model.precision, kept[k], shift.column(c));
    }
  });
  model.linear = linear;
  if (model.constraints) {
    Equations equations = model.constraints->given.shifted(shift, model.channels, tasks);
    equations.rows = move_rows(equations.rows, remaining, count, tasks);
    model.constraints = reduce_equations(std::move(equations));
  }
  if (model.null_space) {
    const SparseMatrix fixed = unit_columns(model.free_size(), left_out(remaining));
    if ((model.null_space = narrow_null_space(model, fixed, tasks))) {
      const NullSpace& left = *model.null_space;
      model.null_space =
          share({move_rows(left.basis, remaining, count, tasks), left.tolerance, left.is_declared});
    }
  }
  model.precision = std::make_shared<const SparseMatrix>(
      principal_submatrix(*model.precision, kept, remaining, tasks));
  if (model.numbering) {
    for (Node& node : kept) node = model.node_at(node);
    remaining = positions_in(kept, model.size);
  }
  model.numbering =
      std::make_shared<const Numbering>(Numbering{std::move(kept), std::move(remaining)});
  return model;
}

Model add_constraints(Model model, SparseMatrix rows, const MatrixView& values, Tasks& tasks) {
  const Index count = rows.columns();
  Equations equations{
      std::move(rows), {values, count, model.channels, tasks}, {count, model.channels}};
  std::transform(equations.targets.data, equations.targets.column(model.channels),
                 equations.magnitudes.data, [](double value) { return std::abs(value); });
  if (!model.centre.is_zero()) equations = equations.shifted(model.centre, model.channels, tasks);
  equations.rows = model.on_free_nodes(std::move(equations.rows), tasks);
  if (model.constraints) equations = concatenate(model.constraints->given, equations, tasks);
  model.constraints = reduce_equations(std::move(equations));
  return model;
}

SparseMatrix component_sums(const Model& model, Tasks& tasks) {
  const Partition components = connected_components(*model.precision, tasks);
  return build_columns(model.size, components.parts(), tasks, [&](Node part, const auto& emit) {
    for (Index k = components.start(part); k < components.start(part + 1); ++k) {
      emit(model.node_at(components.item(k)), 1.0);
    }
  });
}

Model declare_null_space(Model model, SparseMatrix basis, Tasks& tasks) {
  for_each_entry(basis, [&](Node i, Node j, double value) {
    if (value == 0 || model.position_of(i) >= 0) return;
    throw InvalidInput("column {} of the null space moves node {}, which is fixed", {j, i});
  });
  NullSpace null_space{model.on_free_nodes(std::move(basis), tasks), exact_null_tolerance, true};
  normalise_columns(null_space.basis);
  if (!check_null_vectors(model, null_space.basis, tasks)) {
    null_space.tolerance = computed_null_tolerance;
  }
  if (model.null_space) {
    null_space.basis = side_by_side(null_space.basis, model.null_space->basis, tasks);
    null_space.tolerance = std::max(null_space.tolerance, model.null_space->tolerance);
  }
  null_space.basis = echelon_form(null_space.basis, null_space.tolerance).reduced;
  model.null_space = share(std::move(null_space));
  return model;
}

std::shared_ptr<const NullSpace> narrow_null_space(const Model& model, const SparseMatrix& normals,
                                                   Tasks& tasks) {
  if (!model.null_space) return nullptr;
  const NullSpace& known = *model.null_space;
  return share({orthogonal_part(known.basis, normals, known.tolerance, tasks), known.tolerance,
                known.is_declared});
}

std::shared_ptr<const NullSpace> share(NullSpace null_space) {
  if (null_space.basis.columns() == 0) return nullptr;
  return std::make_shared<const NullSpace>(std::move(null_space));
}

void check_distinct(std::span<const Node> nodes, Index size, const std::string& name) {
  std::vector<bool> is_listed(size);
  for (const Node node : nodes) {
    if (is_listed[node]) throw InvalidInput("node {} is in " + name + " twice", {node});
    is_listed[node] = true;
  }
}

}  // namespace gmrf
