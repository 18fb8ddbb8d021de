// Any entries of Λ⁻¹, by whichever route is estimated to be cheapest.
#pragma once

#include <optional>
#include <span>

#include "factor/factor.hpp"

namespace gmrf {

/// Sets of nodes, one after another. A node of −1 stands for one without variance.
struct NodeSets {
  Buffer<Index> starts = Buffer<Index>(1, 0);
  Buffer<Node> nodes;

  [[nodiscard]] Index count() const { return std::ssize(starts) - 1; }
  [[nodiscard]] std::span<const Node> operator[](Index k) const {
    return {nodes.data() + starts[k], nodes.data() + starts[k + 1]};
  }
};

/// Questions about the inverse of a factored matrix, for the length of one call.
class Inverse {
 public:
  /// The ways to entries outside the fill.
  enum class Route {
    paths,      ///< Triangular solves along the paths from their nodes to the root.
    columns,    ///< Whole solves, for entries that share few columns.
    augmented,  ///< A new factorisation whose pattern has them, and its selected inverse.
  };

  /// `matrix` returns what was factored; only the augmented route calls it. All are borrowed.
  Inverse(const Factor& factor, FunctionRef<SparseMatrix()> matrix, const Options& options,
          Tasks& tasks);

  /// Λ⁻¹ at `pairs`, by `route` if one is given and some are outside the fill.
  [[nodiscard]] Buffer<double> entries(std::span<const NodePair> pairs,
                                       std::optional<Route> route = {}) const;

  /// The diagonal of BᵀΛ⁻¹B.
  void forms(const SparseMatrix& columns, std::span<double> result) const;

  /// Writes Λ⁻¹ on the k-th set, both triangles, to result(k).
  void blocks(const NodeSets& sets, FunctionRef<MatrixSpan(Index)> result) const;

 private:
  struct Outside;

  [[nodiscard]] Outside outside_fill(std::span<const NodePair> pairs) const;
  [[nodiscard]] double paths_cost(std::span<const NodePair> pairs) const;
  void by_paths(const Outside& outside, std::span<double> result) const;
  void by_columns(const Outside& outside, std::span<double> result) const;

  /// Which of `count` sets of nodes are cheaper by their own paths than through their pairs.
  [[nodiscard]] Buffer<Node> direct_sets(Index count,
                                         FunctionRef<std::span<const Node>(Index)> set) const;
  /// Λ⁻¹ at the pairs of nodes that share a column, each in the quicker of its two places.
  [[nodiscard]] SparseMatrix on_cliques(const SparseMatrix& columns) const;
  void forms_by_pairs(const SparseMatrix& columns, std::span<const Node> which,
                      std::span<double> result) const;
  void block_by_paths(std::span<const Node> nodes, const MatrixSpan& result) const;

  const Factor& factor_;
  const Structure& structure_;
  FunctionRef<SparseMatrix()> matrix_;
  const Options& options_;
  Tasks& tasks_;
  Node size_;
  double nonzeros_;
  double flops_;
};

/// Costs are counted in the operations of a factorisation, which run at full speed. A solve along a
/// path, or a whole one, spends about this many on each entry of L for each column.
constexpr double solve_cost_per_entry = 8;

}  // namespace gmrf
