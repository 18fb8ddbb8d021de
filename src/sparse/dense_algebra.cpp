#include "sparse/dense_algebra.hpp"

#include <Eigen/Eigenvalues>

namespace gmrf {
namespace {

Eigen::Map<Eigen::MatrixXd, 0, Eigen::OuterStride<>> mapped(const MatrixSpan& span) {
  return {span.data, span.rows, span.columns, Eigen::OuterStride<>(span.stride)};
}

Eigen::Map<const Eigen::MatrixXd, 0, Eigen::OuterStride<>> mapped(const MatrixView& view) {
  return {view.data, view.rows, view.columns, Eigen::OuterStride<>(view.stride)};
}

}  // namespace

void dense_product(const MatrixView& left, const MatrixView& right, const MatrixSpan& result) {
  mapped(result).noalias() = mapped(left) * mapped(right);
}

void dense_cross_product(const MatrixView& left, const MatrixView& right,
                         const MatrixSpan& result) {
  mapped(result).noalias() = mapped(left).transpose() * mapped(right);
}

// Eigen's LLT does not say which pivot failed, and callers name the node or covariate by it.
Index dense_cholesky(const MatrixSpan& matrix) {
  auto root = mapped(matrix);
  for (Index j = 0; j < root.cols(); ++j) {
    const Index rest = root.rows() - j;
    root.col(j).tail(rest).noalias() -=
        root.bottomLeftCorner(rest, j) * root.row(j).head(j).transpose();
    if (!(root(j, j) > 0)) return j;
    root.col(j).tail(rest) /= std::sqrt(root(j, j));
  }
  return root.cols();
}

void solve_lower(const MatrixView& root, const MatrixSpan& columns) {
  mapped(root).triangularView<Eigen::Lower>().solveInPlace(mapped(columns));
}

void solve_lower_transposed(const MatrixView& root, const MatrixSpan& columns) {
  mapped(root).transpose().triangularView<Eigen::Upper>().solveInPlace(mapped(columns));
}

void solve_lower_by_rows(const MatrixView& root, const MatrixSpan& rows) {
  if (rows.rows == 0) return;
  mapped(root).transpose().triangularView<Eigen::Upper>().solveInPlace<Eigen::OnTheRight>(
      mapped(rows));
}

std::vector<double> diagonalise(const MatrixSpan& matrix) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> spectrum(mapped(matrix));
  mapped(matrix) = spectrum.eigenvectors();
  return {spectrum.eigenvalues().begin(), spectrum.eigenvalues().end()};
}

}  // namespace gmrf
