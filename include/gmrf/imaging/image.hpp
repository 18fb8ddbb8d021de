#pragma once

#include <cstdint>
#include <span>
#include <variant>

#include "gmrf/support/types.hpp"

namespace gmrf {

/// An image to read: row by row, with a pixel's channels together.
/// Pixel y · width + x is at (x, y).
struct ImageView {
  std::variant<std::span<const double>, std::span<const float>, std::span<const std::uint16_t>,
               std::span<const std::uint8_t>>
      values;
  Index height = 0;
  Index width = 0;
  Index channels = 1;
  Index skipped = 0;  ///< Further values after each pixel's channels, such as alpha.
  /// If not 0, the first skipped value is alpha, from 0 for transparent to this for opaque.
  double opaque = 0;

  [[nodiscard]] Index pixel_step() const { return channels + skipped; }
  [[nodiscard]] double at(Index pixel, Index channel) const {
    return std::visit([&](auto all) -> double { return all[pixel * pixel_step() + channel]; },
                      values);
  }
};

}  // namespace gmrf
