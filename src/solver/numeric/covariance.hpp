// Any entries of Λ⁻¹, by whichever route is estimated to be cheapest.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "solver/numeric/factor.hpp"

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

  /// The least that augmented() costs.
  [[nodiscard]] double refactoring_cost() const;
  /// The factor of the matrix with the stored zeros `links`. Null if it would not fit in memory,
  /// or if making and inverting it would cost more than `budget`.
  [[nodiscard]] std::unique_ptr<Factor> augmented(SparseMatrix links, double budget) const;

  // covariance_forms.cpp. `outside` stands for the columns that reach outside the fill.
  [[nodiscard]] double cost_by_paths(const SparseMatrix& columns) const;
  void forms_by_paths(const SparseMatrix& columns, std::span<const Node> which,
                      std::span<double> result) const;
  /// The few nodes that many columns share, if solving for them costs less than `budget`.
  [[nodiscard]] Buffer<Node> hubs_of(const SparseMatrix& outside, double budget) const;
  void forms_around(std::span<const Node> hubs, const SparseMatrix& columns,
                    std::span<double> result) const;
  /// Columns that are cheaper to solve for than to bring into the fill.
  [[nodiscard]] Buffer<Node> too_wide(const SparseMatrix& columns,
                                      std::span<const Node> outside) const;
  /// augmented() for the pairs of nodes that share a column.
  [[nodiscard]] std::unique_ptr<Factor> linking(const SparseMatrix& columns, double budget) const;

  // covariance_blocks.cpp.
  /// The sets that are cheaper by their own paths than through their pairs.
  [[nodiscard]] Buffer<Node> direct_sets(const NodeSets& sets) const;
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
/// The cost of analysing and assembling, for each entry of a pattern.
constexpr double analysis_cost_per_entry = 3000;
/// The cost, for each node of the matrix, of setting up a batch of solves along paths.
constexpr double path_setup_cost_per_node = 20;

}  // namespace gmrf
