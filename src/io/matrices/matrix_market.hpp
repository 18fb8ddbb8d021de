#pragma once

#include "gmrf/sparse/views.hpp"
#include "io/input_file.hpp"
#include "io/matrices/matrix_market_header.hpp"
#include "support/tasks.hpp"

namespace gmrf::io {

/// A real matrix from a Matrix Market file: coordinate or array, general or symmetric.
class MatrixFile {
 public:
  /// Nothing is allocated on the header's word alone. Of several faults, the first is reported.
  /// @throws InvalidInput, with the line, for anything that the format forbids, for a value that
  /// is not finite, and for a symmetric file with entries on both sides of the diagonal.
  MatrixFile(TextFile file, const Options& options);

  /// The entries as listed, in which repeats add up. The view outlives this object.
  [[nodiscard]] const SparseView& entries() const { return entries_; }

  /// The triangle that a symmetric file lists, or `whole` for a general one.
  [[nodiscard]] Triangle triangle() const { return triangle_; }

  /// @throws InvalidInput at the first line, which declares the symmetry.
  [[noreturn]] void refuse_banner(const std::string& cause) const;

  /// @throws InvalidInput at the line that gives the size.
  [[noreturn]] void refuse_size(const std::string& cause) const;

  /// @throws InvalidInput at the first line that gives entry (i, j) or (j, i), counted from 0.
  [[noreturn]] void refuse_entry(Index i, Index j, const std::string& cause) const;

 private:
  TextFile file_;
  MatrixHeader header_;
  SparseView entries_;
  Triangle triangle_ = Triangle::whole;
};

}  // namespace gmrf::io
