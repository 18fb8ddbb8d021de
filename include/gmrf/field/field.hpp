#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "gmrf/field/dense_gaussian.hpp"
#include "gmrf/field/noise.hpp"
#include "gmrf/solver/analysis.hpp"
#include "gmrf/sparse/eigen.hpp"

namespace gmrf {

class FieldState;

/// A Gaussian Markov random field x ~ N(μ, Λ⁻¹) with a sparse, positive semi-definite precision Λ.
///
/// A field is an immutable value: it is cheap to copy, and many threads may query it. Arguments are
/// copied and checked at once (InvalidInput). Λ is factored by the first question, so any question
/// may throw NotPositiveDefinite, MemoryLimitExceeded or Cancelled. A field that is singular, or
/// too near it for double precision, answers only the questions that do not depend on its free
/// directions.
///
/// Variances are right to four digits, and means to a thousandth of their standard deviation or to
/// their own last digits; otherwise the question is refused. To check that, a field keeps the prior
/// and the observations that it was made from, summed once they are a few times the size of Λ.
///
/// A field has one or more channels: independent replicates, such as colours, that differ only in
/// their means. Means, linear terms and data have a column for each, or one column for all.
class GMRF_API Field {
 public:
  /// The field with mean zero.
  explicit Field(const SymmetricView& precision, const Options& options = {});
  Field(const SymmetricView& precision, const MatrixView& mean, const Options& options = {});

  /// The field with density ∝ exp(−½ xᵀΛx + hᵀx), so that Λμ = h.
  [[nodiscard]] static Field canonical(const SymmetricView& precision, const MatrixView& linear,
                                       const Options& options = {});

  /// The same three on an existing analysis, whose pattern must contain Λ's, and with its options.
  Field(const Analysis& analysis, const SymmetricView& precision);
  Field(const Analysis& analysis, const SymmetricView& precision, const MatrixView& mean);
  [[nodiscard]] static Field canonical(const Analysis& analysis, const SymmetricView& precision,
                                       const MatrixView& linear);

  // New fields. Only marginal() factors anything, and only marginal() renumbers.

  /// The field given x[nodes] = values. Numbering is kept: those nodes get variance 0.
  ///
  /// The rest have precision Λ_aa and mean μ_a − Λ_aa⁻¹ Λ_ab (x_b − μ_b). Only Λ_aa is factored,
  /// so this field may be singular.
  /// @throws InvalidInput if a node is out of range or is given two different values, or if the
  /// values contradict a constraint.
  [[nodiscard]] Field condition(const NodeSpan& nodes, const MatrixView& values) const;

  /// The field given data y = Ax + ε: Λ gains AᵀRA and h gains AᵀRy. A row over very many nodes
  /// takes one dense column instead of a dense block, which is formed only for precision(),
  /// analysis(), selected_inverse(), marginal() and as the argument of kl_divergence().
  ///
  /// If this field has been factored and the data are few, the new one keeps that factor alive and
  /// updates its answers, up to 32 observations in all. Only its samples factor again, so that they
  /// do not depend on what was asked before. However long the chain, a field keeps at most one
  /// factor besides its own.
  [[nodiscard]] Field observe(const SparseView& design, const MatrixView& data,
                              const Noise& noise) const;

  /// The same for y = x[nodes] + ε. A node may be observed many times.
  [[nodiscard]] Field observe(const NodeSpan& nodes, const MatrixView& data,
                              const Noise& noise) const;

  /// The field given Cx = e exactly. Rows may depend on one another and on fixed nodes.
  /// @throws InvalidInput if they contradict, naming them. Rows are counted over all calls.
  [[nodiscard]] Field constrain(const SparseView& rows, const MatrixView& values) const;

  /// The field given that each connected component of precision() sums to zero, so a lone node is
  /// 0. Call it before fixing or observing for the components of the prior.
  [[nodiscard]] Field sum_to_zero() const;

  /// Declares that Λv = 0 for each column v of `basis`. That saves finding them, and lets
  /// log_determinant(), log_density() and log_evidence() answer on the other directions. What fixes
  /// and data leave of the null space is carried to the fields made from this one.
  /// @throws InvalidInput if Λv is not zero to within rounding, or v moves a fixed node.
  [[nodiscard]] Field with_null_space(const SparseView& basis) const;

  /// The field of x[keep], numbered in that order. Its precision is Λ_aa − Λ_ab Λ_bb⁻¹ Λ_ba.
  /// @throws InvalidInput if a node is out of range or repeated.
  /// @throws NotPositiveDefinite if Λ is indefinite, or the other nodes are free given these.
  /// @throws MemoryLimitExceeded before allocating, if the result would be too dense.
  [[nodiscard]] Field marginal(const NodeSpan& keep, const Progress& progress = {}) const;

  /// The field with density ∝ p(x) · other(x[nodes]), for distinct `nodes`. Nodes from size() on
  /// are added to the field.
  [[nodiscard]] Field product(const Field& other, const NodeSpan& nodes) const;

  // What the field is. None of these factors.

  [[nodiscard]] Index size() const;
  [[nodiscard]] Index channels() const;
  [[nodiscard]] const Options& options() const;

  /// The nodes that condition() has not fixed, ascending.
  [[nodiscard]] std::vector<Index> free_nodes() const;

  /// Λ_aa, both triangles: the precision of free_nodes(), before any constraints.
  [[nodiscard]] Eigen::SparseMatrix<double> precision() const { return to_eigen(precision_view()); }

  /// The analysis of precision(), with the size and cost of its factor.
  [[nodiscard]] Analysis analysis(const Progress& progress = {}) const;

  /// The field with its options, fixes, constraints and null space, but no analysis or factor. The
  /// bytes carry a format version, and are in this machine's byte order.
  [[nodiscard]] std::string to_bytes() const;

  /// @throws InvalidInput if the bytes are malformed, or of another format version.
  [[nodiscard]] static Field from_bytes(std::string_view bytes);

  // Means and samples.

  /// The mean of a field of one channel.
  [[nodiscard]] Eigen::VectorXd mean(const Progress& progress = {}) const {
    Eigen::VectorXd result(size());
    means_into(result, progress);
    return result;
  }

  /// The mean, with a column for each channel.
  [[nodiscard]] Eigen::MatrixXd means(const Progress& progress = {}) const {
    Eigen::MatrixXd result(size(), channels());
    means_into(result, progress);
    return result;
  }

  struct Moments {
    Eigen::MatrixXd means;  ///< A column for each channel.
    Eigen::VectorXd variances;
  };

  /// means() and variances() together, in much less memory: of a large factor only the top is
  /// kept. The determinant and densities then need no more factoring, but samples and covariances
  /// do, so for those ask means() and variances() instead.
  [[nodiscard]] Moments moments(const Progress& progress = {}) const {
    Moments result{Eigen::MatrixXd(size(), channels()), Eigen::VectorXd(size())};
    moments_into(result.means, result.variances, progress);
    return result;
  }

  /// The mean of Ax. The field may be singular if no row of A sees a free direction.
  [[nodiscard]] Eigen::MatrixXd means(const SparseView& rows, const Progress& progress = {}) const {
    Eigen::MatrixXd result(rows.rows, channels());
    means_into(rows, result, progress);
    return result;
  }

  /// `count` independent draws: column s · channels() + c is channel c of draw s. A draw depends
  /// on the seed and on s, but not on the thread count.
  [[nodiscard]] Eigen::MatrixXd sample(Index count, std::uint64_t seed,
                                       const Progress& progress = {}) const {
    Eigen::MatrixXd result(size(), sample_columns(count));
    sample_into(seed, result, progress);
    return result;
  }

  /// The draws μ + Bz, where BBᵀ = Σ, for the caller's standard normals: a row for each node, and
  /// columns as in sample().
  [[nodiscard]] Eigen::MatrixXd sample_from(const MatrixView& normals,
                                            const Progress& progress = {}) const {
    Eigen::MatrixXd result(normals.rows, normals.columns);
    sample_into(normals, result, progress);
    return result;
  }

  // Covariances. Each costs about one selected inversion, or less when few are asked for. Entries
  // outside the factor's fill are computed too.

  /// The diagonal of Σ.
  [[nodiscard]] Eigen::VectorXd variances(const Progress& progress = {}) const {
    Eigen::VectorXd result(size());
    variances_into(result, progress);
    return result;
  }

  /// The diagonal of AΣAᵀ. The field may be singular if no row of A sees a free direction.
  [[nodiscard]] Eigen::VectorXd variances(const SparseView& rows,
                                          const Progress& progress = {}) const {
    Eigen::VectorXd result(rows.rows);
    variances_into(rows, result, progress);
    return result;
  }

  /// Σ(first[k], second[k]) for each k.
  [[nodiscard]] Eigen::VectorXd covariances(const NodeSpan& first, const NodeSpan& second,
                                            const Progress& progress = {}) const {
    Eigen::VectorXd result(first.size);
    covariances_into(first, second, result, progress);
    return result;
  }

  /// The diagonal blocks of Σ side by side: block b is middleCols(b · block_size, block_size).
  /// @throws InvalidInput unless `block_size` divides size().
  [[nodiscard]] Eigen::MatrixXd covariance_blocks(Index block_size,
                                                  const Progress& progress = {}) const {
    Eigen::MatrixXd result(checked_block_size(block_size), size());
    covariance_blocks_into(result, progress);
    return result;
  }

  /// The covariance of each group of nodes, in the order given. Groups may overlap.
  [[nodiscard]] std::vector<Eigen::MatrixXd> covariance_blocks(
      const std::vector<std::vector<Index>>& groups, const Progress& progress = {}) const {
    std::vector<Eigen::MatrixXd> blocks;
    blocks.reserve(groups.size());
    for (const auto& group : groups) {
      blocks.emplace_back(checked_dense_size(std::ssize(group)), std::ssize(group));
    }
    covariance_blocks_into({groups.begin(), groups.end()}, {blocks.begin(), blocks.end()},
                           progress);
    return blocks;
  }

  /// Σ on the pattern of precision(), in the numbering of all nodes.
  [[nodiscard]] Eigen::SparseMatrix<double> selected_inverse(const Progress& progress = {}) const {
    return to_eigen(selected_inverse_view(progress));
  }

  /// The distribution of x[nodes] in covariance form, in the order asked, for one channel.
  [[nodiscard]] DenseGaussian joint(const NodeSpan& nodes, const Progress& progress = {}) const {
    DenseGaussian result(checked_dense_size(nodes.size));
    joint_into(nodes, result.mean_, result.covariance_, progress);
    return result;
  }

  // Densities. They are taken on the subspace that fixes and constraints leave, in orthonormal
  // coordinates, and are summed over the channels. A singular field has them only if its null space
  // was declared; they are then those of the directions orthogonal to it.

  /// The log-determinant of the precision on that subspace: log |Λ_aa| without constraints.
  [[nodiscard]] double log_determinant(const Progress& progress = {}) const;

  /// log p(x) for values at all nodes; −∞ if they break a fix or a constraint.
  [[nodiscard]] double log_density(const MatrixView& point, const Progress& progress = {}) const;

  /// log p(y) for data y = Ax + ε.
  [[nodiscard]] double log_evidence(const SparseView& design, const MatrixView& data,
                                    const Noise& noise, const Progress& progress = {}) const;

  /// −E log p(x).
  [[nodiscard]] double entropy(const Progress& progress = {}) const;

  /// KL(this ‖ other) for proper fields; +∞ unless they are fixed and constrained alike.
  [[nodiscard]] double kl_divergence(const Field& other, const Progress& progress = {}) const;

  // Diagnostics, for singular fields too.

  /// The number of directions in which the field has a finite, positive variance.
  [[nodiscard]] Index rank(const Progress& progress = {}) const;

  /// A column for each direction, declared or found, in which the field is free to move.
  [[nodiscard]] Eigen::SparseMatrix<double> null_space(const Progress& progress = {}) const {
    return to_eigen(null_space_view(progress));
  }

  /// η, which the relative rounding error in variances is expected to stay below. It takes a few
  /// solves.
  [[nodiscard]] double error_estimate(const Progress& progress = {}) const;

  // The same questions for callers that bring their own storage, of the sizes above.

  void means_into(const MatrixSpan& result, const Progress& progress = {}) const;
  void moments_into(const MatrixSpan& means, const MatrixSpan& variances,
                    const Progress& progress = {}) const;
  void means_into(const SparseView& rows, const MatrixSpan& result,
                  const Progress& progress = {}) const;
  void sample_into(std::uint64_t seed, const MatrixSpan& result,
                   const Progress& progress = {}) const;
  void sample_into(const MatrixView& normals, const MatrixSpan& result,
                   const Progress& progress = {}) const;
  void variances_into(const MatrixSpan& result, const Progress& progress = {}) const;
  void variances_into(const SparseView& rows, const MatrixSpan& result,
                      const Progress& progress = {}) const;
  void covariances_into(const NodeSpan& first, const NodeSpan& second, const MatrixSpan& result,
                        const Progress& progress = {}) const;
  void covariance_blocks_into(const MatrixSpan& result, const Progress& progress = {}) const;
  void covariance_blocks_into(const std::vector<NodeSpan>& groups,
                              const std::vector<MatrixSpan>& results,
                              const Progress& progress = {}) const;
  void joint_into(const NodeSpan& nodes, const MatrixSpan& means, const MatrixSpan& covariance,
                  const Progress& progress = {}) const;
  [[nodiscard]] SparseView precision_view() const;
  [[nodiscard]] SparseView selected_inverse_view(const Progress& progress = {}) const;
  [[nodiscard]] SparseView null_space_view(const Progress& progress = {}) const;

 private:
  explicit Field(std::shared_ptr<const FieldState> state);

  // The sizes of results, checked before the caller's side allocates them.
  [[nodiscard]] Index sample_columns(Index count) const;
  [[nodiscard]] Index checked_block_size(Index block_size) const;
  [[nodiscard]] Index checked_dense_size(Index nodes) const;

  std::shared_ptr<const FieldState> state_;
};

}  // namespace gmrf
