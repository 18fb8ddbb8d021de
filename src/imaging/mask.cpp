#include "gmrf/imaging/mask.hpp"

#include <algorithm>
#include <cmath>
#include <mdspan>

#include "gmrf/support/errors.hpp"
#include "imaging/levels.hpp"

namespace gmrf {
namespace {

Mask filled_mask(Index pixels, bool is_marked) {
  Mask mask;
  mask.reserve(pixels);
  prefer_huge_pages(mask.data(), pixels);
  mask.assign(pixels, is_marked ? 1 : 0);
  return mask;
}

/// An image's values by pixel and channel, the skipped ones included.
template <class Value>
auto by_channel(const ImageView& image, std::span<const Value> values) {
  return std::mdspan(values.data(),
                     std::dextents<Index, 2>(image.height * image.width, image.pixel_step()));
}

std::vector<Index> transparent_pixels(const ImageView& image) {
  std::vector<Index> pixels;
  for (Index p = 0; image.opaque != 0 && p < image.height * image.width; ++p) {
    if (image.at(p, image.channels) == 0) pixels.push_back(p);
  }
  return pixels;
}

/// Whatever is painted on a transparent layer or, if inverted, erased from an opaque one.
Mask marks_by_alpha(const ImageView& mask, bool is_inverted) {
  const double background = is_inverted ? mask.opaque : 0;
  Mask marks = filled_mask(mask.height * mask.width, false);
  for (Index p = 0; p < std::ssize(marks); ++p)
    marks[p] = mask.at(p, mask.channels) != background ? 1 : 0;
  return marks;
}

/// The pixels that differ from black or, with `is_on_white`, from each channel's greatest value.
/// The loops stay in the mask's own type, so that they vectorise.
template <class Value>
Mask marks_by_colour(const ImageView& mask, std::span<const Value> all, bool is_on_white,
                     bool is_lossy) {
  const auto values = by_channel(mask, all);
  const Index count = values.extent(0);
  std::vector<Value> greatest(mask.channels);
  for (Index c = 0; c < mask.channels && (is_on_white || is_lossy); ++c) {
    Value most = 0;
    for (Index p = 0; p < count; ++p) most = std::max(most, values[p, c]);
    greatest[c] = most;
  }
  const Value brightest = std::ranges::max(greatest);
  const Value speckle = is_lossy ? brightest / 2 : 0;
  Mask marks = filled_mask(count, is_on_white && brightest == 0);
  std::uint8_t* mark = marks.data();
  for (Index c = 0, channels = mask.channels; c < channels; ++c) {
    const Value background = is_on_white ? greatest[c] : 0;
    for (Index p = 0; p < count; ++p) {
      const Value value = values[p, c];
      const Value distance = std::max(value, background) - std::min(value, background);
      mark[p] |= distance > speckle ? 1 : 0;
    }
  }
  return marks;
}

/// Marks the pixels that have an absent channel, and lists the other values of those it adds.
template <class Value>
void add_absent(const ImageView& image, std::span<const Value> all, const MissingSettings& settings,
                MissingPixels& missing) {
  if (std::integral<Value> && !settings.no_data) return;
  // A code such as −3.4e38 matches an image of floats only after the same rounding.
  using Code = std::conditional_t<std::same_as<Value, float>, float, double>;
  const auto no_data = static_cast<Code>(settings.no_data.value_or(NAN));
  const auto is_present = [&](Code value) { return std::isfinite(value) && value != no_data; };
  const auto values = by_channel(image, all);
  for (Index p = 0; p < values.extent(0); ++p) {
    if (missing.mask[p] != 0 ||
        std::all_of(&values[p, 0], &values[p, 0] + image.channels, is_present))
      continue;
    missing.mask[p] = 1;
    for (Index c = 0; c < image.channels && settings.grow == 0; ++c) {
      if (is_present(values[p, c])) missing.kept.push_back(p * image.channels + c);
    }
  }
}

/// `seeds` and every pixel within `radius` of one. Each run of seeds adds, to each row within
/// reach, the run widened by the disc's chord at that row.
Mask grown_mask(const Mask& seeds, Index height, Index width, Index radius) {
  radius = std::min(radius, width + height);
  Mask result = seeds;
  const std::mdspan target(result.data(), height, width);
  for (Index y = 0; y < height; ++y) {
    const auto row = std::span(seeds).subspan(y * width, width);
    for (auto last = row.begin(); last != row.end();) {
      const auto first = std::find(last, row.end(), 1);
      if (first == row.end()) break;
      last = std::find(first, row.end(), 0);
      for (Index v = std::max<Index>(0, y - radius); v < std::min(height, y + radius + 1); ++v) {
        const auto chord = static_cast<Index>(std::sqrt(radius * radius - (v - y) * (v - y)));
        const Index left = std::max<Index>(0, first - row.begin() - chord);
        const Index right = std::min<Index>(width, last - row.begin() + chord);
        std::fill_n(&target[v, left], right - left, 1);
      }
    }
  }
  return result;
}

}  // namespace

Mask marked_pixels(const ImageView& mask, const MaskSettings& settings) {
  check_image(mask);
  if (const auto& table = settings.colour_table; !table.empty()) {
    std::vector<double> levels = std::visit(
        [](auto all) { return std::vector<double>(all.begin(), all.end()); }, mask.values);
    for (Index k = 0; k < std::ssize(levels); k += mask.pixel_step()) {
      if (levels[k] >= 0 && levels[k] < std::ssize(table))
        levels[k] = std::ranges::max(table[static_cast<Index>(levels[k])]);
    }
    ImageView bright = mask;
    bright.values = std::span<const double>(levels);
    return marked_pixels(bright, {settings.kind, settings.invert});
  }
  const bool is_drawing = settings.kind != MaskKind::numbers;
  for (Index p = 0; is_drawing && mask.opaque != 0 && p < mask.height * mask.width; ++p) {
    if (mask.at(p, mask.channels) == 0) return marks_by_alpha(mask, settings.invert);
  }
  Mask marks = std::visit(
      [&](auto all) {
        return marks_by_colour(mask, all, is_drawing && settings.invert,
                               settings.kind == MaskKind::lossy_drawing);
      },
      mask.values);
  if (!is_drawing && settings.invert) {
    for (std::uint8_t& mark : marks) mark ^= 1;
  }
  return marks;
}

MissingPixels find_missing(const ImageView& image, std::optional<Mask> marked,
                           const MissingSettings& settings) {
  check_image(image, marked.transform([](const Mask& mask) { return std::ssize(mask); }));
  if (settings.grow < 0) throw InvalidInput("the holes cannot grow by a negative distance");
  const bool has_mask = marked.has_value();
  MissingPixels missing{
      .mask = has_mask ? *std::move(marked) : filled_mask(image.height * image.width, false),
      .erased = transparent_pixels(image)};
  if (has_mask) {
    for (std::uint8_t& mark : missing.mask) mark = mark != 0 ? 1 : 0;
  } else {
    for (const Index p : missing.erased) missing.mask[p] = 1;
  }
  std::visit([&](auto all) { add_absent(image, all, settings, missing); }, image.values);
  missing.count_before_growing = count_marked(missing.mask);
  if (settings.grow > 0)
    missing.mask = grown_mask(missing.mask, image.height, image.width, settings.grow);
  if (std::ranges::any_of(missing.erased, [&](Index p) { return missing.mask[p] == 0; }))
    missing.erased.clear();
  return missing;
}

}  // namespace gmrf
