#include "io/plots/kriging_map.hpp"

#include "geometry/points.hpp"
#include "gmrf/formula/data_frame.hpp"
#include "io/plots/heat_map.hpp"
#include "support/format.hpp"

namespace gmrf::io {
namespace {

/// The longer side of a panel, and the side of a scattered point's dot.
constexpr double panel_pixels = 500;
constexpr double point_pixels = 7;

/// Draws each point as a rectangle: its cell, or a dot.
class Canvas {
 public:
  Canvas(const Extent& x, const Extent& y, const std::array<double, 2>& cell) : x_(x), y_(y) {
    const double longer = std::max(x.width(), y.width());
    const double dot = (longer > 0 ? longer : 1) * point_pixels / panel_pixels;
    mark_ = cell[0] > 0 ? cell : std::array{dot, dot};
    pixel_ = std::max(x.width() + mark_[0], y.width() + mark_[1]) / panel_pixels;
  }

  [[nodiscard]] Raster draw(const MatrixView& points, const std::vector<double>& values) const {
    const Index width = pixels(x_.width(), 0).second;
    const Index height = pixels(y_.width(), 1).second;
    Raster raster{width, height, 1, std::vector<float>(width * height, NAN)};
    for (Index i = 0; i < points.rows; ++i) {
      const auto [left, right] = pixels(points(i, 0) - x_.low, 0);
      const auto [top, bottom] = pixels(y_.high - points(i, 1), 1);
      for (Index y = top; y < bottom; ++y)
        std::fill_n(&raster.view()[y, left, 0], right - left, static_cast<float>(values[i]));
    }
    return raster;
  }

 private:
  /// The pixels that a mark covers along axis d. Marks overlap a little, so that rounding leaves no
  /// seams.
  [[nodiscard]] std::pair<Index, Index> pixels(double offset, int d) const {
    constexpr double overlap = 1.2;
    const Index first = std::lround(offset / pixel_);
    return {first, std::max(first + 1, std::lround((offset + overlap * mark_[d]) / pixel_))};
  }

  Extent x_;
  Extent y_;
  std::array<double, 2> mark_{};
  double pixel_ = 0;
};

}  // namespace

Picture draw_map(const std::vector<MapLayer>& layers, bool has_dates) {
  if (layers.empty()) throw InvalidInput("there is no place to draw a map of");
  Extent x;
  Extent y;
  Extent means;
  Extent sds;
  for (const MapLayer& layer : layers) {
    x.include(column_of(layer.points, 0));
    y.include(column_of(layer.points, 1));
    means.include(layer.mean);
    sds.include(layer.sd);
  }
  const Canvas canvas(x, y, layers.front().cell);
  const std::size_t rows = std::min<std::size_t>(layers.size(), 3);
  std::vector<Picture> panels;
  for (std::size_t row = 0; row < rows; ++row) {
    const MapLayer& layer = layers[row == 0 ? 0 : row * (layers.size() - 1) / (rows - 1)];
    std::string when;
    if (layer.time)
      when =
          has_dates ? " on " + date_text(*layer.time) : formatted(" at time {:.10g}", *layer.time);
    panels.push_back(
        heat_map(canvas.draw(layer.points, layer.mean), means.low, means.high, "mean" + when));
    panels.push_back(heat_map(canvas.draw(layer.points, layer.sd), 0, sds.high, "sd" + when));
  }
  return tile(panels, 2);
}

}  // namespace gmrf::io
