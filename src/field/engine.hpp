#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "field/correction.hpp"
#include "field/extended_engine.hpp"
#include "field/observations.hpp"
#include "field/plan.hpp"
#include "solver/numeric/covariance.hpp"
#include "support/lazy.hpp"

namespace gmrf {

/// A definition, factored: its covariance is Σ = Λ̃⁻¹ and a few corrections.
///
/// Covariances are in the numbering of the free nodes; only errors name the user's nodes. If the
/// field has free directions, Σ and the mean are those with one node pinned for each direction (a
/// gauge), and the require_ methods say which questions do not depend on that choice. Where 16
/// digits are too few, an ExtendedEngine answers instead. Many threads may query an engine.
class Engine {
 public:
  enum class Need {
    proper,   ///< A field with free directions is refused as soon as one shows.
    any,      ///< They are all found.
    moments,  ///< As `proper`, and the variances are found in the same pass as the mean.
  };

  /// Factors into `factor`, which is for the pattern of definition.precision, and finds the mean. A
  /// loop may pass the same factor each time; the engine that had it before must not be used again.
  /// @throws NotPositiveDefinite, MemoryLimitExceeded, Cancelled
  Engine(Definition definition, std::shared_ptr<Factor> factor, Need need, Tasks& tasks);

  /// The engine for `definition`, which is this proper one's with independent `observations`, on
  /// the same factor. Null if that would lose digits.
  [[nodiscard]] std::shared_ptr<const Engine> updated(Definition definition,
                                                      const Contributions& observations,
                                                      Tasks& tasks) const;

  /// If not, each solve factors most of the matrix again.
  [[nodiscard]] bool has_whole_factor() const { return !base_ || base_->factor->is_whole(); }

  /// How many observations have been taken in that way.
  [[nodiscard]] Index updates() const { return updates_; }

  [[nodiscard]] const Definition& definition() const { return definition_; }

  /// Only after require_double_precision().
  [[nodiscard]] const Alterations& alterations() const { return base_->alterations; }

  /// The known directions in which the field is free, then those that were found.
  [[nodiscard]] const SparseMatrix& free_directions() const { return free_directions_; }
  [[nodiscard]] bool is_proper() const { return free_directions_.columns() == 0; }
  [[nodiscard]] Node found_directions() const {
    return free_directions_.columns() - known_directions_;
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

  /// @throws NotPositiveDefinite if the definition's precision, as summed, has lost the digits that
  /// the answers need.
  void require_double_precision(Tasks& tasks) const;

  /// The mean is centre(), on all nodes, plus mean(), on the free ones. Each has a column for each
  /// channel, and may be without storage. The centre is the definition's unless is_refined().
  [[nodiscard]] const Columns& centre() const { return centre_; }
  [[nodiscard]] const Columns& mean() const { return mean_; }
  [[nodiscard]] bool is_refined() const { return is_refined_; }

  /// That sum for one of all the nodes.
  [[nodiscard]] Extended mean_of(Node node, Index channel) const {
    const Node position = definition_.position_of(node);
    return Extended::sum(centre_.at(node, channel), position < 0 ? 0 : mean_.at(position, channel));
  }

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

  /// Σ on the pattern of the definition's precision, or on another symmetric one.
  [[nodiscard]] SparseMatrix covariance_on_pattern(Tasks& tasks) const {
    return covariance_on(definition_.precision->pattern, tasks);
  }
  [[nodiscard]] SparseMatrix covariance_on(const std::shared_ptr<const Pattern>& pattern,
                                           Tasks& tasks) const;

  /// Of the precision on the constrained subspace, without the known free directions.
  [[nodiscard]] double log_determinant(Tasks& tasks) const;

  /// log p(x) summed over `channels`, for the x = point(node, channel) that meets the constraints.
  [[nodiscard]] double log_density(FunctionRef<Extended(Node, Index)> point, Index channels,
                                   Tasks& tasks) const;

  /// η.
  [[nodiscard]] double error_estimate(Tasks& tasks) const;

 private:
  class Builder;
  /// Why a step of the build failed; empty if it did not.
  using Refusal = std::optional<NotPositiveDefinite>;

  /// What updated engines share.
  struct Base {
    std::shared_ptr<const SparseMatrix> precision;
    Alterations alterations;
    SparseMatrix gauge;
    std::shared_ptr<const Factor> factor;
    SparseMatrix altered;  ///< Λ̃, if it is not `precision` and the factor must read it again.
    Lazy<Buffer<double>> variances;
    Lazy<double> log_determinant;
  };

  /// The engine for covariances whose corrections cancel, made when a question first meets that.
  struct Fallback {
    Lazy<bool> is_needed;  ///< By the nodes' variances.
    Lazy<std::shared_ptr<const ExtendedEngine>> engine;
  };

  /// Nothing is factored yet.
  explicit Engine(Definition definition);
  /// In double precision, and without refining the mean.
  [[nodiscard]] Refusal build(std::shared_ptr<Factor> factor, Need need, Tasks& tasks);

  /// Applies the corrections to columns of Λ̃⁻¹B.
  void correct(const MatrixSpan& columns, Tasks& tasks) const;
  /// Λ̃⁻¹Cᵀ.
  [[nodiscard]] Columns solve_rows(const Correction& correction, Tasks& tasks) const;
  /// Takes in one more correction, given ΣCᵀ.
  Correction::Leftover absorb(Correction correction, Columns solved, std::span<const double> scales,
                              Tasks& tasks);
  void settle_determined_means();
  /// Σ_ij, given Λ̃⁻¹ there.
  [[nodiscard]] double corrected(double entry, Node i, Node j) const;
  void with_inverse(Tasks& tasks, FunctionRef<void(const Inverse&)> use) const;
  [[nodiscard]] const Buffer<double>& base_variances(Tasks& tasks) const;
  [[noreturn]] void refuse(Index direction) const;

  // engine_accuracy.cpp
  /// Completes a build that ended with `refusal`. @return the refusal that stands, if any.
  [[nodiscard]] Refusal review(const Refusal& refusal,
                               const std::shared_ptr<const Structure>& structure, Need need,
                               Tasks& tasks);
  /// Becomes an engine in extended precision, or stays as it is and says why.
  [[nodiscard]] Refusal extend(const std::shared_ptr<const Structure>& structure, Tasks& tasks);
  /// Refines the mean unless a bound shows it to be right. @return false if that does not converge.
  [[nodiscard]] bool settle_mean(Tasks& tasks);
  [[nodiscard]] bool refine_mean(Tasks& tasks);
  [[nodiscard]] bool is_negligible(const ExtendedVector& gradient, Tasks& tasks) const;
  struct NewtonStep {
    ExtendedVector step;  ///< s = Σr for the gradient r.
    double doubt;         ///< How far rounding may have moved sᵀr.
  };
  [[nodiscard]] NewtonStep newton_step(const ExtendedVector& gradient, Tasks& tasks) const;
  [[nodiscard]] bool may_cancel() const;
  /// Whether corrections have taken a variance so far below `largest` that it has lost its digits.
  [[nodiscard]] bool has_cancelled(double variance, double largest) const;
  [[nodiscard]] const ExtendedEngine& extended_on_demand(Tasks& tasks) const;
  /// The engine that must answer for covariances, or null if this one can.
  [[nodiscard]] const ExtendedEngine* extended_covariance(Tasks& tasks) const;

  Definition definition_;
  std::shared_ptr<const Base> base_;  ///< Null if `extended_` is not.
  std::shared_ptr<const ExtendedEngine> extended_;
  std::shared_ptr<const Fallback> fallback_ = std::make_shared<Fallback>();
  std::vector<std::shared_ptr<const Correction>> corrections_;
  /// The nodes that a constraint determines alone. Their answers are set, not left to cancel.
  std::vector<bool> is_determined_;
  SparseMatrix free_directions_;
  Node known_directions_ = 0;
  Columns centre_;
  Columns mean_;
  bool is_refined_ = false;
  bool is_mean_lost_ = false;  ///< Whether a singular field's mean could not be refined.
  bool lacks_digits_ = false;  ///< Whether the build failed since a correction lost its digits.
  double size_in_solve_ = 0;   ///< The scaled_size() of the values that the mean was found from.
  double error_bound_ = 0;
  Index updates_ = 0;
  /// Σ aᵀΣa / sd² over the updates: no variance has shrunk by more than one plus this.
  double shrinkage_ = 0;
};

/// The error for a field that is not singular, but cannot be answered to four digits.
[[nodiscard]] NotPositiveDefinite too_few_digits();

/// The engine of `definition`, on a new analysis and factor.
[[nodiscard]] Engine factor_definition(const Definition& definition, Engine::Need need,
                                       Tasks& tasks);

/// log |A|. @throws NotPositiveDefinite
[[nodiscard]] double log_determinant_of(SparseMatrix matrix, const Options& options, Tasks& tasks);

}  // namespace gmrf
