#pragma once

#include <span>
#include <vector>

#include "field/definition.hpp"

namespace gmrf {

/// A weight on one diagonal entry of the precision.
struct Pin {
  Node node;
  double weight;
};

/// One pin for each node that has any, by node: the earliest in `first`, or else in `second`.
[[nodiscard]] std::vector<Pin> merge_pins(std::vector<Pin> first, std::span<const Pin> second);

/// Statements cᵀδ = target + noise. A variance of zero makes a constraint and a positive one an
/// observation. A negative one, −1/w, takes the precision w·ccᵀ away: it releases a pin.
struct Statements {
  SparseMatrix rows;  ///< A column for each c.
  Buffer<double> variances;
  Columns targets;
};

[[nodiscard]] Statements constraint_statements(const Definition& definition,
                                               std::span<const Node> which, Tasks& tasks);

/// What a contribution with independent errors says about δ = x − `centre`.
[[nodiscard]] Statements contribution_statements(const Definition& definition,
                                                 const Contribution& contribution,
                                                 const Columns& centre, Tasks& tasks);

/// The statements that release `pins`.
[[nodiscard]] Statements release_statements(std::span<const Pin> pins, Node size);

/// Each hub's couplings l are e lᵀ + l eᵀ = ppᵀ − qqᵀ, with p, q = (αe ± l/α)/√2. These are the
/// statements for all p if `sign` is 1, and for all q if it is −1.
[[nodiscard]] Statements coupling_statements(const SparseMatrix& precision,
                                             std::span<const Node> hubs, double sign, Tasks& tasks);

/// Those of `first`, whose targets are kept, and those of `second`, whose targets are zero.
[[nodiscard]] Statements concatenate(const Statements& first, const Statements& second,
                                     Tasks& tasks);

[[nodiscard]] Statements select(const Statements& statements, std::span<const Node> which,
                                Tasks& tasks);

}  // namespace gmrf
