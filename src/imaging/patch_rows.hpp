// The rows of an image's precision, computed for one patch at a time.
#pragma once

#include "imaging/levels.hpp"

namespace gmrf {

/// Λ = bending · A diag(w) A − tension · div(wD∇), where A = −div(D∇) with free edges.
struct PixelPrior {
  double bending;
  double tension;
  /// The holes' present fill, whose edges set D and w. Without one, D = I and w = 1.
  const Columns* guide = nullptr;
};

/// Where the equations of the unknown pixels a, given the known b, are written.
struct HoleEquations {
  Neighbours reach;         ///< A row holds the unknown pixels among these.
  SparseMatrix& precision;  ///< Λ_aa
  const Columns& linear;    ///< −Λ_ab x_b, a column for each channel.
};

/// Writes the rows of the unknown pixels in `patches`.
void assemble_patches(const PixelPrior& prior, const Levels& image, const Holes& holes,
                      std::span<const Box> patches, const HoleEquations& equations);

}  // namespace gmrf
