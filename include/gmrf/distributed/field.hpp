#pragma once

#include <petscmat.h>

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>

#include "gmrf/distributed/handle.hpp"
#include "gmrf/sparse/views.hpp"
#include "gmrf/support/errors.hpp"
#include "gmrf/support/options.hpp"

namespace gmrf {

namespace distributed {
struct Definition;
class Engine;
}  // namespace distributed

/// Conjugate gradients did not reach the tolerance.
class GMRF_API SolverNotConverged : public Error {
 public:
  using Error::Error;
};

struct SolverSettings {
  /// Means and samples are iterated until the preconditioned residual, which estimates their error,
  /// has fallen by this factor.
  double tolerance = 1e-10;
  /// The solver obeys PETSc's options with this prefix, such as -gmrf_ksp_monitor.
  std::string prefix = "gmrf_";
};

struct VarianceSettings {
  /// Samples are added until the root mean square of (standard error / variance) is safely below.
  double relative_error = 0.01;
  /// Sampling ends here even so; the standard errors then say what was reached.
  Index most_samples = std::numeric_limits<Index>::max();
  /// The most nodes in a tile before its halo is added; 0 means the size that is expected to
  /// finish first.
  Index core_nodes = 0;
  std::uint64_t seed = 0;
  /// How each rank factors its tiles.
  Options tiles = {.threads = 1};
};

struct EstimatedVariances {
  Handle<Vec> values;
  /// The standard error of each value; 0 where it is exact.
  Handle<Vec> errors;
  /// The root mean square of errors / values over the free nodes.
  double relative_error = 0;
  Index samples = 0;
  Index core_nodes = 0;
  /// The steps in the graph by which each tile reaches beyond its core.
  int halo = 0;
  /// The part of this rank's time that went into drawing the samples.
  double sampling_seconds = 0;
};

struct SolverReport {
  /// "multigrid", "root", "multigrid+root", "incomplete root", or what PETSc's options chose.
  std::string preconditioner;
  /// Those of the latest solve.
  int iterations = 0;
};

/// A proper Gaussian Markov random field x ~ N(μ, Λ⁻¹) whose rows are spread over MPI ranks.
///
/// The host starts and ends MPI and PETSc. Every call is collective over the precision's
/// communicator, from one thread of each rank, and throws the same gmrf::Error on all of them. Only
/// a failure inside PETSc (std::runtime_error) or std::bad_alloc may strike one rank alone, after
/// which the host should call MPI_Abort.
///
/// A field is an immutable value and is cheap to copy. Matrices are assembled AIJ matrices; the
/// field shares the precision and the root, which must not change while it lives. Vectors are
/// copied, and are laid out like the rows of their matrix. The first question builds the
/// preconditioner, so any question may throw NotPositiveDefinite or SolverNotConverged.
class GMRF_API DistributedField {
 public:
  /// `precision` holds both triangles. A null `mean` is zero.
  /// @throws InvalidInput if the precision is not symmetric, a value is not finite or sizes differ.
  explicit DistributedField(Mat precision, Vec mean = nullptr, const SolverSettings& settings = {});

  /// The field with density ∝ exp(−½ xᵀΛx + hᵀx), so that Λμ = h.
  [[nodiscard]] static DistributedField canonical(Mat precision, Vec linear,
                                                  const SolverSettings& settings = {});

  /// Supplies B, with any number of rows, such that BᵀB is the precision that the constructor was
  /// given. Samples and variances need it unless that precision is diagonally dominant. A square B,
  /// like a Matérn field's C^-½(κ²C + G), also serves the preconditioner.
  /// @throws InvalidInput unless BᵀB is that precision to within rounding.
  [[nodiscard]] DistributedField with_root(Mat root) const;

  /// The field given x[nodes] = values. Numbering is kept: those nodes get variance 0. Each rank
  /// passes any part of the list, in global numbers. This field may be singular.
  /// @throws InvalidInput if a node is out of range or is given two different values.
  [[nodiscard]] DistributedField condition(const NodeSpan& nodes, const VectorView& values) const;

  /// The field given y = x[nodes] + ε for independent errors, with one standard deviation or one
  /// each. Each rank passes any part of the list, and a node may be observed many times.
  [[nodiscard]] DistributedField observe(const NodeSpan& nodes, const VectorView& data,
                                         const VectorView& deviations) const;

  /// The field given y = Ax + ε for independent errors: Λ gains AᵀRA and h gains AᵀRy.
  [[nodiscard]] DistributedField observe(Mat design, Vec data, Vec deviations) const;

  [[nodiscard]] Index size() const;

  [[nodiscard]] Handle<Vec> mean() const;

  /// Why sample() and variances() would throw InvalidInput, if they would: there is no root, and
  /// none can be derived.
  [[nodiscard]] std::optional<InvalidInput> obstacle_to_sampling() const;

  /// Draw number `index`: μ + Λ⁻¹Bᵀz. To the tolerance, it does not depend on the number of ranks.
  [[nodiscard]] Handle<Vec> sample(std::uint64_t seed, Index index = 0) const;

  /// Unbiased estimates of the diagonal of Λ⁻¹. On overlapping tiles S,
  /// Var(xᵢ) = [Λ_SS⁻¹]ᵢᵢ + Var(E[xᵢ | x outside S]); the first term is exact, the second sampled.
  /// @throws InvalidInput for settings out of range; Error if a tile does not fit in memory.
  [[nodiscard]] EstimatedVariances variances(const VarianceSettings& settings = {}) const;

  [[nodiscard]] SolverReport solver_report() const;

 private:
  struct State;

  explicit DistributedField(distributed::Definition definition);
  [[nodiscard]] distributed::Engine& engine() const;

  std::shared_ptr<State> state_;
};

}  // namespace gmrf
