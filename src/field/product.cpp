// The product of two densities: precisions and linear terms add, fixes and constraints accumulate.
#include "field/contributions.hpp"
#include "solver/numeric/error_estimate.hpp"
#include "sparse/echelon.hpp"
#include "sparse/results.hpp"

namespace gmrf {
namespace {

/// A definition whose free nodes have been given places among the nodes of the product.
class Placed {
 public:
  /// `definition`'s node i is the product's nodes[i].
  Placed(const Definition& definition, std::span<const Node> nodes, Node size, Tasks& tasks)
      : definition_(definition),
        nodes_(nodes),
        size_(size),
        tasks_(tasks),
        places_(definition.free_size()) {
    for (Node k = 0; k < definition.free_size(); ++k) places_[k] = nodes[definition.node_at(k)];
    positions_ = positions_in(places_, size);
  }

  [[nodiscard]] const Definition& definition() const { return definition_; }

  [[nodiscard]] SparseMatrix precision() const {
    const SparseMatrix moved = move_rows(*definition_.precision, places_, size_, tasks_);
    return build_columns(size_, size_, tasks_, [&](Node j, const auto& emit) {
      if (positions_[j] < 0) return emit(j, 0.0);
      for_column(moved, positions_[j], emit);
    });
  }

  /// Columns that span the directions which this definition gives precision to.
  [[nodiscard]] SparseMatrix normals() const {
    SparseMatrix columns = precision();
    for (const auto& contribution : definition_.contributions) {
      if (!contribution->is_wide) continue;
      const SparseMatrix rows = definition_.on_free_nodes(contribution->rows, tasks_);
      columns = side_by_side(columns, move_rows(rows, places_, size_, tasks_), tasks_);
    }
    return columns;
  }

  /// The known null space, and every node that this definition does not speak of.
  [[nodiscard]] SparseMatrix flat_directions() const {
    SparseMatrix unseen = unit_columns(size_, left_out(positions_));
    if (!definition_.null_space) return unseen;
    return side_by_side(unseen, move_rows(definition_.null_space->basis, places_, size_, tasks_),
                        tasks_);
  }

  void write_centre(const Columns& centre) const {
    for (Index c = 0; c < centre.columns; ++c) {
      for (Node i = 0; i < definition_.size; ++i)
        centre(nodes_[i], c) = definition_.centre.at(i, c);
    }
  }

  /// Adds the linear term, restated about the product's centre, the contributions and the
  /// constraints.
  void add_to(Definition& product) const {
    const Columns shift(definition_.free_size(), product.channels);
    for (Index c = 0; c < product.channels; ++c) {
      for (Node k = 0; k < shift.rows; ++k) {
        shift(k, c) =
            product.centre(places_[k], c) - definition_.centre.at(definition_.node_at(k), c);
      }
    }
    // Λ · shift is zero along a free direction. Its rounding is dropped, or it would count as a
    // slope.
    for_each_stretch(shift.rows, shift.columns, tasks_, [&](Index c, Index begin, Index end) {
      for (Index k = begin; k < end; ++k) {
        product.linear(places_[k], c) +=
            definition_.linear.at(k, c) +
            remainder_of(0, *definition_.precision, k, shift.column(c));
      }
    });
    product.rounded_size +=
        definition_.rounded_size + scaled_size(*definition_.precision, shift, tasks_);
    for (const auto& contribution : bounded_contributions(definition_, tasks_)) {
      auto moved = std::make_shared<Contribution>(*contribution);
      moved->rows = contribution->rows.pattern
                        ? move_rows(contribution->rows, nodes_, size_, tasks_)
                        : unit_columns(size_, nodes_);
      product.contributions.push_back(std::move(moved));
    }
    if (!definition_.constraints) return;
    Equations equations = definition_.constraints->given;
    equations.rows = move_rows(equations.rows, places_, size_, tasks_);
    if (product.constraints) equations = concatenate(product.constraints->given, equations, tasks_);
    product.set_constraints(reduce_equations(std::move(equations)));
  }

  [[nodiscard]] Definition fix_in(Definition product) const {
    if (!definition_.numbering) return product;
    Buffer<Node> fixed = left_out(definition_.numbering->positions);
    const Columns values(std::ssize(fixed), product.channels);
    for (Index k = 0; k < values.rows; ++k) {
      for (Index c = 0; c < values.columns; ++c) values(k, c) = definition_.centre.at(fixed[k], c);
      fixed[k] = nodes_[fixed[k]];
    }
    return fix_nodes(std::move(product), fixed, values, tasks_);
  }

 private:
  const Definition& definition_;
  std::span<const Node> nodes_;
  Node size_;
  Tasks& tasks_;
  Buffer<Node> places_;
  Buffer<Node> positions_;
};

/// The directions that `known` leaves flat and `other` does too.
std::shared_ptr<const NullSpace> common_null_space(const Placed& known, const Placed& other,
                                                   Tasks& tasks) {
  NullSpace common{known.flat_directions(), known.definition().null_space->tolerance,
                   known.definition().null_space->is_declared};
  const NullSpace* other_space = other.definition().null_space.get();
  if (other_space == nullptr) {
    common.basis = orthogonal_part(common.basis, other.normals(), common.tolerance, tasks);
    return share(std::move(common));
  }
  // A marginal's precision only nearly annihilates its null space, so compare the bases instead.
  common.tolerance = std::max(common.tolerance, other_space->tolerance);
  common.is_declared &= other_space->is_declared;
  const SparseMatrix both = side_by_side(common.basis, other.flat_directions(), tasks);
  const Buffer<Node> own = first_nodes(common.basis.columns());
  const SparseMatrix weights = move_rows(dependencies(echelon_form(both, common.tolerance)),
                                         positions_in(own, both.columns()), std::ssize(own), tasks);
  common.basis = multiply(common.basis, weights, tasks, common.tolerance);
  normalise_columns(common.basis);
  return share(std::move(common));
}

}  // namespace

Definition multiply_definitions(const Definition& first, const Definition& second,
                                std::span<const Node> nodes, Tasks& tasks) {
  const Node size = nodes.empty() ? first.size : std::max(first.size, std::ranges::max(nodes) + 1);
  const Buffer<Node> own_nodes = first_nodes(first.size);
  const Placed left(first, own_nodes, size, tasks);
  const Placed right(second, nodes, size, tasks);

  Definition product =
      definition_of(add(left.precision(), right.precision(), tasks), first.options);
  check_overflow(*product.precision, "in the product, the precision of node {}", tasks);
  product.channels = std::max(first.channels, second.channels);
  product.centre = Columns({}, size, product.channels, tasks);
  product.linear = Columns({}, size, product.channels, tasks);
  right.write_centre(product.centre);
  left.write_centre(product.centre);
  left.add_to(product);
  right.add_to(product);
  if (first.null_space) {
    product.null_space = common_null_space(left, right, tasks);
  } else if (second.null_space) {
    product.null_space = common_null_space(right, left, tasks);
  }
  return right.fix_in(left.fix_in(std::move(product)));
}

}  // namespace gmrf
