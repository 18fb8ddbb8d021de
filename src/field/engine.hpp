#pragma once

#include <memory>
#include <span>
#include <vector>

#include "field/correction.hpp"
#include "field/observations.hpp"
#include "field/plan.hpp"
#include "solver/numeric/covariance.hpp"
#include "support/lazy.hpp"

namespace gmrf {

/// A definition, factored: its covariance is Σ = Λ̃⁻¹ and a few corrections.
///
/// Everything here is about δ = x − centre on the free nodes, in their numbering; only errors name
/// the user's nodes. If the field has free directions, Σ and the mean are those of one gauge, and
/// the require_ methods say which questions do not depend on it. Many threads may query an engine.
class Engine {
 public:
  enum class Need {
    proper,  ///< A field with free directions is refused as soon as one shows.
    any,     ///< They are all found.
  };

  /// Factors into `factor`, which is for the pattern of definition.precision, and finds the mean. A
  /// loop may pass the same factor each time; that spoils the engine that had it before.
  /// @throws NotPositiveDefinite, MemoryLimitExceeded, Cancelled
  Engine(Definition definition, std::shared_ptr<Factor> factor, Need need, Tasks& tasks);

  /// The engine for `definition`, which is this proper one's with independent `observations`, on
  /// the same factor. Null if that would lose digits.
  [[nodiscard]] std::shared_ptr<const Engine> updated(Definition definition,
                                                      std::span<const Observations> observations,
                                                      Tasks& tasks) const;

  /// How many observations have been taken in that way.
  [[nodiscard]] Index updates() const { return updates_; }

  [[nodiscard]] const Definition& definition() const { return definition_; }
  [[nodiscard]] const Alterations& alterations() const { return base_->alterations; }

  /// The known directions in which the field is free, then those that were found.
  [[nodiscard]] const SparseMatrix& free_directions() const { return free_directions_; }
  [[nodiscard]] bool is_proper() const { return free_directions_.columns() == 0; }
  [[nodiscard]] Node found_directions() const {
    return free_directions_.columns() - base_->gauge.columns();
  }
  [[nodiscard]] Node rank() const { return definition_.dimension() - free_directions_.columns(); }

  /// The first free direction along which the density is not level, or −1.
  [[nodiscard]] Node sloping_direction() const;

  // Each of these throws NotPositiveDefinite, naming the nodes of a free direction, unless:
  /// there is none;
  void require_proper() const;
  /// all were declared;
  void require_declared() const;
  /// the density is level along them, so that the other directions have a mean;
  void require_level() const;
  /// every column is orthogonal to them.
  void require_gauge_free(const SparseMatrix& columns, Tasks& tasks) const;

  /// A column for each channel; it may be without storage.
  [[nodiscard]] const Columns& mean() const { return mean_; }

  /// B ← ΣB.
  void apply_covariance(const MatrixSpan& columns, Tasks& tasks) const;

  /// Turns independent standard normals into draws from N(0, Σ).
  void correlate(const MatrixSpan& columns, Tasks& tasks) const;

  void variances(std::span<double> result, Tasks& tasks) const;

  /// The diagonal of BᵀΣB.
  void variances(SparseMatrix columns, std::span<double> result, Tasks& tasks) const;

  [[nodiscard]] Buffer<double> covariances(std::span<const NodePair> pairs, Tasks& tasks) const;

  void covariance_blocks(const NodeSets& sets, FunctionRef<MatrixSpan(Index)> result,
                         Tasks& tasks) const;

  /// Σ on the pattern of the definition's precision.
  [[nodiscard]] SparseMatrix covariance_on_pattern(Tasks& tasks) const;

  /// Of the precision on the constrained subspace, without the known free directions.
  [[nodiscard]] double log_determinant(Tasks& tasks) const;

  /// log p(δ) summed over `channels`, for a δ that meets the constraints.
  [[nodiscard]] double log_density(const Columns& point, Index channels, Tasks& tasks) const;

  /// η.
  [[nodiscard]] double error_estimate(Tasks& tasks) const;

 private:
  class Builder;

  /// What updated engines share.
  struct Base {
    std::shared_ptr<const SparseMatrix> precision;
    Alterations alterations;
    SparseMatrix gauge;
    std::shared_ptr<const Factor> factor;
    /// The nodes that a constraint determines alone. Their answers are set, not left to cancel.
    std::vector<bool> is_determined;
    Lazy<Buffer<double>> variances;
    Lazy<double> log_determinant;
  };

  /// Applies the corrections to columns of Λ̃⁻¹B.
  void correct(const MatrixSpan& columns, Tasks& tasks) const;
  /// Λ̃⁻¹Cᵀ.
  [[nodiscard]] Columns solve_rows(const Correction& correction, Tasks& tasks) const;
  /// Takes in one more correction, given ΣCᵀ.
  Correction::Leftover absorb(Correction correction, Columns solved, std::span<const double> scales,
                              Tasks& tasks);
  /// visit(node, constraint) for each node that a constraint determines alone.
  void for_each_determined(FunctionRef<void(Node, Node)> visit) const;
  void settle_determined_means();
  /// Σ_ij, given Λ̃⁻¹ there.
  [[nodiscard]] double corrected(double entry, Node i, Node j) const;
  void with_inverse(Tasks& tasks, FunctionRef<void(const Inverse&)> use) const;
  [[noreturn]] void refuse(Index direction) const;

  Definition definition_;
  std::shared_ptr<const Base> base_;
  std::vector<std::shared_ptr<const Correction>> corrections_;
  SparseMatrix free_directions_;
  Columns mean_;
  double error_bound_ = 0;
  Index updates_ = 0;
  /// Σ aᵀΣa / sd² over the updates: no variance has shrunk by more than one plus this.
  double shrinkage_ = 0;
};

/// The engine of `definition`, on a new analysis and factor.
[[nodiscard]] Engine factor_definition(const Definition& definition, Engine::Need need,
                                       Tasks& tasks);

/// log |A|. @throws NotPositiveDefinite
[[nodiscard]] double log_determinant_of(SparseMatrix matrix, const Options& options, Tasks& tasks);

}  // namespace gmrf
