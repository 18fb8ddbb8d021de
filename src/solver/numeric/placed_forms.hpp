// The forms bᵀΛ⁻¹b that a selected inversion can give by itself.
#pragma once

#include "solver/numeric/factor.hpp"

namespace gmrf {

/// Sparse columns b, each placed in the front that eliminates the first of its nodes. The nodes are
/// neighbours in the fill exactly if that front holds them all, and the inversion then has Λ⁻¹ on
/// them when it passes through.
class PlacedForms {
 public:
  /// `factor` is borrowed.
  PlacedForms(const Factor& factor, const SparseMatrix& columns, Tasks& tasks);

  /// The columns that reach outside their fronts, in the order of those.
  [[nodiscard]] const Buffer<Node>& outside() const { return outside_; }

  /// All the columns, in the order of their fronts.
  [[nodiscard]] const SparseMatrix& sorted() const { return sorted_; }

  /// Writes the form of each of the other columns, unless its terms cancel.
  /// @return the columns that are left, in the order of their fronts.
  [[nodiscard]] Buffer<Node> evaluate(std::span<double> result, Tasks& tasks) const;

 private:
  [[nodiscard]] Buffer<Node> left_by(const Buffer<char>& is_taken) const;

  const Factor& factor_;
  Buffer<Node> order_;   ///< The columns' numbers, front by front.
  SparseMatrix sorted_;  ///< The columns in that order, which the next three follow.
  Buffer<Node> fronts_;
  Buffer<Node> rows_;  ///< Of each entry, in its column's front.
  Buffer<char> is_inside_;
  Buffer<Node> outside_;
};

/// The numbers of the columns, in the order of their first fronts. Neighbours in that order share
/// most of their paths to the root.
[[nodiscard]] Buffer<Node> in_order_of_fronts(const Structure& structure, const Pattern& columns,
                                              Tasks& tasks);

}  // namespace gmrf
