#include "cli/inpaint/side_by_side.hpp"

#include <array>

#include "io/plots/heat_map.hpp"

namespace gmrf::cli {
namespace {

/// Magenta, which few photographs have.
constexpr std::array<std::uint8_t, 3> hole_colour{255, 0, 255};

/// A small image is enlarged towards this size, which is that of the sd's scale.
constexpr Index panel_side = 400;

io::Raster enlarged(const io::Raster& raster, Index zoom) {
  io::Raster result{zoom * raster.width, zoom * raster.height, raster.channels, {}};
  result.values.reserve(zoom * zoom * raster.values.size());
  for (Index y = 0; y < result.height; ++y) {
    for (Index x = 0; x < result.width; ++x) {
      const float* pixel = &raster.values[(y / zoom * raster.width + x / zoom) * raster.channels];
      result.values.insert(result.values.end(), pixel, pixel + raster.channels);
    }
  }
  return result;
}

}  // namespace

io::Picture side_by_side(const Source& source, const Mask& missing, const Inpainting& result,
                         const io::Raster& sd) {
  const ImageView& image = source.image;
  std::vector<double> filled(missing.size() * image.channels);
  for (Index k = 0; k < std::ssize(filled); ++k)
    filled[k] = image.at(k / image.channels, k % image.channels);
  result.paste(result.mean, filled);
  const auto [low, high] = source.white > 0 ? std::ranges::minmax_result<double>{0, source.white}
                                            : std::ranges::minmax(filled);
  const double gain = high > low ? 255 / (high - low) : 0;
  const Index zoom = std::max<Index>(1, panel_side / std::max(image.width, image.height));
  std::vector<io::Picture> panels(3, io::heat_map(enlarged(sd, zoom)));
  io::Picture& before = panels[0];
  io::Picture& after = panels[1];
  std::fill_n(before.row(0), before.height * before.row_bytes(), before.maximum());
  after = before;
  for (Index k = 0; k < zoom * zoom * std::ssize(missing); ++k) {
    const Index x = k % (zoom * image.width);
    const Index y = k / (zoom * image.width);
    const Index p = y / zoom * image.width + x / zoom;
    const Index place = y * before.width + x;
    for (int c = 0; c < 3; ++c) {
      const Index shown = image.channels == 3 ? c : 0;
      before.set(place, c, missing[p] != 0 ? hole_colour[c] : gain * (image.at(p, shown) - low));
      after.set(place, c, gain * (filled[p * image.channels + shown] - low));
    }
  }
  return io::tile(panels, 3);
}

}  // namespace gmrf::cli
