#pragma once

#include <vector>

#include "gmrf/imaging/inpaint.hpp"
#include "imaging/holes.hpp"

namespace gmrf {

/// @throws InvalidInput unless the image's sizes agree with its values, and with those of any mask.
void check_image(const ImageView& image, std::optional<Index> mask_size = {});

/// An image on the scale for which the adaptive prior's constants hold: each channel's known pixels
/// start at 0, and those of the widest span 255 levels.
class Levels : public ImageView {
 public:
  /// @throws InvalidInput if the sizes disagree, a known value is not finite or none is known.
  Levels(const ImageView& image, std::span<const std::uint8_t> missing, Tasks& tasks);

  [[nodiscard]] double level(Index pixel, Index channel) const {
    return (at(pixel, channel) - lowest_[channel]) * gain_;
  }

  /// Writes one channel of a box within the image to rows that lie `row_step` apart.
  void read(const Box& box, Index channel, double* target, Index row_step) const;

  /// One level in the image's units.
  [[nodiscard]] double unit() const { return 1 / gain_; }
  [[nodiscard]] double in_units(double value, Index channel) const {
    return value / gain_ + lowest_[channel];
  }

 private:
  std::vector<double> lowest_;
  double gain_ = 1;
};

}  // namespace gmrf
