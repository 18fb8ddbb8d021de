// Low-rank changes to a covariance, one in each of many independent groups of nodes.
#pragma once

#include <memory>
#include <span>

#include "field/statements.hpp"
#include "sparse/components.hpp"

namespace gmrf {

/// Entries of a free direction below this fraction of its largest are rounding.
constexpr double negligible_movement = 1e-10;

/// The effect of statements on a Gaussian with covariance Σ. With Y = ΣCᵀ and
/// CY + diag(variances) = ±LLᵀ, the covariance becomes Σ ∓ UUᵀ for U = YL⁻ᵀ.
///
/// Σ must be block diagonal in the groups, and each row must lie in one group. Groups then share
/// the columns of Y and U, of which there are as many as one group has rows.
class Correction {
 public:
  /// What is being carried from before the statements to after them.
  enum class Subject {
    product,  ///< ΣB.
    mean,
    sample,  ///< A draw with mean zero. This takes no further noise: it is a square-root update.
  };

  /// The variances must all be negative, or none.
  Correction(std::shared_ptr<const Partition> groups, Statements statements);

  [[nodiscard]] Index width() const { return width_; }
  [[nodiscard]] const Statements& statements() const { return statements_; }
  /// Whether the statements take precision away, as releases of pins do.
  [[nodiscard]] bool widens() const { return sign_ < 0; }

  /// Writes Cᵀ into width() columns of zeros.
  void write_rows(const MatrixSpan& columns) const;

  /// cᵀΣc for each row, given Y.
  [[nodiscard]] Buffer<double> row_variances(const MatrixSpan& solved) const;

  /// Σ Λ_ii y_i² for each row's y = Σc, given Y.
  [[nodiscard]] Buffer<double> row_sizes(const MatrixSpan& solved,
                                         const SparseMatrix& precision) const;

  /// Rows that could not be absorbed, because rounding would outweigh their pivots.
  struct Leftover {
    Buffer<Node> rows;
    /// Σc for each, under the rest. For a pin, that is a direction in which the field is free.
    SparseMatrix directions;
    /// The first whose pivot is clearly negative, or −1.
    Index negative = -1;
  };

  /// Turns Y into U, in place, and keeps it. If widens(), it needs the `scales` of
  /// rounding_scales().
  Leftover absorb(Columns solved, std::span<const double> scales, Tasks& tasks);

  // The rest needs absorb() first.

  void apply(const MatrixSpan& columns, Subject subject, Tasks& tasks) const;

  /// What the log-determinant of the precision gains; for constraints, log |CΣCᵀ|.
  [[nodiscard]] double log_determinant() const { return log_determinant_; }

  /// A bound on the relative error that this adds.
  [[nodiscard]] double error() const { return error_; }

  /// Adds the change in the variances of the nodes from `first` on.
  void add_variances(Index first, std::span<double> variances) const;

  /// The change in Σ_ij.
  [[nodiscard]] double covariance(Node i, Node j) const;

  /// The change in aᵀΣa, for column k of `columns`.
  [[nodiscard]] double form(const SparseMatrix& columns, Index k) const;

 private:
  struct Outcome;

  [[nodiscard]] const Node* rows_of(Index group) const {
    return order_.data() + slots_.start(group);
  }
  Outcome factor_group(Index group, const MatrixSpan& transform, const MatrixSpan& rounding);
  Leftover take_leftover(std::span<const double> scales, std::span<const Outcome> outcomes);
  void solve_for_weights(Index group, const MatrixSpan& columns, Index c, Subject subject,
                         double* weights) const;

  std::shared_ptr<const Partition> groups_;
  Statements statements_;
  double sign_;
  Partition slots_;     ///< The rows of each group.
  Buffer<Node> order_;  ///< The same, each group's in the order of its pivots.
  Index width_ = 0;
  Buffer<Index> offsets_;  ///< Of each group's square matrix in `triangles_`.
  Buffer<double> triangles_;
  Buffer<Node> ranks_;
  Columns vectors_;
  double log_determinant_ = 0;
  double error_ = 0;
};

}  // namespace gmrf
