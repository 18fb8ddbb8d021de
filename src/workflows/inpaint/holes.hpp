// Which pixels of an image are unknown, and where they lie.
#pragma once

#include <vector>

#include "gmrf/workflows/inpaint.hpp"
#include "sparse/columns.hpp"

namespace gmrf {

/// The pixels (x, y) with left ≤ x < right and top ≤ y < bottom. It may overhang the image.
struct Box {
  Index left;
  Index top;
  Index right;
  Index bottom;

  [[nodiscard]] Index width() const { return right - left; }
  [[nodiscard]] Index height() const { return bottom - top; }
  [[nodiscard]] Box grown(Index by) const { return {left - by, top - by, right + by, bottom + by}; }
};

/// An image on the scale for which the adaptive prior's constants hold: each channel's known pixels
/// start at 0, and those of the widest span 255 levels.
class Levels : public ImageView {
 public:
  /// @throws InvalidInput if the sizes disagree, a known value is not finite or none is known.
  Levels(const ImageView& image, std::span<const std::uint8_t> missing, Tasks& tasks);

  [[nodiscard]] double at(Index pixel, Index channel) const {
    return (values[pixel * channels + channel] - lowest_[channel]) * gain_;
  }
  /// One level in the image's units.
  [[nodiscard]] double unit() const { return 1 / gain_; }
  [[nodiscard]] double in_units(double level, Index channel) const {
    return level / gain_ + lowest_[channel];
  }
  [[nodiscard]] bool contains(Index x, Index y) const {
    return x >= 0 && x < width && y >= 0 && y < height;
  }

 private:
  std::vector<double> lowest_;
  double gain_ = 1;
};

/// The unknown pixels, numbered in ascending order as the nodes of a field.
class Holes {
 public:
  /// Borrows the image and the mask.
  Holes(const Levels& image, std::span<const std::uint8_t> unknown, Tasks& tasks);

  [[nodiscard]] const Levels& image() const { return image_; }
  [[nodiscard]] const std::vector<Index>& pixels() const { return pixels_; }
  [[nodiscard]] Index size() const { return std::ssize(pixels_); }
  [[nodiscard]] bool has(Index pixel) const { return unknown_[pixel] != 0; }
  /// Only for an unknown pixel.
  [[nodiscard]] Node node(Index pixel) const { return nodes_[pixel]; }

  /// Small disjoint boxes that cover the unknown pixels.
  [[nodiscard]] const std::vector<Box>& patches() const { return patches_; }

 private:
  const Levels& image_;
  std::span<const std::uint8_t> unknown_;
  std::vector<Index> pixels_;
  Buffer<Node> nodes_;
  std::vector<Box> patches_;
};

}  // namespace gmrf
