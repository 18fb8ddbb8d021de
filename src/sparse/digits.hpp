#pragma once

#include "sparse/matrix.hpp"

namespace gmrf {

/// The precision that a matrix had before it was stored in doubles: single precision, or five to
/// nine printed digits. Entries such as −1 or 0.25 are taken to be exact.
class StoredDigits {
 public:
  /// Judges by an even sample of the entries off the diagonal.
  explicit StoredDigits(const SparseMatrix& matrix);

  [[nodiscard]] bool is_short() const { return is_single_ || decimals_ > 0; }

  /// A bound on the relative rounding error of any entry; 0 unless is_short().
  [[nodiscard]] double relative_error() const;

  /// The rounding error that this entry may have; 0 if it has more digits than the others.
  [[nodiscard]] double error_of(double entry) const;

 private:
  bool is_single_ = false;
  int decimals_ = 0;  ///< The most significant digits of a sampled entry,
  int places_ = 0;    ///< and the most digits after the point.
};

}  // namespace gmrf
