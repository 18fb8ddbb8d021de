#pragma once

#include <memory>
#include <vector>

#include "gmrf/solver/analysis.hpp"
#include "gmrf/sparse/eigen.hpp"

namespace gmrf {

class Factor;
struct SparseMatrix;
class InputLayout;

/// What a caller asks to have added to the diagonal, such as Levenberg–Marquardt's damping. The
/// library itself never adds any.
struct Shift {
  Shift() = default;
  /// The same amount at every node.
  explicit Shift(double amount) : uniform(amount) {}
  /// An amount for each node.
  explicit Shift(VectorView amounts) : by_node(std::move(amounts)) {}

  double uniform = 0;
  VectorView by_node;
};

enum class FactorStatus { success, not_positive_definite, invalid_input };

/// The sparse Cholesky factorisation of a positive definite Λ, for callers that factor in a loop.
///
/// Everything is in the caller's numbering. Many threads may call the const methods at once.
/// A result that overflows throws InvalidInput. Factoring checks only the pivots, which rounding
/// can leave positive in a singular matrix. The inverse shows that, and is then refused; solves and
/// the determinant are not checked. Field checks every answer, to four digits.
class GMRF_API Cholesky {
 public:
  /// Factors `precision`, whose nonzeros must lie within the analysed pattern.
  /// @throws InvalidInput, NotPositiveDefinite, MemoryLimitExceeded, Cancelled
  Cholesky(const Analysis& analysis, const SymmetricView& precision, const Progress& progress = {});

  /// Nothing is factored until the first refactor.
  explicit Cholesky(Analysis analysis);

  /// Analyses and factors.
  explicit Cholesky(const SymmetricView& precision, const Options& options = {},
                    const Progress& progress = {});

  Cholesky(Cholesky&& other) noexcept;
  Cholesky& operator=(Cholesky&& other) noexcept;
  ~Cholesky();

  /// Factors new values in the same storage. After a failure, the other methods throw until a
  /// refactor succeeds.
  ///
  /// From the third factorisation on, a compressed matrix whose indices are the same as last time
  /// is read where it is, and the native back end allocates nothing, here or in solve_in_place().
  /// @throws InvalidInput, NotPositiveDefinite, MemoryLimitExceeded, Cancelled
  void refactor(const SymmetricView& precision, const Progress& progress = {}) {
    refactor(precision, Shift(), progress);
  }

  /// Factors Λ + diag(shift).
  void refactor(const SymmetricView& precision, const Shift& shift, const Progress& progress = {});

  /// The same, for a loop that expects failures: a bad matrix is reported instead of thrown.
  /// refactor() on the same matrix says where the fault is.
  [[nodiscard]] FactorStatus try_refactor(const SymmetricView& precision, const Shift& shift = {});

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
  /// @throws NotPositiveDefinite if it shows that Λ is singular, as far as doubles can tell.
  void inverse_diagonal(const MatrixSpan& result, const Progress& progress = {}) const;
  [[nodiscard]] Eigen::VectorXd inverse_diagonal(const Progress& progress = {}) const {
    Eigen::VectorXd result(analysis_.size());
    inverse_diagonal(result, progress);
    return result;
  }

  /// Λ⁻¹ on the analysed pattern, both triangles: all that ∂ log|Λ| = tr(Λ⁻¹ ∂Λ) needs.
  /// @throws NotPositiveDefinite as inverse_diagonal() does.
  [[nodiscard]] SparseView selected_inverse_view(const Progress& progress = {}) const;
  [[nodiscard]] Eigen::SparseMatrix<double> selected_inverse(const Progress& progress = {}) const {
    return to_eigen(selected_inverse_view(progress));
  }

  [[nodiscard]] const Analysis& analysis() const { return analysis_; }

 private:
  Cholesky(const SparseMatrix& precision, const Options& options, const Progress& progress);
  enum class OnFailure { explain, report };
  void factorise(const SparseMatrix& precision, OnFailure on_failure, const Progress& progress);
  FactorStatus refactor(const SymmetricView& precision, const Shift& shift, OnFailure on_failure,
                        const Progress& progress);
  [[nodiscard]] const Factor& factor() const;

  Analysis analysis_;
  std::unique_ptr<Factor> factor_;
  std::unique_ptr<InputLayout> layout_;
  std::vector<double> diagonal_;  ///< Of the matrix that was factored.
  bool factored_ = false;
};

}  // namespace gmrf
