#pragma once

#include "gmrf/sparse/views.hpp"
#include "gmrf/support/errors.hpp"
#include "io/input_file.hpp"
#include "io/matrices/matrix_market_header.hpp"
#include "support/tasks.hpp"

namespace gmrf::io {

/// A real matrix from a Matrix Market file: coordinate or array, general or symmetric.
class MatrixFile {
 public:
  /// The header's counts are checked against the lines before anything is allocated for them. Of
  /// several faults, the first is reported.
  /// @throws InvalidInput, with the line, for anything that the format forbids, for a value that
  /// is not finite, and for a symmetric file with entries on both sides of the diagonal.
  MatrixFile(TextFile file, const Options& options, PatternFiles patterns = PatternFiles::refuse);

  /// The entries as listed, in which repeats add up. The view outlives this object.
  [[nodiscard]] const SparseView& entries() const { return entries_; }

  /// The triangle that a symmetric file lists, or `whole` for a general one.
  [[nodiscard]] Triangle triangle() const { return triangle_; }

  /// make(SymmetricView). An InvalidInput that it throws about an entry is given that entry's line.
  template <class Make>
  [[nodiscard]] auto convert(const Make& make) const {
    try {
      return make(SymmetricView(entries_, triangle_));
    } catch (const InvalidInput& error) {
      refuse(error);
    }
  }

  /// @throws InvalidInput at the line that gives the size.
  [[noreturn]] void refuse_size(const std::string& cause) const;

 private:
  [[noreturn]] void refuse(const InvalidInput& error) const;

  TextFile file_;
  MatrixHeader header_;
  SparseView entries_;
  Triangle triangle_ = Triangle::whole;
};

}  // namespace gmrf::io
