#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "gmrf/support/types.hpp"
#include "support/memory.hpp"

namespace gmrf::io {

using Bytes = std::vector<unsigned char>;

/// An image as a file holds it: row by row, with a pixel's channels together.
struct Picture {
  /// A PNG chunk that is carried from input to output unread.
  struct Chunk {
    std::string name;
    Bytes data;
  };

  Index width = 0;
  Index height = 0;
  int colours = 1;         ///< 1 for grey, or 3.
  bool has_alpha = false;  ///< Opacity follows the colours.
  int depth = 8;           ///< Bits in a sample; 32 means floating point.
  Buffer<std::uint16_t> samples;
  std::vector<Chunk> chunks;  ///< Gamma, primaries and pixel size.
  Buffer<float> reals{};      ///< In place of `samples`, at a depth of 32.
  Bytes profile{};            ///< An ICC colour profile.
  Bytes exif{};               ///< From its TIFF header on.
  bool is_premultiplied = false;
  int orientation = 1;  ///< Exif's and TIFF's code for how the rows are stored; 1 is upright.

  [[nodiscard]] Index pixels() const { return width * height; }
  [[nodiscard]] int channels() const { return colours + (has_alpha ? 1 : 0); }
  [[nodiscard]] bool is_real() const { return depth == 32; }
  /// White, or opaque.
  [[nodiscard]] std::uint16_t maximum() const { return is_real() ? 1 : (1 << depth) - 1; }
  [[nodiscard]] std::string shape() const {
    return std::to_string(width) + " by " + std::to_string(height);
  }
  [[nodiscard]] std::uint16_t* pixel(Index p) { return &samples[p * channels()]; }
  [[nodiscard]] const std::uint16_t* pixel(Index p) const { return &samples[p * channels()]; }
  [[nodiscard]] bool is_transparent(Index p) const { return has_alpha && at(p, colours) == 0; }

  [[nodiscard]] double at(Index p, int channel) const {
    return is_real() ? reals[p * channels() + channel] : pixel(p)[channel];
  }

  /// Rounds and clips, unless the samples are real.
  void set(Index p, int channel, double value) {
    if (is_real()) {
      reals[p * channels() + channel] = static_cast<float>(value);
    } else {
      pixel(p)[channel] = std::lround(std::clamp<double>(value, 0, maximum()));
    }
  }
};

/// Real values in the same order as a Picture's samples.
struct Raster {
  Index width = 0;
  Index height = 0;
  int channels = 1;
  std::vector<float> values;
};

}  // namespace gmrf::io
