#pragma once

#include <memory>
#include <string>
#include <vector>

#include "gmrf/geometry/region_ids.hpp"
#include "gmrf/sparse/eigen.hpp"

namespace gmrf {

struct SparseMatrix;

/// Which regions are neighbours. It may have several components, and regions with no neighbour.
/// Immutable and cheap to copy.
///
/// A link that is given only one way, as nearest neighbours often are, counts both ways.
class GMRF_API Graph {
 public:
  /// neighbours[i] lists those of region i. Repeats, and a region in its own list, are ignored.
  /// @throws InvalidInput if there is no region, or one is out of range.
  explicit Graph(const std::vector<std::vector<Index>>& neighbours);

  /// The graph with these weights, whose diagonal is ignored.
  ///
  /// Weights that are not symmetric, and whose rows sum to 1, have been row-standardised. Their
  /// rows are scaled back to symmetry, with a largest weight of 1 among regions that are linked
  /// both ways. So standardised weights of 0 and 1 become 0 and 1 again.
  /// @throws InvalidInput if a weight is negative, or two regions give each other different ones.
  explicit Graph(const SymmetricView& weights);

  /// The same graph, with ids by which the rows of a table find their regions.
  /// @throws InvalidInput unless there is one for each region.
  [[nodiscard]] Graph with_ids(RegionIds ids) const;

  /// Null unless they were given. The regions then count from 0.
  [[nodiscard]] const RegionIds* ids() const { return ids_.get(); }

  /// A sentence for each change that was made to the links or weights, to be shown to the user.
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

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
  void link_both_ways(const SparseMatrix& links);

  std::shared_ptr<const SparseMatrix> weights_;
  std::shared_ptr<const RegionIds> ids_;
  std::vector<std::string> notes_;
};

}  // namespace gmrf
