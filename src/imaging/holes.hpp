// Which pixels of an image are unknown, and where they lie.
#pragma once

#include <bit>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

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

/// A set of pixels in the 5 × 5 square around one, with a bit for each, row by row.
using Neighbours = std::uint32_t;
constexpr int square_side = 5;

/// The bit of the pixel that lies dx to the right and dy below.
[[nodiscard]] constexpr int neighbour_bit(int dx, int dy) {
  return square_side * (dy + 2) + dx + 2;
}

/// Whether every value is zero. It does not stop early, so that it vectorises.
[[nodiscard]] inline bool is_clear(std::span<const std::uint8_t> mask) {
  std::uint8_t any = 0;
  for (const std::uint8_t value : mask) any |= value;
  return any == 0;
}

/// The number of ones in a mask of zeros and ones. A sum of 32 bits vectorises best.
[[nodiscard]] inline Index count_marked(std::span<const std::uint8_t> mask) {
  return std::accumulate(mask.begin(), mask.end(), std::uint32_t{0});
}

/// The unknown pixels, numbered in ascending order as the nodes of a field. A known pixel costs
/// little more than a bit.
class Holes {
 public:
  Holes(Index height, Index width, std::span<const std::uint8_t> unknown, Tasks& tasks);

  [[nodiscard]] Index height() const { return height_; }
  [[nodiscard]] Index width() const { return width_; }
  [[nodiscard]] bool contains(Index x, Index y) const {
    return x >= 0 && x < width_ && y >= 0 && y < height_;
  }

  [[nodiscard]] const std::vector<Index>& pixels() const { return pixels_; }
  [[nodiscard]] Index size() const { return std::ssize(pixels_); }

  /// The first node at or after (x, y), which may lie two pixels outside the image.
  [[nodiscard]] Node node_from(Index x, Index y) const {
    const std::size_t bit = bit_of(x, y);
    return nodes_before_[bit / word_bits] +
           std::popcount(words_[bit / word_bits] & lowest_bits(bit % word_bits));
  }

  /// The unknown pixels around a node, itself included.
  [[nodiscard]] Neighbours neighbours(Index node) const { return neighbours_[node]; }

  /// Small disjoint boxes that cover the unknown pixels, none with a side above patch_side.
  [[nodiscard]] const std::vector<Box>& patches() const { return patches_; }

  /// A patch is worked on with a margin of 8. Smaller ones would be mostly margin, and larger ones
  /// mostly far from a scratch.
  static constexpr Index patch_side = 32;

 private:
  static constexpr Index word_bits = 64;

  [[nodiscard]] static std::uint64_t lowest_bits(Index count) {
    return (std::uint64_t{1} << count) - 1;
  }
  [[nodiscard]] std::size_t bit_of(Index x, Index y) const {
    return ((y + 2) * row_words_ + 1) * word_bits + x;
  }
  /// The bits of the pixels from (x, y) on, the first lowest.
  [[nodiscard]] std::uint64_t bits_from(Index x, Index y) const;
  void mark_row(Index y, std::span<const std::uint8_t> unknown);
  void list_row(Index y);
  [[nodiscard]] Box patch_at(Index left, Index top) const;

  Index height_;
  Index width_;
  Index row_words_;
  /// A bit for each pixel, with a clear word before each row and two clear rows above and below.
  Buffer<std::uint64_t> words_;
  Buffer<Node> nodes_before_;  ///< For each word.
  std::vector<Index> pixels_;
  Buffer<Neighbours> neighbours_;
  std::vector<Box> patches_;
};

}  // namespace gmrf
