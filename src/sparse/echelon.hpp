// Sparse Gaussian elimination, to tell which columns depend on which.
#pragma once

#include <span>

#include "sparse/columns.hpp"

namespace gmrf {

/// A = reduced · multipliers, where `reduced` has independent columns.
struct Echelon {
  /// Column t is 1 in row pivots[t], and 0 in the earlier pivots' rows.
  SparseMatrix reduced;
  /// Column sources[t] ends in row t. The other columns are those of A that depend on the sources.
  SparseMatrix multipliers;
  Buffer<Node> pivots;
  Buffer<Node> sources;

  [[nodiscard]] Node rank() const { return reduced.columns(); }
};

/// Eliminates the shortest columns first. One is dependent if what is left of it is below
/// `tolerance` times its largest entry. A pivot is the largest entry, after scaling the rows by
/// `preference` if that is given.
[[nodiscard]] Echelon echelon_form(const SparseMatrix& matrix, double tolerance,
                                   std::span<const double> preference = {});

/// The same for columns, or parts of columns, whose largest entries are about 1. Those whose pivots
/// would be faint come last, since a multiple that cancels a clear entry would swamp its column.
[[nodiscard]] Echelon echelon_faint_last(const SparseMatrix& matrix, double tolerance,
                                         std::span<const double> preference = {});

/// The t for which reducedᵀx = t says of x what Aᵀx = `sides` does, in the source columns.
[[nodiscard]] Columns reduced_sides(const Echelon& echelon, const Columns& sides);

/// A basis of the z with Az = 0: one for each dependent column, in order, with a 1 for that column.
[[nodiscard]] SparseMatrix dependencies(const Echelon& echelon);

/// The basis of the same span whose column t is 1 in row pivots[t], and 0 in all other pivots'
/// rows.
[[nodiscard]] SparseMatrix unit_at_pivots(const Echelon& echelon, Tasks& tasks);

/// The rows whose unit vectors lie in the span of the columns.
[[nodiscard]] Buffer<Node> spanned_rows(const SparseMatrix& matrix, double tolerance);

/// A basis of the vectors in the span of `basis` that are orthogonal to the columns of `normals`.
[[nodiscard]] SparseMatrix orthogonal_part(const SparseMatrix& basis, SparseMatrix normals,
                                           double tolerance, Tasks& tasks);

}  // namespace gmrf
