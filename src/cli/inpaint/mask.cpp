#include "cli/inpaint/source.hpp"
#include "io/geo_raster.hpp"

namespace gmrf::cli {
namespace {

void require_size(const io::InputFile& file, Index width, Index height, const ImageView& image) {
  if (width == image.width && height == image.height) return;
  file.refuse("the mask is " + std::to_string(width) + " by " + std::to_string(height) +
              ", but the image is " + std::to_string(image.width) + " by " +
              std::to_string(image.height));
}

/// The pixels that are neither black nor transparent, or the strokes of a layer that has only black
/// ones. Compression speckles a JPEG's black, so there it reaches half way to the brightest value.
Mask marks_of(const io::Picture& picture, bool is_lossy) {
  const double black = is_lossy ? std::ranges::max(picture.samples) / 2.0 : 0;
  Mask marks(picture.pixels());
  if (picture.channels() == 1 &&
      !picture.is_real()) {  // The usual kind, in a loop that vectorises.
    const auto level = static_cast<std::uint16_t>(black);
    std::ranges::transform(picture.samples, marks.begin(),
                           [level](std::uint16_t sample) { return sample > level ? 1 : 0; });
    return marks;
  }
  for (Index p = 0; p < picture.pixels(); ++p) {
    bool is_lit = false;
    for (int c = 0; c < picture.colours; ++c) is_lit = is_lit || std::abs(picture.at(p, c)) > black;
    marks[p] = is_lit && !picture.is_transparent(p) ? 1 : 0;
  }
  if (!picture.has_alpha || std::ranges::count(marks, 1) > 0) return marks;
  Mask strokes(picture.pixels());
  for (Index p = 0; p < picture.pixels(); ++p) strokes[p] = picture.is_transparent(p) ? 0 : 1;
  return std::ranges::count(strokes, 0) > 0 ? strokes : marks;
}

/// The cells that have a value other than zero.
Mask marks_of(const io::GeoRaster& raster, const Options& options) {
  const Buffer<double> values = raster.read(options);
  Mask marks(raster.width * raster.height, 0);
  for (Index k = 0; k < std::ssize(values); ++k) {
    if (std::abs(values[k]) > 0) marks[k / raster.bands] = 1;
  }
  return marks;
}

}  // namespace

Mask read_mask(const InpaintArguments& arguments, const ImageView& image, const Options& options) {
  const io::InputFile file(arguments.mask);
  Mask marks;
  if (io::is_raster(file)) {
    const io::GeoRaster raster(file);
    require_size(file, raster.width, raster.height, image);
    marks = marks_of(raster, options);
  } else {
    const io::Picture picture = io::read_picture(file, options);
    require_size(file, picture.width, picture.height, image);
    marks = marks_of(picture, io::format_of(file) == io::PictureFormat::jpeg);
  }
  if (arguments.invert_mask) {
    for (std::uint8_t& mark : marks) mark = 1 - mark;
  }
  return marks;
}

void grow(Mask& mask, const ImageView& image, Index radius) {
  if (radius == 0) return;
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

}  // namespace gmrf::cli
