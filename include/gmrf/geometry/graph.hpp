#pragma once

#include <memory>
#include <vector>

#include "gmrf/sparse/eigen.hpp"

namespace gmrf {

struct SparseMatrix;

/// Which regions are neighbours. It may have several components, and regions with no neighbour.
/// Immutable and cheap to copy.
class GMRF_API Graph {
 public:
  /// neighbours[i] lists those of region i. Repeats, and a region in its own list, are ignored.
  /// @throws InvalidInput if there is no region, one is out of range, or i lists j but not j lists
  /// i.
  explicit Graph(const std::vector<std::vector<Index>>& neighbours);

  /// The graph with these weights, whose diagonal is ignored.
  /// @throws InvalidInput if they are not symmetric, or one is negative.
  explicit Graph(const SymmetricView& weights);

  [[nodiscard]] Index size() const;
  [[nodiscard]] Index edges() const;
  /// The number of connected components, counting each region that has no neighbour.
  [[nodiscard]] Index components() const;

  /// W, with both triangles and with zeros stored on its diagonal.
  [[nodiscard]] SparseView weights_view() const;
  [[nodiscard]] Eigen::SparseMatrix<double> weights() const { return to_eigen(weights_view()); }

  /// For the library's own use.
  [[nodiscard]] const SparseMatrix& stored_weights() const { return *weights_; }

 private:
  std::shared_ptr<const SparseMatrix> weights_;
};

}  // namespace gmrf
