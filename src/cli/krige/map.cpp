#include "cli/krige/map.hpp"

#include <cmath>

#include "cli/krige/given_mesh.hpp"
#include "gmrf/geometry/grid.hpp"
#include "io/plots/heat_map.hpp"
#include "support/messages.hpp"

namespace gmrf::cli {
namespace {

/// The longer side of a panel, and the most times that get a row of panels.
constexpr double panel_pixels = 500;
constexpr Index most_times = 3;

/// A predicted map has this many cells along its longer side.
constexpr double predicted_cells = 250;

/// Sites are drawn as cells if they fill this share of their grid, and as dots this wide if not.
constexpr double least_occupancy = 0.05;
constexpr double dot_pixels = 7;

constexpr int time_digits = 10;

using Rows = std::vector<Index>;

/// At most most_times of `items`, evenly spread and with both ends.
template <class Item>
std::vector<Item> a_few_of(const std::vector<Item>& items) {
  if (std::ssize(items) <= most_times) return items;
  std::vector<Item> chosen(most_times);
  for (Index k = 0; k < most_times; ++k)
    chosen[k] = items[k * (items.size() - 1) / (most_times - 1)];
  return chosen;
}

/// The sites of each row of panels: those nearest to one knot in time.
std::vector<Rows> rows_by_time(const Sites& sites, const std::vector<double>& knots) {
  std::vector<double> borders;
  for (std::size_t k = 1; k < knots.size(); ++k) borders.push_back((knots[k - 1] + knots[k]) / 2);
  std::vector<Rows> groups(borders.size() + 1);
  for (Index i = 0; i < sites.size(); ++i) {
    groups[knots.empty() ? 0 : std::ranges::lower_bound(borders, sites.times[i]) - borders.begin()]
        .push_back(i);
  }
  std::erase_if(groups, [](const Rows& group) { return group.empty(); });
  return a_few_of(groups);
}

/// Draws each site as a rectangle.
class Canvas {
 public:
  Canvas(const Sites& sites, const std::optional<Grid>& grid)
      : sites_(sites), x_(sites.axis(0)), y_(sites.axis(1)) {
    const double longer = std::max(x_.width(), y_.width());
    const auto mark = [&](int d, const Extent& extent) {
      return grid ? extent.width() / (grid->axis(d).size() - 1)
                  : (longer > 0 ? longer : 1) * dot_pixels / panel_pixels;
    };
    mark_ = {mark(0, x_), mark(1, y_)};
    pixel_ = std::max(x_.width() + mark_[0], y_.width() + mark_[1]) / panel_pixels;
  }

  [[nodiscard]] io::Raster draw(const std::vector<double>& values, const Rows& rows) const {
    const Index width = pixels(x_.width(), 0).second;
    const Index height = pixels(y_.width(), 1).second;
    io::Raster raster{width, height, 1, std::vector<float>(width * height, NAN)};
    for (const Index i : rows) {
      const auto [left, right] = pixels(sites_.axis(0)[i] - x_.low, 0);
      const auto [top, bottom] = pixels(y_.high - sites_.axis(1)[i], 1);
      for (Index y = top; y < bottom; ++y)
        std::fill_n(&raster.values[y * width + left], right - left, static_cast<float>(values[i]));
    }
    return raster;
  }

 private:
  /// Those that a mark covers along axis d. Marks overlap a little, so rounding leaves no seams.
  [[nodiscard]] std::pair<Index, Index> pixels(double offset, int d) const {
    constexpr double overlap = 1.2;
    const Index first = std::lround(offset / pixel_);
    return {first, std::max(first + 1, std::lround((offset + overlap * mark_[d]) / pixel_))};
  }

  const Sites& sites_;
  Extent x_;
  Extent y_;
  std::array<double, 2> mark_{};
  double pixel_ = 0;
};

std::optional<Grid> grid_under(const Sites& sites) {
  return Grid::through(sites.view().points, static_cast<Index>(sites.size() / least_occupancy));
}

io::Picture draw_sites(const Sites& sites, const Prediction& prediction,
                       const std::vector<double>& knots) {
  const Canvas canvas(sites, grid_under(sites));
  const Extent means(prediction.mean);
  const Extent sds(prediction.sd);
  std::vector<io::Picture> panels;
  for (const Rows& rows : rows_by_time(sites, knots)) {
    const std::string when =
        knots.empty() ? ""
                      : " at time " + number_text(sites.times[rows[rows.size() / 2]], time_digits);
    panels.push_back(
        io::heat_map(canvas.draw(prediction.mean, rows), means.low, means.high, "mean" + when));
    panels.push_back(io::heat_map(canvas.draw(prediction.sd, rows), 0, sds.high, "sd" + when));
  }
  return io::tile(panels, 2);
}

std::vector<double> spread_over(const Extent& extent, double step) {
  const Index steps = step > 0 ? std::lround(extent.width() / step) : 0;
  std::vector<double> places{extent.low};
  for (Index k = 1; k <= steps; ++k)
    places.push_back(std::lerp(extent.low, extent.high, static_cast<double>(k) / steps));
  return places;
}

}  // namespace

io::Picture draw_map(const Kriging& kriging, const Sites& sites, const Prediction& prediction,
                     const std::optional<Mesh>& mesh, const Options& options) {
  const std::vector<double>& knots = kriging.summary().times;
  if (!sites.covariates.empty() || grid_under(sites)) return draw_sites(sites, prediction, knots);
  const Extent x(sites.axis(0));
  const Extent y(sites.axis(1));
  const double step = std::max(x.width(), y.width()) / predicted_cells;
  std::vector<double> times = sites.times;
  std::ranges::sort(times);
  times.erase(std::unique(times.begin(), times.end()), times.end());
  times = a_few_of(times);
  Sites cells = all_combinations(spread_over(x, step), spread_over(y, step), times);
  if (mesh) cells = cells.without(outside(*mesh, cells, options));
  if (cells.size() == 0) return draw_sites(sites, prediction, knots);
  return draw_sites(cells, kriging.predict(cells.view()), times);
}

}  // namespace gmrf::cli
