#pragma once

#include <memory>
#include <span>
#include <vector>

#include "gmrf/support/errors.hpp"
#include "solver/dense/kernels.hpp"
#include "solver/symbolic/analyse.hpp"
#include "solver/symbolic/storage_plan.hpp"
#include "support/lazy.hpp"
#include "support/workspace.hpp"

namespace gmrf {

/// Right-hand sides in one sweep. More would share each reading of L further, but their rows would
/// no longer stay in cache between a front and its parent.
constexpr Index sides_per_sweep = 48;

class Paths;
struct Visit;

struct NodePair {
  Node row;
  Node column;
};

/// A matrix on the analysed pattern, wherever it is stored.
struct StoredValues {
  const double* values;
  const std::uint32_t* sources;  ///< In place of the structure's.
  /// What the caller adds to the diagonal: nothing, one number, or one for each node.
  std::span<const double> shift{};
};

/// Right-hand sides B whose forward substitution is done in the factorisation's own pass.
struct FirstSolve {
  MatrixSpan columns;
  FunctionRef<void()> write;  ///< Fills them. It is called again if the factorisation starts again.
};

/// Given each root supernode and its update matrix, on any thread, as soon as it is factored.
using RootVisitor = FunctionRef<void(Node supernode, const dense::Panels& update)>;

/// The numbers of PΛPᵀ = LLᵀ. All arguments and results are in Λ's own numbering, and are not
/// checked. Many threads may call the const methods at once. Each method begins its Phase.
class Factor {
 public:
  /// Allocates L. @throws MemoryLimitExceeded first, if the whole job would not fit.
  Factor(const std::shared_ptr<const Structure>& structure, const Options& options,
         Keep keep = Keep::whole);
  Factor(std::shared_ptr<const Structure> structure, const Options& options, StoragePlan plan);

  /// If not, every sweep factors the dropped subtrees again, so the values that were factored must
  /// stay where they are for as long as the factor is used.
  [[nodiscard]] bool is_whole() const { return plan_.is_whole(); }

  /// Factors the matrix that has `values` on the analysed pattern.
  ///
  /// A node whose pivot is not positive is dropped, as if it were fixed at 0, and the rest goes on.
  /// Solves and variances are then those of the other nodes, and 0 at the dropped ones.
  /// With `first`, it also does B ← PᵀL⁻¹PB, which correlate() or inverse_diagonal() completes.
  /// @return whether every pivot was positive.
  [[nodiscard]] bool factorise(std::span<const double> values, Tasks& tasks,
                               const FirstSolve* first = nullptr);

  /// The same by the native back end, whichever was asked for.
  [[nodiscard]] bool factorise(const StoredValues& matrix, Tasks& tasks);

  /// The same for a structure that does not eliminate every node.
  [[nodiscard]] bool factorise_in_part(std::span<const double> values, RootVisitor visit_root,
                                       Tasks& tasks);

  /// Factors `matrix`, which is on the analysed pattern, for callers that need every pivot.
  /// @throws NotPositiveDefinite, naming the nodes of a direction v with vᵀΛv ≤ 0.
  void refactor(const SparseMatrix& matrix, Tasks& tasks, const FirstSolve* first = nullptr);

  /// For each node L_jj², its precision given the nodes eliminated later; 0 if it was dropped.
  [[nodiscard]] Buffer<double> pivots(Tasks& tasks) const;

  [[nodiscard]] double log_determinant(Tasks& tasks) const;

  /// B ← Λ⁻¹B. Up to 8 columns cost about as much as two do.
  void solve(const MatrixSpan& columns, Tasks& tasks) const;

  /// Z ← PᵀL⁻ᵀPZ, which turns independent standard normals into draws from N(0, Λ⁻¹).
  void correlate(const MatrixSpan& columns, Tasks& tasks) const;

  /// BᵀΛ⁻¹B for a sparse B of few columns, reading only the paths from its rows to the root.
  /// Column-major.
  [[nodiscard]] Buffer<double> inverse_form(const SparseMatrix& columns, Tasks& tasks) const;

  /// The diagonal of Λ⁻¹, and in the same pass correlate(half_solved).
  void inverse_diagonal(std::span<double> result, Tasks& tasks,
                        const MatrixSpan& half_solved = {}) const;

  /// Λ⁻¹ at `pairs`, all of which must be is_in_fill(). Visits only their paths to the root.
  void inverse_entries(std::span<const NodePair> pairs, std::span<double> result,
                       Tasks& tasks) const;

  /// read(supernode, Λ⁻¹ on its whole front) for those on `paths`, on any thread.
  void inverse_fronts(const Paths& paths, FunctionRef<void(Node, const dense::Front&)> read,
                      Tasks& tasks) const;

  /// Λ⁻¹ on the analysed pattern.
  [[nodiscard]] SparseMatrix inverse_on_pattern(Tasks& tasks) const;

  [[nodiscard]] const std::shared_ptr<const Structure>& structure() const { return structure_; }

 private:
  friend class Sweep;

  bool factorise_natively(bool may_flush, const RootVisitor* visit_root, const FirstSolve* first,
                          Tasks& tasks);
  [[nodiscard]] dense::Pivots factor_front(const Visit& visit) const;
  /// Writes the columns of the dropped subtree of branch `root`.
  void factor_again(Index root, double* columns, Tasks& tasks) const;
  /// B ← PᵀL⁻¹PB.
  void solve_forward(const MatrixSpan& columns, Tasks& tasks) const;
  /// visit(position, 1/L_jj) for the pivots of one branch.
  template <class Visitor>
  void for_each_pivot(const Branch& branch, const Visitor& visit) const;

  std::shared_ptr<const Structure> structure_;
  StoragePlan plan_;
  StoredValues matrix_{};  ///< What was last factored natively.
  Backend backend_;
  /// Whether factoring and inverting take subnormal numbers to be zero. With moderate pivots they
  /// lie far below the rounding errors. Solves never do, since right-hand sides have any scale.
  bool flushes_ = false;
  Buffer<double> entries_;         ///< The columns that are kept.
  Buffer<double> inverse_pivots_;  ///< 1/L_jj by position, unless all columns are kept.
  mutable Workspace workspace_;
  /// For each entry of the pattern, whichever of it and its mirror image lies in L.
  Lazy<Buffer<std::uint32_t>> entries_in_factor_;
};

/// The nodes that move most along a finite `direction`, the farthest first.
[[nodiscard]] std::vector<Index> moving_nodes(const Buffer<double>& direction);

/// The error that names those nodes.
[[nodiscard]] NotPositiveDefinite error_along(NotPositiveDefinite::Cause cause,
                                              const Buffer<double>& direction);

/// Explains why factorise(matrix.values) returned false, naming the nodes of a direction v with
/// vᵀΛv ≤ 0.
[[nodiscard]] NotPositiveDefinite explain_failure(const Factor& factor, const SparseMatrix& matrix,
                                                  Tasks& tasks);

[[noreturn]] inline void throw_along(NotPositiveDefinite::Cause cause,
                                     const Buffer<double>& direction) {
  throw error_along(cause, direction);
}

[[noreturn]] inline void throw_not_positive_definite(const Factor& factor,
                                                     const SparseMatrix& matrix, Tasks& tasks) {
  throw explain_failure(factor, matrix, tasks);
}

}  // namespace gmrf
