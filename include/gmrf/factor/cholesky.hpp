#pragma once

#include <memory>

#include "gmrf/analysis/analysis.hpp"
#include "gmrf/sparse/eigen.hpp"

namespace gmrf {

class Factor;
struct SparseMatrix;
class InputLayout;

/// The sparse Cholesky factorisation of a positive definite Λ, for callers that factor in a loop.
///
/// Everything is in the caller's numbering. Many threads may call the const methods at once.
/// Only pivots are checked here, and rounding can give a singular matrix positive ones; Field also
/// estimates the error and refuses what it cannot answer.
class GMRF_API Cholesky {
 public:
  /// Factors `precision`, whose nonzeros must lie within the analysed pattern.
  /// @throws InvalidInput, NotPositiveDefinite, MemoryLimitExceeded, Cancelled
  Cholesky(const Analysis& analysis, const SymmetricView& precision, const Progress& progress = {});

  /// Analyses and factors.
  explicit Cholesky(const SymmetricView& precision, const Options& options = {},
                    const Progress& progress = {});

  Cholesky(Cholesky&& other) noexcept;
  Cholesky& operator=(Cholesky&& other) noexcept;
  ~Cholesky();

  /// Factors new values in the same storage; fastest when they are stored as in the last refactor.
  /// After a failure, the other methods throw until a refactor succeeds.
  /// @throws InvalidInput, NotPositiveDefinite, Cancelled
  void refactor(const SymmetricView& precision, const Progress& progress = {});

  /// Overwrites B with Λ⁻¹B.
  void solve_in_place(const MatrixSpan& right_hand_sides, const Progress& progress = {}) const;

  /// Λ⁻¹B, for a vector or a matrix B.
  template <class Derived>
  [[nodiscard]] Eigen::Matrix<double, Eigen::Dynamic, Derived::ColsAtCompileTime> solve(
      const Eigen::MatrixBase<Derived>& right_hand_sides, const Progress& progress = {}) const {
    Eigen::Matrix<double, Eigen::Dynamic, Derived::ColsAtCompileTime> solution = right_hand_sides;
    solve_in_place(solution, progress);
    return solution;
  }

  /// log |Λ|.
  [[nodiscard]] double log_determinant() const;

  /// The diagonal of Λ⁻¹.
  void inverse_diagonal(const MatrixSpan& result, const Progress& progress = {}) const;
  [[nodiscard]] Eigen::VectorXd inverse_diagonal(const Progress& progress = {}) const {
    Eigen::VectorXd result(analysis_.size());
    inverse_diagonal(result, progress);
    return result;
  }

  /// Λ⁻¹ on the analysed pattern, both triangles: all that ∂ log|Λ| = tr(Λ⁻¹ ∂Λ) needs.
  [[nodiscard]] SparseView selected_inverse_view(const Progress& progress = {}) const;
  [[nodiscard]] Eigen::SparseMatrix<double> selected_inverse(const Progress& progress = {}) const {
    return to_eigen(selected_inverse_view(progress));
  }

  [[nodiscard]] const Analysis& analysis() const { return analysis_; }

 private:
  Cholesky(const SparseMatrix& precision, const Options& options, const Progress& progress);
  void factorise(const SparseMatrix& precision, const Progress& progress);
  [[nodiscard]] const Factor& factor() const;

  Analysis analysis_;
  std::unique_ptr<Factor> factor_;
  std::unique_ptr<InputLayout> layout_;
  bool factored_ = false;
};

}  // namespace gmrf
