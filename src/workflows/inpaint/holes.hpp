// The passes over an image: from its holes to a linear system, and from the fill to a scale.
#pragma once

#include <vector>

#include "gmrf/workflows/inpaint.hpp"
#include "sparse/matrix.hpp"
#include "support/tasks.hpp"
#include "workflows/inpaint/grid_prior.hpp"

namespace gmrf {

/// The missing pixels x_a of an image, numbered as the nodes of a field, beside the known x_b.
class Holes {
 public:
  /// Borrows the image and the mask.
  /// @throws InvalidInput if the sizes disagree, a known value is not finite or none is known.
  Holes(const ImageView& image, std::span<const std::uint8_t> missing, Tasks& tasks);

  [[nodiscard]] const std::vector<Index>& pixels() const { return pixels_; }
  [[nodiscard]] Index size() const { return std::ssize(pixels_); }

  /// Λ_aa.
  [[nodiscard]] SparseView precision(const GridPrior& prior, Tasks& tasks) const;

  /// −Λ_ab x_b, a column for each channel.
  void linear_term(const GridPrior& prior, const MatrixSpan& result, Tasks& tasks) const;

  /// The channels × channels matrix S under which the known pixels are likeliest, if the image has
  /// covariance S ⊗ Λ⁻¹. `means` are those of x_a. @throws InvalidInput if only one pixel is known.
  [[nodiscard]] std::vector<double> channel_covariance(const GridPrior& prior,
                                                       const MatrixView& means, Tasks& tasks) const;

 private:
  [[nodiscard]] double known(Index pixel, Index channel) const {
    return image_.values[pixel * image_.channels + channel];
  }

  ImageView image_;
  std::span<const std::uint8_t> missing_;
  std::vector<Index> pixels_;
  Buffer<Node> nodes_;  ///< The node of each missing pixel; not set for the others.
};

}  // namespace gmrf
