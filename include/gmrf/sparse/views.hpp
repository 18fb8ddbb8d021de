// Plain descriptions of the caller's arrays. Only these cross into the compiled library, so it
// does not matter which instruction set the caller's Eigen was compiled for.
//
// Each converts implicitly from the matching Eigen or standard type. A view borrows what it can
// and evaluates the rest (an expression, a strided block, a braced list) into storage that it owns.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <ranges>
#include <type_traits>
#include <vector>

#include "gmrf/support/types.hpp"

namespace gmrf {

namespace detail {

template <class T>
concept EigenDense = requires(const T& matrix) {
  matrix.transpose().array().abs();
  matrix.rows();
};

template <class T>
concept EigenSparse = requires(const T& matrix) {
  matrix.pruned();
  typename T::StorageIndex;
};

template <class T>
concept IntegerVector = std::integral<typename T::value_type> && requires(const T& list) {
  list.size();
  list[0];
};

template <class T>
concept StoredIndex = std::signed_integral<T> && (sizeof(T) == 4 || sizeof(T) == 8);

}  // namespace detail

/// A list of 32- or 64-bit integers.
struct IndexView {
  const void* data = nullptr;
  Index size = 0;
  bool wide = false;  ///< Whether the integers have 64 bits.
  std::shared_ptr<const void> owner;

  IndexView() = default;

  template <detail::StoredIndex Integer>
  IndexView(const Integer* first, Index count)
      : data(first), size(count), wide(sizeof(Integer) == 8) {}

  IndexView(std::initializer_list<Index> list) { own({list.begin(), list.end()}); }

  template <detail::IntegerVector List>
  IndexView(const List& list) {
    if constexpr (std::ranges::contiguous_range<List> &&
                  detail::StoredIndex<typename List::value_type>) {
      *this = IndexView(std::ranges::data(list), static_cast<Index>(list.size()));
    } else {
      std::vector<Index> copy(list.size());
      for (std::size_t i = 0; i < copy.size(); ++i) copy[i] = static_cast<Index>(list[i]);
      own(std::move(copy));
    }
  }

  [[nodiscard]] Index operator[](Index i) const {
    return wide ? static_cast<const std::int64_t*>(data)[i]
                : static_cast<const std::int32_t*>(data)[i];
  }

 private:
  void own(std::vector<Index> list) {
    const auto stored = std::make_shared<const std::vector<Index>>(std::move(list));
    *this = IndexView(stored->data(), static_cast<Index>(stored->size()));
    owner = stored;
  }
};

/// Nodes of a field, counted from 0, in any order.
using NodeSpan = IndexView;

/// A column-major matrix to read. A vector is a matrix of one column.
struct MatrixView {
  const double* data = nullptr;
  Index rows = 0;
  Index columns = 1;
  Index stride = 0;  ///< From one column to the next.
  std::shared_ptr<const void> owner;

  MatrixView() = default;

  MatrixView(const double* first, Index row_count, Index column_count, Index column_stride)
      : data(first), rows(row_count), columns(column_count), stride(column_stride) {}

  MatrixView(std::initializer_list<double> list) { own(list, static_cast<Index>(list.size()), 1); }

  template <std::ranges::contiguous_range Range>
    requires(std::same_as<std::ranges::range_value_t<Range>, double> && !detail::EigenDense<Range>)
  MatrixView(const Range& range)
      : data(std::ranges::data(range)), rows(std::ranges::ssize(range)), stride(rows) {}

  template <detail::EigenDense Dense>
  MatrixView(const Dense& matrix) {
    static_assert(std::same_as<typename Dense::Scalar, double>, "gmrf works in double precision");
    if constexpr (requires { Dense::InnerStrideAtCompileTime; } &&
                  Dense::InnerStrideAtCompileTime == 1 && !Dense::IsRowMajor) {
      *this = MatrixView(matrix.data(), matrix.rows(), matrix.cols(), matrix.outerStride());
    } else {
      const auto& plain = matrix.eval();
      std::vector<double> copy;
      copy.reserve(plain.size());
      for (Index j = 0; j < plain.cols(); ++j) {
        for (Index i = 0; i < plain.rows(); ++i) copy.push_back(plain(i, j));
      }
      own(std::move(copy), plain.rows(), plain.cols());
    }
  }

  [[nodiscard]] const double* column(Index j) const { return data + j * stride; }
  [[nodiscard]] double operator()(Index i, Index j = 0) const { return column(j)[i]; }

 private:
  void own(std::vector<double> values, Index row_count, Index column_count) {
    const auto stored = std::make_shared<const std::vector<double>>(std::move(values));
    *this = MatrixView(stored->data(), row_count, column_count, row_count);
    owner = stored;
  }
};

/// A MatrixView that must have one column.
using VectorView = MatrixView;

/// A column-major matrix to write.
struct MatrixSpan {
  double* data = nullptr;
  Index rows = 0;
  Index columns = 1;
  Index stride = 0;  ///< From one column to the next.

  MatrixSpan() = default;

  MatrixSpan(double* first, Index row_count, Index column_count, Index column_stride)
      : data(first), rows(row_count), columns(column_count), stride(column_stride) {}

  template <std::ranges::contiguous_range Range>
    requires(!detail::EigenDense<Range>)
  MatrixSpan(Range& range)
      : data(std::ranges::data(range)), rows(std::ranges::ssize(range)), stride(rows) {}

  template <detail::EigenDense Dense, class Plain = std::remove_cvref_t<Dense>>
  // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): the concept excludes MatrixSpan.
  MatrixSpan(Dense&& matrix)
      : MatrixSpan(matrix.data(), matrix.rows(), matrix.cols(), matrix.outerStride()) {
    static_assert(Plain::InnerStrideAtCompileTime == 1 && !Plain::IsRowMajor,
                  "results are written to contiguous columns");
  }

  [[nodiscard]] double* column(Index j) const { return data + j * stride; }
  [[nodiscard]] double& operator()(Index i, Index j = 0) const { return column(j)[i]; }
  operator MatrixView() const { return {data, rows, columns, stride}; }
};

/// A sparse matrix in compressed columns or rows. Indices may be unsorted; repeated ones add up.
struct SparseView {
  Index rows = 0;
  Index columns = 0;
  bool row_major = false;
  IndexView starts;  ///< Where each column (or row) begins, and where the last one ends.
  IndexView counts;  ///< Entries in each, if there are gaps between them; otherwise empty.
  IndexView indices;
  const double* values = nullptr;
  std::shared_ptr<const void> owner;

  SparseView() = default;

  template <detail::EigenSparse Sparse>
  SparseView(const Sparse& matrix) {
    static_assert(std::same_as<typename Sparse::Scalar, double>, "gmrf works in double precision");
    if constexpr (requires { matrix.outerIndexPtr(); } && !Sparse::IsVectorAtCompileTime) {
      borrow(matrix);
    } else {
      const auto stored = std::make_shared<const typename Sparse::PlainObject>(matrix);
      borrow(*stored);
      owner = stored;
    }
  }

  /// The entries in column (or row) `outer`.
  [[nodiscard]] Index count(Index outer) const {
    return counts.size > 0 ? counts[outer] : starts[outer + 1] - starts[outer];
  }

 private:
  template <class Sparse>
  void borrow(const Sparse& matrix) {
    static_assert(!Sparse::IsVectorAtCompileTime, "copy a sparse vector into a SparseMatrix");
    const Index outer = matrix.outerSize();
    rows = matrix.rows();
    columns = matrix.cols();
    row_major = Sparse::IsRowMajor;
    starts = IndexView(matrix.outerIndexPtr(), outer + 1);
    if (!matrix.isCompressed()) counts = IndexView(matrix.innerNonZeroPtr(), outer);
    indices = IndexView(matrix.innerIndexPtr(), outer > 0 ? starts[outer] : 0);
    values = matrix.valuePtr();
  }
};

/// Which entries of a symmetric matrix are to be read.
enum class Triangle { whole, lower, upper };

/// A symmetric matrix. A bare matrix is taken whole; lower() and upper() read one triangle of it.
struct SymmetricView {
  SparseView matrix;
  Triangle triangle = Triangle::whole;

  SymmetricView(SparseView view, Triangle stored = Triangle::whole)
      : matrix(std::move(view)), triangle(stored) {}

  template <detail::EigenSparse Sparse>
  SymmetricView(const Sparse& whole) : matrix(whole) {}
};

/// The symmetric matrix whose lower triangle is that of `matrix`. Entries above are ignored.
[[nodiscard]] inline SymmetricView lower(SparseView matrix) {
  return {std::move(matrix), Triangle::lower};
}

/// The symmetric matrix whose upper triangle is that of `matrix`. Entries below are ignored.
[[nodiscard]] inline SymmetricView upper(SparseView matrix) {
  return {std::move(matrix), Triangle::upper};
}

}  // namespace gmrf
