// What a field is, before anything is factored, and the operations that make one from another.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "field/constraints.hpp"
#include "sparse/columns.hpp"
#include "sparse/matrix.hpp"

namespace gmrf {

/// The free nodes, and each node's position among them: −1 if it is fixed.
struct Numbering {
  Buffer<Node> free_nodes;
  Buffer<Node> positions;
};

/// How small, relative to its terms, the product of a null vector and a row must be to count as
/// zero: for a basis that is exact, and for one that was computed.
constexpr double exact_null_tolerance = 1e-12;
constexpr double computed_null_tolerance = 1e-8;

/// Directions of the free nodes that are known to have no precision. There may be others.
struct NullSpace {
  SparseMatrix basis;
  double tolerance = exact_null_tolerance;
  /// Whether the caller gave them, and so expects densities that ignore them.
  bool is_declared = false;
};

struct Contribution;
using Contributions = std::vector<std::shared_ptr<const Contribution>>;

/// The density ∝ exp(−½ δᵀΛδ + gᵀδ) of δ = x − centre on the free nodes, times that of any wide
/// contributions, where the constraints hold. A fixed node's value is its centre. Copies share
/// everything.
struct Definition {
  Options options;
  Node size = 0;
  Index channels = 1;
  std::shared_ptr<const Numbering> numbering;      ///< Null if no node is fixed.
  std::shared_ptr<const SparseMatrix> precision;   ///< Λ.
  Columns centre;                                  ///< Of all nodes.
  Columns linear;                                  ///< g.
  std::shared_ptr<const Constraints> constraints;  ///< May be null.
  std::shared_ptr<const NullSpace> null_space;     ///< May be null.
  /// What Λ and g were summed from. Empty if they are as the caller gave them.
  Contributions contributions;
  /// The size, in conditional standard deviations, of the values that were rounded in summing g.
  double rounded_size = 0;

  [[nodiscard]] Node free_size() const { return precision->rows(); }
  [[nodiscard]] Node node_at(Index position) const {
    return numbering ? numbering->free_nodes[position] : static_cast<Node>(position);
  }
  [[nodiscard]] Node position_of(Index node) const {
    return numbering ? numbering->positions[node] : static_cast<Node>(node);
  }
  [[nodiscard]] Node independent_constraints() const {
    return constraints ? constraints->basis.columns() : 0;
  }
  /// Of the subspace that fixes and constraints leave.
  [[nodiscard]] Node dimension() const { return free_size() - independent_constraints(); }

  /// For each free node, whether a constraint determines it alone.
  [[nodiscard]] std::vector<bool> determined_nodes() const;

  /// Replaces the constraints, once the numbering and the centre are in place.
  void set_constraints(Constraints reduced);

  /// Columns with a row for each node, without the fixed nodes' rows.
  [[nodiscard]] SparseMatrix on_free_nodes(SparseMatrix columns, Tasks& tasks) const;

  /// The reverse.
  [[nodiscard]] SparseMatrix on_all_nodes(SparseMatrix columns, Tasks& tasks) const;
};

/// The definition with mean zero.
[[nodiscard]] Definition definition_of(SparseMatrix precision, const Options& options);

/// Checks values for `definition` and gives it their channels.
/// @throws InvalidInput unless they are finite, with `rows` rows and a column for each channel.
void adopt_channels(Definition& definition, const MatrixView& values, Index rows,
                    const std::string& name, Tasks& tasks);

/// Aᵀ for the caller's A. @throws InvalidInput unless A has a column for each node.
[[nodiscard]] SparseMatrix import_rows(const SparseView& rows, const Definition& definition,
                                       const std::string& name, Tasks& tasks);

// In these, `values` have passed adopt_channels(), and a matrix has a row for each node.

[[nodiscard]] Definition fix_nodes(Definition definition, std::span<const Node> nodes,
                                   const MatrixView& values, Tasks& tasks);

/// Adds Cx = values, for `rows` = Cᵀ.
[[nodiscard]] Definition add_constraints(Definition definition, SparseMatrix rows,
                                         const MatrixView& values, Tasks& tasks);

/// The same constrained density about centre + `offset`, which is on the free nodes.
[[nodiscard]] Definition recentred(Definition definition, const Columns& offset, Tasks& tasks);

/// Cᵀ for the sums over the connected components of the precision, wide contributions included.
[[nodiscard]] SparseMatrix component_sums(const Definition& definition, Tasks& tasks);

[[nodiscard]] Definition declare_null_space(Definition definition, SparseMatrix basis,
                                            Tasks& tasks);

/// The part of the known null space that is orthogonal to the columns of `normals`.
[[nodiscard]] std::shared_ptr<const NullSpace> narrow_null_space(const Definition& definition,
                                                                 const SparseMatrix& normals,
                                                                 Tasks& tasks);

/// Null if `null_space` has no columns.
[[nodiscard]] std::shared_ptr<const NullSpace> share(NullSpace null_space);

/// `from` less column j times `vector`, or zero if that is all rounding.
[[nodiscard]] double remainder_of(double from, const SparseMatrix& matrix, Index j,
                                  const double* vector);

/// The definition of p(x) · q(x[nodes]).
[[nodiscard]] Definition multiply_definitions(const Definition& first, const Definition& second,
                                              std::span<const Node> nodes, Tasks& tasks);

}  // namespace gmrf
