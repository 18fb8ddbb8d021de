// How a singular or constrained field is reduced to one positive definite matrix and corrections.
//
// A pin adds a weight to one diagonal entry, so that the matrix can be factored; a correction takes
// it away again once the constraints are in place. docs/mathematics.md has the recipe.
#pragma once

#include <span>

#include "field/definition.hpp"
#include "field/statements.hpp"
#include "sparse/components.hpp"

namespace gmrf {

/// How the matrix that is factored, Λ̃, differs from Λ.
struct Alterations {
  /// Nodes with very many neighbours, such as an intercept. Their entries off the diagonal are left
  /// out of Λ̃, and put back by corrections, so that they do not tie all the groups together.
  Buffer<Node> hubs;
  /// One for each known direction that the constraints leave free. These are never released.
  std::vector<Pin> gauge_pins;
  std::vector<Pin> pins;

  [[nodiscard]] bool empty() const { return hubs.empty() && gauge_pins.empty() && pins.empty(); }

  /// Λ̃, on Λ's pattern.
  [[nodiscard]] SparseMatrix applied_to(const SparseMatrix& precision, Tasks& tasks) const;
};

struct Plan {
  Alterations alterations;
  /// The known directions that the constraints leave free, as a unit triangle at the gauge pins.
  SparseMatrix gauge;
  /// The values at which the pins hold their nodes, relative to the centre. It may be without
  /// storage.
  Columns offset;
  /// Sets of nodes that neither Λ̃ nor a local constraint connects.
  std::shared_ptr<const Partition> groups;
  /// The independent constraints that lie in one group, and the rest.
  Buffer<Node> local_constraints;
  Buffer<Node> global_constraints;
};

/// Pins what is known, or likely, to be free.
[[nodiscard]] Plan make_plan(const Definition& definition, Tasks& tasks);

/// Pins the nodes whose `pivots` are tiny or were not positive. @return whether any pin is new.
bool pin_weak_pivots(Plan& plan, const Definition& definition, std::span<const double> pivots);

/// The same for given nodes, in their order, until a group has reached its limit of pins.
bool pin_nodes(Plan& plan, const Definition& definition, std::span<const Node> nodes);

}  // namespace gmrf
