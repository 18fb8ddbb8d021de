#pragma once

#include <optional>
#include <vector>

#include "gmrf/sparse/views.hpp"
#include "gmrf/support/options.hpp"

namespace gmrf {

/// A rectilinear grid in one, two or three dimensions. The first axis runs fastest: the node at
/// knots (i, j, k) is i + n₀(j + n₁k). Points are the rows of a matrix with a column for each axis.
class GMRF_API Grid {
 public:
  /// Every combination of the axes' knots, which need not be evenly spaced.
  /// @throws InvalidInput unless there are 1 to 3 axes, each with at least two ascending knots.
  explicit Grid(std::vector<std::vector<double>> axes);

  /// counts[d] knots at 0, spacing, 2 · spacing … on axis d.
  [[nodiscard]] static Grid regular(const std::vector<Index>& counts, double spacing = 1);

  /// The nearly even grid that has a node at every point, if there is one of at most `most_nodes`.
  /// Rows and columns that hold no point are filled in.
  /// @throws InvalidInput if a coordinate is not finite.
  [[nodiscard]] static std::optional<Grid> through(const MatrixView& points, Index most_nodes);

  /// This grid with at least `margin` more on every side, in cells that grow outwards. A field's
  /// variance is too large within one range of a free edge, and this moves the edge away cheaply.
  [[nodiscard]] Grid extended(double margin) const;

  [[nodiscard]] int dimensions() const { return static_cast<int>(axes_.size()); }
  [[nodiscard]] Index size() const { return stride(dimensions()); }
  [[nodiscard]] const std::vector<double>& axis(int d) const { return axes_[d]; }

  /// The difference in number between neighbours along axis d.
  [[nodiscard]] Index stride(int d) const;

  /// The matrix, points by nodes, that interpolates multilinearly. to_eigen() copies it.
  /// @throws InvalidInput, naming the point, if one lies outside the grid.
  [[nodiscard]] SparseView projection(const MatrixView& points, const Options& options = {}) const;

 private:
  std::vector<std::vector<double>> axes_;
};

}  // namespace gmrf
