#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "gmrf/support/types.hpp"
#include "support/memory.hpp"

namespace gmrf::io {

/// An image as a file holds it: whole numbers, row by row, with a pixel's channels together.
struct Picture {
  /// A PNG chunk that is carried from input to output unread.
  struct Chunk {
    std::string name;
    std::vector<unsigned char> data;
  };

  Index width = 0;
  Index height = 0;
  int colours = 1;         ///< 1 for grey, or 3.
  bool has_alpha = false;  ///< Opacity follows the colours.
  int depth = 8;           ///< Bits in a sample.
  Buffer<std::uint16_t> samples;
  std::vector<Chunk> chunks;  ///< Colour space, pixel size and orientation.

  [[nodiscard]] Index pixels() const { return width * height; }
  [[nodiscard]] int channels() const { return colours + (has_alpha ? 1 : 0); }
  [[nodiscard]] std::uint16_t maximum() const { return (1 << depth) - 1; }
  [[nodiscard]] std::uint16_t* pixel(Index p) { return &samples[p * channels()]; }
  [[nodiscard]] const std::uint16_t* pixel(Index p) const { return &samples[p * channels()]; }
  [[nodiscard]] bool is_transparent(Index p) const { return has_alpha && pixel(p)[colours] == 0; }
};

/// Real values in the same order as a Picture's samples.
struct Raster {
  Index width = 0;
  Index height = 0;
  int channels = 1;
  std::vector<float> values;
};

}  // namespace gmrf::io
