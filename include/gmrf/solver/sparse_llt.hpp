#pragma once

#include <cmath>
#include <optional>

#include "gmrf/solver/cholesky.hpp"

namespace gmrf {

/// Cholesky behind Eigen's sparse solver interface: a replacement for Eigen::SimplicialLLT and
/// Eigen::CholmodSupernodalLLT that also gives the selected inverse.
///
/// As with those, only the triangle `UpLo` is read, and a matrix that cannot be factored is
/// reported by info(). Asking for results after that throws Error. Eigen's ordering parameter is
/// accepted and ignored; Options chooses the ordering. The triangular factors are not exposed.
template <class Matrix, int UpLo_ = Eigen::Lower, class IgnoredOrdering = void>
class SparseLLT : public Eigen::SparseSolverBase<SparseLLT<Matrix, UpLo_, IgnoredOrdering>> {
  using Base = Eigen::SparseSolverBase<SparseLLT>;

 public:
  using MatrixType = Matrix;
  using Scalar = typename Matrix::Scalar;
  using RealScalar = Scalar;
  using StorageIndex = typename Matrix::StorageIndex;
  enum {
    UpLo = UpLo_,
    ColsAtCompileTime = Eigen::Dynamic,
    MaxColsAtCompileTime = Eigen::Dynamic,
  };

  SparseLLT() = default;
  explicit SparseLLT(const Options& options) : options_(options) {}
  explicit SparseLLT(const SparseView& matrix, const Options& options = {}) : options_(options) {
    compute(matrix);
  }

  SparseLLT& compute(const SparseView& matrix) {
    analyzePattern(matrix);
    if (info_ == Eigen::Success) factorize(matrix);
    return *this;
  }

  void analyzePattern(const SparseView& matrix) {
    this->m_isInitialized = true;
    cholesky_.reset();
    try {
      cholesky_.emplace(Analysis(symmetric(matrix), options_));
      info_ = Eigen::Success;
    } catch (const InvalidInput&) {
      info_ = Eigen::InvalidInput;
    }
  }

  void factorize(const SparseView& matrix) {
    info_ = Eigen::InvalidInput;
    if (!cholesky_) return;
    const FactorStatus status = cholesky_->try_refactor(symmetric(matrix), shift_for(matrix));
    if (status == FactorStatus::success) info_ = Eigen::Success;
    if (status == FactorStatus::not_positive_definite) info_ = Eigen::NumericalIssue;
  }

  /// Later factorisations take offset + scale·Λ_ii for each diagonal entry.
  SparseLLT& setShift(double offset, double scale = 1) {
    offset_ = offset;
    scale_ = scale;
    return *this;
  }

  /// NumericalIssue if the matrix is not positive definite; InvalidInput if it is not square, holds
  /// NaN, or has a nonzero outside the analysed pattern.
  [[nodiscard]] Eigen::ComputationInfo info() const { return info_; }
  [[nodiscard]] Index rows() const { return cholesky_ ? cholesky_->analysis().size() : 0; }
  [[nodiscard]] Index cols() const { return rows(); }

  [[nodiscard]] double logDeterminant() const { return cholesky().log_determinant(); }
  [[nodiscard]] double determinant() const { return std::exp(logDeterminant()); }
  /// The diagonal of Λ⁻¹. This and the next throw NotPositiveDefinite if they show Λ to be
  /// singular.
  [[nodiscard]] Eigen::VectorXd inverseDiagonal() const { return cholesky().inverse_diagonal(); }
  /// Λ⁻¹ on the analysed pattern, both triangles.
  [[nodiscard]] Eigen::SparseMatrix<double, Eigen::ColMajor, StorageIndex> selectedInverse() const {
    return to_eigen<StorageIndex>(cholesky().selected_inverse_view());
  }

  [[nodiscard]] const Cholesky& cholesky() const {
    if (!cholesky_) throw Error("there is no factor: no pattern has been analysed");
    return *cholesky_;
  }

  // What Eigen's solve() expression calls. The base class serves sparse right-hand sides.
  using Base::_solve_impl;
  template <class Sides, class Solution>
  // NOLINTNEXTLINE(bugprone-reserved-identifier): the name is Eigen's.
  void _solve_impl(const Eigen::MatrixBase<Sides>& sides,
                   Eigen::MatrixBase<Solution>& solution) const {
    if constexpr (Solution::InnerStrideAtCompileTime == 1 && !Solution::IsRowMajor) {
      solution = sides;
      cholesky().solve_in_place(solution.derived());
    } else {
      solution = cholesky().solve(sides);
    }
  }

 private:
  static SymmetricView symmetric(const SparseView& matrix) {
    return UpLo_ == Eigen::Upper ? upper(matrix) : lower(matrix);
  }

  Shift shift_for(const SparseView& matrix) {
    if (scale_ == 1 || matrix.rows != matrix.columns) return Shift(offset_);
    shifts_.setConstant(matrix.rows, offset_);
    for (Index j = 0; j < matrix.rows; ++j) {
      for (Index e = matrix.starts[j], end = e + matrix.count(j); e < end; ++e) {
        if (matrix.indices[e] == j) shifts_[j] += (scale_ - 1) * matrix.values[e];
      }
    }
    return Shift(shifts_);
  }

  Options options_;
  std::optional<Cholesky> cholesky_;
  Eigen::ComputationInfo info_ = Eigen::Success;
  double offset_ = 0;
  double scale_ = 1;
  Eigen::VectorXd shifts_;
};

}  // namespace gmrf
