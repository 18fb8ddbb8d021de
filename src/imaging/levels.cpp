#include "imaging/levels.hpp"

#include <cmath>

#include "gmrf/support/errors.hpp"
#include "support/constants.hpp"
#include "support/format.hpp"

namespace gmrf {
namespace {

/// The span of an 8-bit photograph.
constexpr double full_span = 255;

/// This many known pixels in a row are compared with as many running extremes, as vectors.
constexpr Index pixels_together = 64;
constexpr Index pixels_per_task = 1 << 18;

struct ValueRange {
  double low = infinity;
  double high = -infinity;

  void include(const ValueRange& other) {
    low = std::min(low, other.low);
    high = std::max(high, other.high);
  }
};

/// A NaN that gets into `low` stays there.
template <class Value>
void widen(const Value* values, Index count, Value* __restrict low, Value* __restrict high) {
  for (Index k = 0; k < count; ++k) {
    const Value value = values[k];
    low[k] = value < low[k] ? value : low[k];
    high[k] = value > high[k] ? value : high[k];
    if constexpr (std::is_floating_point_v<Value>) low[k] = std::isnan(value) ? value : low[k];
  }
}

/// The ranges of the channels over the known pixels from `begin` to `end`.
template <class Value>
void find_ranges(const ImageView& image, const Value* values, std::span<const std::uint8_t> missing,
                 Index begin, Index end, ValueRange* ranges) {
  const Index step = image.pixel_step();
  const Index together = std::min(pixels_together, end - begin);
  std::vector<Value> low(together * step, std::numeric_limits<Value>::max());
  std::vector<Value> high(together * step, std::numeric_limits<Value>::lowest());
  for (Index first = begin; first < end; first += together) {
    const Index count = std::min(together, end - first);
    if (is_clear(missing.subspan(first, count))) {
      widen(values + first * step, count * step, low.data(), high.data());
      continue;
    }
    for (Index k = 0; k < count; ++k) {
      if (missing[first + k] != 0) continue;
      widen(values + (first + k) * step, image.channels, &low[k * step], &high[k * step]);
    }
  }
  bool is_finite = true;
  for (Index k = 0; k < together * step; ++k) {
    if (k % step >= image.channels || low[k] > high[k]) continue;
    is_finite = is_finite && std::isfinite(low[k]) && std::isfinite(high[k]);
    ranges[k % step].include({static_cast<double>(low[k]), static_cast<double>(high[k])});
  }
  for (Index pixel = begin; pixel < end && !is_finite; ++pixel) {
    for (Index c = 0; c < image.channels && missing[pixel] == 0; ++c) {
      if (std::isfinite(image.at(pixel, c))) continue;
      throw InvalidInput("the known pixel in row {} and column {} is not finite",
                         {pixel / image.width, pixel % image.width});
    }
  }
}

}  // namespace

void check_image(const ImageView& image, std::optional<Index> mask_size) {
  const auto require = [&](bool holds, std::string_view fault) {
    if (holds) return;
    throw InvalidInput(formatted(
        "the image is {} by {} with {} channels{}{}", image.width, image.height, image.channels,
        image.skipped == 0 ? "" : formatted(" and {} to skip", image.skipped), fault));
  };
  require(image.height >= 1 && image.width >= 1 && image.channels >= 1 && image.skipped >= 0, "");
  require(image.opaque == 0 || image.skipped > 0, ", but its alpha must be skipped");
  const double pixels = static_cast<double>(image.height) * image.width;
  constexpr Node most = std::numeric_limits<Node>::max();
  require(pixels <= most, formatted(", but the most pixels is {}", most));
  const Index count = std::visit([](auto values) { return std::ssize(values); }, image.values);
  require(pixels * (static_cast<double>(image.channels) + image.skipped) == count,
          formatted(", but has {} values", count));
  if (mask_size)
    require(pixels == *mask_size, formatted(", but the mask has {} values", *mask_size));
}

Levels::Levels(const ImageView& image, std::span<const std::uint8_t> missing, Tasks& tasks)
    : ImageView(image) {
  const Index count = std::ssize(missing);
  check_image(image, count);
  const Index parts = (count + pixels_per_task - 1) / pixels_per_task;
  std::vector<ValueRange> ranges(parts * channels);
  tasks.for_ranges(count, pixels_per_task, [&](Index begin, Index end) {
    ValueRange* own = &ranges[begin / pixels_per_task * channels];
    std::visit([&](auto all) { find_ranges(image, all.data(), missing, begin, end, own); }, values);
  });
  double span = 0;
  for (Index c = 0; c < channels; ++c) {
    ValueRange range;
    for (Index part = 0; part < parts; ++part) range.include(ranges[part * channels + c]);
    lowest_.push_back(range.low);
    span = std::max(span, range.high - range.low);
  }
  if (lowest_[0] == infinity) {
    throw InvalidInput("every pixel is missing, so there is nothing to fill from");
  }
  if (span == infinity) throw InvalidInput("the differences between known pixels overflow");
  if (span > 0 && full_span / span < infinity) gain_ = full_span / span;
}

void Levels::read(const Box& box, Index channel, double* target, Index row_step) const {
  const auto read_from = [&, lowest = lowest_[channel], gain = gain_, step = pixel_step(),
                          count = box.width()](auto all) {
    // The rows lie far apart, so their cache misses overlap only if all are asked for at once.
    constexpr Index per_line = 64 / sizeof(all[0]);
    for (Index y = box.top; y < box.bottom && channel == 0; ++y) {
      const Index first = (y * width + box.left) * step;
      for (Index k = first + count * step - 1; k > first; k -= per_line)
        __builtin_prefetch(&all[k]);
      __builtin_prefetch(&all[first]);
    }
    for (Index y = box.top; y < box.bottom; ++y, target += row_step) {
      const auto* source = &all[(y * width + box.left) * step + channel];
      for (Index k = 0; k < count; ++k) target[k] = (source[k * step] - lowest) * gain;
    }
  };
  std::visit(read_from, values);
}

}  // namespace gmrf
