#include "workflows/inpaint/holes.hpp"

#include <cmath>
#include <limits>
#include <numeric>
#include <string>

#include "gmrf/support/errors.hpp"

namespace gmrf {
namespace {

/// A patch is worked on with a margin of 8. Smaller ones would be mostly margin, and larger ones
/// mostly far from a scratch.
constexpr Index patch_side = 32;

/// The span of an 8-bit photograph.
constexpr double full_span = 255;

constexpr double infinity = std::numeric_limits<double>::infinity();

struct Range {
  double low = infinity;
  double high = -infinity;

  void include(const Range& other) {
    low = std::min(low, other.low);
    high = std::max(high, other.high);
  }
};

Range known_range(const ImageView& image, std::span<const std::uint8_t> missing, Index channel,
                  Index begin, Index end) {
  Range range;
  for (Index pixel = begin; pixel < end; ++pixel) {
    const double value = image.values[pixel * image.channels + channel];
    if ((value >= range.low && value <= range.high) || missing[pixel] != 0) continue;
    if (!std::isfinite(value)) {
      throw InvalidInput("the known pixel in row {} and column {} is not finite",
                         {pixel / image.width, pixel % image.width});
    }
    range.include({value, value});
  }
  return range;
}

void check_sizes(const ImageView& image, Index mask_size) {
  const std::string shape = "the image is " + std::to_string(image.width) + " by " +
                            std::to_string(image.height) + " with " +
                            std::to_string(image.channels) + " channels";
  if (image.height < 1 || image.width < 1 || image.channels < 1) throw InvalidInput(shape);
  const double pixels = static_cast<double>(image.height) * image.width;
  if (pixels > std::numeric_limits<Node>::max()) {
    throw InvalidInput(shape + ", but the most pixels is " +
                       std::to_string(std::numeric_limits<Node>::max()));
  }
  if (pixels * image.channels != std::ssize(image.values)) {
    throw InvalidInput(shape + ", but has " + std::to_string(image.values.size()) + " values");
  }
  if (pixels != mask_size) {
    throw InvalidInput(shape + ", but the mask has " + std::to_string(mask_size) + " values");
  }
}

}  // namespace

Levels::Levels(const ImageView& image, std::span<const std::uint8_t> missing, Tasks& tasks)
    : ImageView(image) {
  const Index count = std::ssize(missing);
  check_sizes(image, count);
  const Index parts = (count + rows_per_task - 1) / rows_per_task;
  std::vector<Range> ranges(channels * parts);
  tasks.for_ranges(count, rows_per_task, [&](Index begin, Index end) {
    for (Index c = 0; c < channels; ++c) {
      ranges[c * parts + begin / rows_per_task] = known_range(image, missing, c, begin, end);
    }
  });
  double span = 0;
  for (Index c = 0; c < channels; ++c) {
    Range range;
    for (Index part = 0; part < parts; ++part) range.include(ranges[c * parts + part]);
    lowest_.push_back(range.low);
    span = std::max(span, range.high - range.low);
  }
  if (lowest_[0] == infinity) {
    throw InvalidInput("every pixel is missing, so there is nothing to fill from");
  }
  if (span == infinity) throw InvalidInput("the differences between known pixels overflow");
  if (full_span / span < infinity) gain_ = full_span / span;
}

Holes::Holes(const Levels& image, std::span<const std::uint8_t> unknown, Tasks& tasks)
    : image_(image), unknown_(unknown), nodes_(unknown.size()) {
  const Index width = image.width;
  std::vector<Index> row_starts(image.height + 1, 0);
  tasks.for_ranges(image.height, patch_side, [&](Index top, Index bottom) {
    for (Index y = top; y < bottom; ++y) {
      row_starts[y + 1] = width - std::ranges::count(unknown.subspan(y * width, width), 0);
    }
  });
  std::partial_sum(row_starts.begin(), row_starts.end(), row_starts.begin());
  pixels_.resize(row_starts.back());

  const Index across = (width + patch_side - 1) / patch_side;
  patches_.assign(across * ((image.height + patch_side - 1) / patch_side),
                  {width, image.height, 0, 0});
  tasks.for_ranges(image.height, patch_side, [&](Index top, Index bottom) {
    for (Index y = top; y < bottom; ++y) {
      for (Index x = 0, node = row_starts[y]; node < row_starts[y + 1]; ++x) {
        if (unknown[y * width + x] == 0) continue;
        nodes_[y * width + x] = static_cast<Node>(node);
        pixels_[node++] = y * width + x;
        Box& box = patches_[y / patch_side * across + x / patch_side];
        box = {std::min(box.left, x), std::min(box.top, y), std::max(box.right, x + 1), y + 1};
      }
    }
  });
  std::erase_if(patches_, [](const Box& box) { return box.right == 0; });
}

}  // namespace gmrf
