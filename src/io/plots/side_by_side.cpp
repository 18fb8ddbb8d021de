#include "io/plots/side_by_side.hpp"

#include <array>

#include "io/plots/heat_map.hpp"

namespace gmrf::io {
namespace {

/// Magenta, which few photographs have.
constexpr std::array<std::uint8_t, 3> hole_colour{255, 0, 255};

/// A small image is enlarged towards this size, which is that of the sd's scale.
constexpr Index panel_side = 400;

Raster enlarged(const Raster& raster, Index zoom) {
  Raster result{zoom * raster.width, zoom * raster.height, raster.channels, {}};
  result.values.reserve(zoom * zoom * raster.values.size());
  const auto source = raster.view();
  for (Index y = 0; y < result.height; ++y) {
    for (Index x = 0; x < result.width; ++x)
      result.values.append_range(std::span(&source[y / zoom, x / zoom, 0], raster.channels));
  }
  return result;
}

}  // namespace

Picture side_by_side(const ImageView& image, double white, const Mask& missing,
                     const Inpainting& result, const Raster& sd) {
  std::vector<double> filled(missing.size() * image.channels);
  for (Index k = 0; k < std::ssize(filled); ++k)
    filled[k] = image.at(k / image.channels, k % image.channels);
  result.paste(result.mean, filled);
  const auto [low, high] =
      white > 0 ? std::ranges::minmax_result<double>{0, white} : std::ranges::minmax(filled);
  const double gain = high > low ? 255 / (high - low) : 0;
  const Index zoom = std::max<Index>(1, panel_side / std::max(image.width, image.height));
  std::vector<Picture> panels(3, heat_map(enlarged(sd, zoom)));
  Picture& before = panels[0];
  Picture& after = panels[1];
  std::fill_n(before.row(0), before.height * before.row_bytes(), before.maximum());
  after = before;
  const std::mdspan fill(filled.data(), image.height, image.width, image.channels);
  for (Index y = 0; y < zoom * image.height; ++y) {
    for (Index x = 0; x < zoom * image.width; ++x) {
      const Index p = y / zoom * image.width + x / zoom;
      for (int c = 0; c < 3; ++c) {
        const Index shown = image.channels == 3 ? c : 0;
        before.set(y * before.width + x, c,
                   missing[p] != 0 ? hole_colour[c] : gain * (image.at(p, shown) - low));
        after.set(y * after.width + x, c, gain * (fill[y / zoom, x / zoom, shown] - low));
      }
    }
  }
  return tile(panels, 3);
}

}  // namespace gmrf::io
