#pragma once

#include <algorithm>
#include <cstdint>
#include <mdspan>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "gmrf/support/types.hpp"
#include "support/format.hpp"
#include "support/memory.hpp"

namespace gmrf::io {

using Bytes = std::vector<unsigned char>;

constexpr double centimetres_per_inch = 2.54;

/// An image as a file holds it: row by row, with a pixel's channels together.
struct Picture {
  /// A PNG chunk that is carried from input to output unread.
  struct Chunk {
    std::string name;
    Bytes data;
  };

  /// Pixels to the inch or, without a unit, only their shape.
  struct Resolution {
    double x = 1;
    double y = 1;
    bool has_unit = false;

    /// Whether it says something, in numbers that every format can hold.
    [[nodiscard]] bool is_usable() const {
      return (has_unit || x != y) && x >= 1 && y >= 1 && x <= UINT16_MAX && y <= UINT16_MAX;
    }
  };

  Index width = 0;
  Index height = 0;
  int colours = 1;         ///< 1 for grey, or 3.
  bool has_alpha = false;  ///< Opacity follows the colours.
  int depth = 8;           ///< Bits in a sample; 32 means floating point.
  /// Of the narrowest type that holds the depth.
  std::variant<Buffer<std::uint8_t>, Buffer<std::uint16_t>, Buffer<float>> samples{};
  std::vector<Chunk> chunks{};  ///< Gamma and primaries.
  Bytes profile{};              ///< An ICC colour profile.
  Bytes exif{};                 ///< From its TIFF header on.
  Resolution resolution{};
  bool is_premultiplied = false;
  int orientation = 1;  ///< Exif's and TIFF's code for how the rows are stored; 1 is upright.

  [[nodiscard]] Index pixels() const { return width * height; }
  [[nodiscard]] int channels() const { return colours + (has_alpha ? 1 : 0); }
  [[nodiscard]] bool is_real() const { return depth == 32; }
  /// White, or opaque.
  [[nodiscard]] std::uint16_t maximum() const { return is_real() ? 1 : (1 << depth) - 1; }
  [[nodiscard]] std::string shape() const { return formatted("{} by {}", width, height); }
  [[nodiscard]] Index sample_bytes() const { return (depth + 7) / 8; }
  [[nodiscard]] Index row_bytes() const { return width * channels() * sample_bytes(); }

  /// Makes room for the samples, which are not yet set.
  void allocate() {
    const Index count = pixels() * channels();
    if (is_real()) {
      samples.emplace<Buffer<float>>(count);
    } else if (depth > 8) {
      samples.emplace<Buffer<std::uint16_t>>(count);
    } else {
      samples.emplace<Buffer<std::uint8_t>>(count);
    }
  }

  /// The samples from row y on, in the machine's byte order.
  [[nodiscard]] const unsigned char* row(Index y) const {
    const void* start = std::visit([](auto& all) -> const void* { return all.data(); }, samples);
    return static_cast<const unsigned char*>(start) + y * row_bytes();
  }
  [[nodiscard]] unsigned char* row(Index y) {
    return const_cast<unsigned char*>(std::as_const(*this).row(y));
  }

  [[nodiscard]] double at(Index p, int channel) const {
    return std::visit([&](auto& all) -> double { return all[p * channels() + channel]; }, samples);
  }

  /// Rounds and clips, unless the samples are real.
  void set(Index p, int channel, double value) {
    if (!is_real()) value = std::clamp<double>(value, 0, maximum()) + 0.5;
    std::visit([&](auto& all) { all[p * channels() + channel] = value; }, samples);
  }
};

/// Real values in the same order as a Picture's samples.
struct Raster {
  Index width = 0;
  Index height = 0;
  int channels = 1;
  std::vector<float> values;

  /// The values by row, column and channel.
  [[nodiscard]] auto view(this auto& self) {
    return std::mdspan(self.values.data(), self.height, self.width, self.channels);
  }
};

}  // namespace gmrf::io
