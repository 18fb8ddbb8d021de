#include "imaging/holes.hpp"

#include <bit>

namespace gmrf {

Holes::Holes(Index height, Index width, std::span<const std::uint8_t> unknown, Tasks& tasks)
    : height_(height),
      width_(width),
      row_words_(1 + (width + word_bits - 1) / word_bits),
      words_((height + 4) * row_words_ + 1, 0),
      nodes_before_(words_.size()) {
  const auto for_rows = [&](const auto& body) {
    tasks.for_ranges(height, 1 + rows_per_task / width, [&](Index top, Index bottom) {
      for (Index y = top; y < bottom; ++y) body(y);
    });
  };
  for_rows([&](Index y) { mark_row(y, unknown.subspan(y * width, width)); });
  Node count = 0;
  for (std::size_t k = 0; k < words_.size(); ++k) {
    nodes_before_[k] = count;
    if (words_[k] != 0) count += std::popcount(words_[k]);
  }
  pixels_.resize(count);
  neighbours_.resize(count);
  for_rows([&](Index y) { list_row(y); });
  for (Index top = 0; top < height; top += patch_side) {
    for (Index left = 0; left < width; left += patch_side) {
      if (const Box patch = patch_at(left, top); patch.height() > 0) patches_.push_back(patch);
    }
  }
}

std::uint64_t Holes::bits_from(Index x, Index y) const {
  const std::size_t bit = bit_of(x, y);
  const std::uint64_t* word = &words_[bit / word_bits];
  // Two shifts, since one by the whole width of a word is undefined.
  return word[0] >> bit % word_bits | word[1] << 1 << (word_bits - 1 - bit % word_bits);
}

void Holes::mark_row(Index y, std::span<const std::uint8_t> unknown) {
  for (Index left = 0; left < width_; left += word_bits) {
    const auto part = unknown.subspan(left, std::min(word_bits, width_ - left));
    if (is_clear(part)) continue;
    std::uint64_t word = 0;
    for (std::size_t k = 0; k < part.size(); ++k) word |= std::uint64_t{part[k] != 0} << k;
    words_[bit_of(left, y) / word_bits] = word;
  }
}

void Holes::list_row(Index y) {
  Node node = node_from(0, y);
  for (Index left = 0; left < width_; left += word_bits) {
    for (std::uint64_t rest = bits_from(left, y); rest != 0; rest &= rest - 1, ++node) {
      const Index x = left + std::countr_zero(rest);
      pixels_[node] = y * width_ + x;
      Neighbours around = 0;
      for (int dy = -2; dy <= 2; ++dy) {
        around |= (bits_from(x - 2, y + dy) & lowest_bits(square_side)) << neighbour_bit(-2, dy);
      }
      neighbours_[node] = around;
    }
  }
}

Box Holes::patch_at(Index left, Index top) const {
  Box patch{0, height_, 0, 0};
  std::uint64_t columns = 0;
  for (Index y = top; y < std::min(height_, top + patch_side); ++y) {
    const std::uint64_t row = bits_from(left, y) & lowest_bits(patch_side);
    if (row == 0) continue;
    columns |= row;
    patch.top = std::min(patch.top, y);
    patch.bottom = y + 1;
  }
  patch.left = left + std::countr_zero(columns);
  patch.right = left + word_bits - std::countl_zero(columns);
  return patch;
}

}  // namespace gmrf
