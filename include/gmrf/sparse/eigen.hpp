#pragma once

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <limits>

#include "gmrf/sparse/views.hpp"
#include "gmrf/support/errors.hpp"

namespace gmrf {

/// A copy of a sparse result of the library, which is column-major, sorted and without gaps.
/// @throws InvalidInput if it has more entries than StorageIndex can count.
template <class StorageIndex = int>
[[nodiscard]] Eigen::SparseMatrix<double, Eigen::ColMajor, StorageIndex> to_eigen(
    const SparseView& view) {
  const Index entries = view.indices.size;
  if (entries > std::numeric_limits<StorageIndex>::max()) {
    throw InvalidInput("the result has too many entries for 32-bit indices");
  }
  Eigen::SparseMatrix<double, Eigen::ColMajor, StorageIndex> matrix(view.rows, view.columns);
  matrix.resizeNonZeros(entries);
  for (Index j = 0; j <= view.columns; ++j) {
    matrix.outerIndexPtr()[j] = static_cast<StorageIndex>(view.starts[j]);
  }
  for (Index e = 0; e < entries; ++e) {
    matrix.innerIndexPtr()[e] = static_cast<StorageIndex>(view.indices[e]);
    matrix.valuePtr()[e] = view.values[e];
  }
  return matrix;
}

}  // namespace gmrf
