#include "cli/inpaint/mask.hpp"

#include <array>
#include <cmath>
#include <iostream>
#include <numeric>

#include "gmrf/support/errors.hpp"
#include "io/gis/geo_raster.hpp"

namespace gmrf::cli {
namespace {

/// A mask that hides more than this share of the pixels was probably drawn the other way round.
constexpr double suspicious_share = 0.8;

/// Whatever is painted on a transparent layer or, if inverted, erased from an opaque one.
Mask marks_by_alpha(const io::Picture& picture, bool is_inverted) {
  const double background = is_inverted ? picture.maximum() : 0;
  Mask marks(picture.pixels());
  for (Index p = 0; p < picture.pixels(); ++p) {
    marks[p] = picture.at(p, picture.colours) != background ? 1 : 0;
  }
  return marks;
}

/// The pixels that differ from the background. That is black or, if inverted, has each colour's
/// greatest value. Compression speckles a JPEG's background, so there it reaches half way.
template <class Sample>
Mask marks_by_colour(const io::Picture& picture, const Buffer<Sample>& samples, bool is_inverted,
                     bool is_lossy) {
  const Index step = picture.channels();
  const Index count = picture.pixels();
  std::array<Sample, 3> greatest{};
  for (int c = 0; c < picture.colours && (is_inverted || is_lossy); ++c) {
    Sample most = 0;
    for (Index p = 0; p < count; ++p) most = std::max(most, samples[p * step + c]);
    greatest[c] = most;
  }
  const Sample brightest = std::ranges::max(greatest);
  const Sample speckle = is_lossy ? brightest / 2 : 0;
  Mask marks(count, is_inverted && brightest == 0 ? 1 : 0);
  for (int c = 0; c < picture.colours; ++c) {
    const Sample background = is_inverted ? greatest[c] : 0;
    const Sample* values = &samples[c];
    std::uint8_t* mark = marks.data();
    for (Index p = 0; p < count; ++p) {
      const Sample value = values[p * step];
      const Sample distance = std::max(value, background) - std::min(value, background);
      mark[p] |= distance > speckle ? 1 : 0;
    }
  }
  return marks;
}

Mask marks_of(const io::Picture& picture, bool is_inverted, bool is_lossy) {
  for (Index p = 0; picture.has_alpha && p < picture.pixels(); ++p) {
    if (picture.is_transparent(p)) return marks_by_alpha(picture, is_inverted);
  }
  return std::visit(
      [&](const auto& all) { return marks_by_colour(picture, all, is_inverted, is_lossy); },
      picture.samples);
}

/// The cells that have a value other than zero or, if inverted, the rest.
Mask marks_of(const io::GeoRaster& raster, bool is_inverted, const Options& options) {
  const Buffer<double> values = raster.read(options);
  Mask marks(raster.width * raster.height, is_inverted ? 1 : 0);
  for (Index k = 0; k < std::ssize(values); ++k) {
    if (std::abs(values[k]) > 0) marks[k / raster.bands] = is_inverted ? 0 : 1;
  }
  return marks;
}

/// The pixels with a channel that is not finite, or an empty mask if the values are integers.
Mask not_finite(const ImageView& image) {
  if (!std::holds_alternative<std::span<const float>>(image.values) &&
      !std::holds_alternative<std::span<const double>>(image.values)) {
    return {};
  }
  Mask gaps(image.width * image.height, 0);
  for (Index p = 0; p < std::ssize(gaps); ++p) {
    for (Index c = 0; c < image.channels; ++c) {
      if (!std::isfinite(image.at(p, c))) gaps[p] = 1;
    }
  }
  return gaps;
}

void remark_on_mask(const InpaintArguments& arguments, const Mask& missing) {
  const Index hidden = count_of(missing);
  const std::string name =
      io::InputFile::name_of(arguments.mask.empty() ? arguments.image : arguments.mask);
  const std::string hint = arguments.mask.empty()  ? ""
                           : arguments.invert_mask ? "; is --invert-mask meant?"
                                                   : "; if zero marks the holes, use --invert-mask";
  if (hidden == std::ssize(missing)) throw InvalidInput(name + ": every pixel is missing" + hint);
  if (hidden == 0 && arguments.settings.noise == 0) {
    if (arguments.mask.empty()) {
      throw InvalidInput(name + ": no pixel is transparent or without data, so it needs a mask");
    }
    std::cerr << "gmrf: note: " << name << " marks no pixel as missing\n";
  }
  if (!hint.empty() && hidden > suspicious_share * missing.size()) {
    std::cerr << "gmrf: note: " << name << " hides " << 100 * hidden / std::ssize(missing)
              << "% of the image" << hint << '\n';
  }
}

/// Adds every pixel within `radius` of a marked one.
void grow(Mask& mask, const ImageView& image, Index radius) {
  const Index width = image.width;
  radius = std::min(radius, width + image.height);
  const Mask seeds = mask;
  // Each run of marked pixels adds, to each row within reach, the run widened by the disc's chord.
  for (Index y = 0; y < image.height; ++y) {
    const auto row = seeds.begin() + y * width;
    for (auto last = row; last != row + width;) {
      const auto first = std::find(last, row + width, 1);
      last = std::find(first, row + width, 0);
      const Index bottom = first == last ? 0 : std::min(image.height, y + radius + 1);
      for (Index v = std::max<Index>(0, y - radius); v < bottom; ++v) {
        const auto chord = static_cast<Index>(std::sqrt(radius * radius - (v - y) * (v - y)));
        std::fill(mask.begin() + v * width + std::max<Index>(0, first - row - chord),
                  mask.begin() + v * width + std::min<Index>(width, last - row + chord), 1);
      }
    }
  }
}

}  // namespace

Index count_of(const Mask& mask) {
  return std::accumulate(mask.begin(), mask.end(),
                         std::uint32_t{0});  // Narrow sums vectorise best.
}

Marks read_marks(const InpaintArguments& arguments, const Options& options) {
  const io::InputFile file(arguments.mask);
  if (io::is_raster(file)) {
    const io::GeoRaster raster(file);
    return {raster.width, raster.height, marks_of(raster, arguments.invert_mask, options)};
  }
  const io::Picture picture = io::read_picture(file, options);
  const bool is_lossy = io::format_of(file) == io::PictureFormat::jpeg;
  return {picture.width, picture.height, marks_of(picture, arguments.invert_mask, is_lossy)};
}

Masks find_holes(const Source& source, std::optional<Marks> marks,
                 const InpaintArguments& arguments) {
  const ImageView& image = source.image;
  if (marks && (marks->width != image.width || marks->height != image.height)) {
    throw InvalidInput(io::InputFile::name_of(arguments.mask) + ": the mask is " +
                       std::to_string(marks->width) + " by " + std::to_string(marks->height) +
                       ", but the image is " + std::to_string(image.width) + " by " +
                       std::to_string(image.height));
  }
  Mask missing = marks ? std::move(marks->mask) : source.transparent_pixels();
  Mask incomplete = not_finite(image);
  for (std::size_t p = 0; p < incomplete.size(); ++p) {
    incomplete[p] &= 1 - missing[p];
    missing[p] |= incomplete[p];
  }
  remark_on_mask(arguments, missing);
  if (arguments.grow > 0) grow(missing, image, arguments.grow);
  if (arguments.grow > 0 || arguments.settings.noise > 0) incomplete.clear();
  return {std::move(missing), std::move(incomplete)};
}

}  // namespace gmrf::cli
