#include "recipes/krige/targets.hpp"

#include <algorithm>
#include <charconv>
#include <ranges>

#include "gmrf/geometry/sphere.hpp"
#include "support/format.hpp"

namespace gmrf::kriging {
namespace {

/// What a prediction holds for each place at its peak, roughly.
constexpr double bytes_per_prediction = 400;

/// A map that is predicted anew has this many cells along its longer side.
constexpr double cells_across_map = 250;

/// Places are the cells of a map if they fill this share of a grid.
constexpr double least_map_occupancy = 0.05;

/// The same points, in one piece on the sphere.
MatrixView unwrapped(const MatrixView& points, Domain domain) {
  if (domain != Domain::sphere) return points;
  std::vector<double> columns = unwrap_longitudes(column_of(points, 0));
  columns.append_range(column_of(points, 1));
  return owning_matrix(std::move(columns), points.rows);
}

/// Every combination that lies on any `mesh`, x running fastest. `times` may be empty.
Places combinations(std::span<const double> xs, std::span<const double> ys,
                    std::span<const double> times, const std::optional<Mesh>& mesh,
                    const Options& options) {
  const std::size_t at_a_time = xs.size() * ys.size();
  const std::size_t count = at_a_time * std::max<std::size_t>(times.size(), 1);
  std::vector<double> points(2 * count);
  std::vector<double> when;
  for (std::size_t i = 0; i < count; ++i) {
    points[i] = xs[i % xs.size()];
    points[count + i] = ys[i / xs.size() % ys.size()];
    if (!times.empty()) when.push_back(times[i / at_a_time]);
  }
  Places all{owning_matrix(std::move(points), count), {}, owning_matrix(std::move(when), count)};
  if (!mesh) return all;
  std::vector<Index> inside;
  std::ranges::set_difference(std::views::iota(Index{0}, all.points.rows),
                              mesh->outside(all.points, options), std::back_inserter(inside));
  return {select_rows(all.points, inside), {}, select_rows(all.times, inside)};
}

/// The multiples of the step that enclose `extent`, as far as `limit` from 0. They are rounded to
/// 14 digits, so that 3 × 0.1 is 0.3.
std::vector<double> multiples_over(const Extent& extent, double step, double limit) {
  const double first = std::floor(extent.low / step);
  const Index steps = std::lround(std::ceil(extent.high / step) - first);
  std::vector<double> multiples;
  for (Index k = 0; k <= steps; ++k) {
    const std::string digits = formatted("{:.14g}", (first + k) * step);
    double rounded = NAN;
    std::from_chars(digits.data(), digits.data() + digits.size(), rounded);
    if (std::abs(rounded) <= limit) multiples.push_back(rounded);
  }
  return multiples;
}

/// Both ends of `extent`, and values about `step` apart between them.
std::vector<double> spread_over(const Extent& extent, double step) {
  const Index steps = step > 0 ? std::lround(extent.width() / step) : 0;
  std::vector<double> values{extent.low};
  for (Index k = 1; k <= steps; ++k)
    values.push_back(std::lerp(extent.low, extent.high, static_cast<double>(k) / steps));
  return values;
}

/// The step in x and in y of the grid that the points fill, or zeros if they are scattered.
std::array<double, 2> cell_of(const MatrixView& points) {
  const auto grid = Grid::through(points, static_cast<Index>(points.rows / least_map_occupancy));
  if (!grid) return {};
  const auto step = [&](int d) {
    return Extent(column_of(points, d)).width() / (grid->axis(d).size() - 1);
  };
  return {step(0), step(1)};
}

/// A layer for each of `times` that is the nearest to some places, or without times one of all.
std::vector<MapLayer> layers_of(const Places& places, const Prediction& prediction,
                                const std::vector<double>& times, std::array<double, 2> cell) {
  std::vector<double> borders;
  for (const auto [before, after] : std::views::pairwise(times))
    borders.push_back((before + after) / 2);
  std::vector<std::vector<Index>> groups(borders.size() + 1);
  for (Index i = 0; i < places.points.rows; ++i) {
    groups[times.empty() ? 0 : std::ranges::lower_bound(borders, places.times(i)) - borders.begin()]
        .push_back(i);
  }
  std::vector<MapLayer> layers;
  for (const std::vector<Index>& rows : groups) {
    if (rows.empty()) continue;
    MapLayer& layer = layers.emplace_back(select_rows(places.points, rows), cell);
    if (!times.empty()) layer.time = places.times(rows[rows.size() / 2]);
    for (const Index i : rows) {
      layer.mean.push_back(prediction.mean[i]);
      layer.sd.push_back(prediction.sd[i]);
    }
  }
  return layers;
}

/// The first, the middle and the last of the different times.
std::vector<double> up_to_three_of(std::span<const double> all) {
  std::vector<double> times(std::from_range, all);
  std::ranges::sort(times);
  times.erase(std::unique(times.begin(), times.end()), times.end());
  if (times.size() <= 3) return times;
  return {times.front(), times[(times.size() - 1) / 2], times.back()};
}

}  // namespace

Places grid_over(const MatrixView& points, double step, std::span<const double> times,
                 const KrigingSettings& settings) {
  if (step <= 0 || !std::isfinite(step)) throw InvalidInput("the grid's step must be positive");
  const Extent x(column_of(unwrapped(points, settings.domain), 0));
  const Extent y(column_of(points, 1));
  const double count =
      (x.width() / step + 2) * (y.width() / step + 2) * std::max<double>(times.size(), 1);
  if (count * bytes_per_prediction > memory_limit(settings.options)) {
    throw InvalidInput(
        formatted("a grid of step {:g} has {:.3g} points, too many for the memory; the data span "
                  "{:g} by {:g}",
                  step, count, x.width(), y.width()));
  }
  const double pole = settings.domain == Domain::sphere ? 90 : HUGE_VAL;
  Places grid = combinations(multiples_over(x, step, HUGE_VAL), multiples_over(y, step, pole),
                             times, settings.mesh, settings.options);
  if (grid.points.rows == 0)
    throw InvalidInput("no point of the grid lies on the mesh; make its step smaller");
  return grid;
}

Places corners_of(const Places& places, Domain domain) {
  const auto ends = [](const MatrixView& matrix, Index column) {
    const Extent extent(column_of(matrix, column));
    return matrix.rows == 0 ? std::vector<double>{} : std::vector{extent.low, extent.high};
  };
  const MatrixView points = unwrapped(places.points, domain);
  return combinations(ends(points, 0), ends(points, 1), ends(places.times, 0), {}, {});
}

std::vector<MapLayer> map_of(const FittedModel& model, const Places& places,
                             const Prediction& prediction, const KrigingSettings& settings) {
  if (places.points.rows == 0) return {};
  const MatrixView points = unwrapped(places.points, settings.domain);
  const std::array<double, 2> cell = cell_of(points);
  if (cell[0] == 0 && places.covariates.rows * places.covariates.columns == 0) {
    const Extent x(column_of(points, 0));
    const Extent y(column_of(points, 1));
    const double step = std::max(x.width(), y.width()) / cells_across_map;
    const std::vector<double> times = up_to_three_of(column_of(places.times, 0));
    const Places cells = combinations(spread_over(x, step), spread_over(y, step), times,
                                      settings.mesh, settings.options);
    if (cells.points.rows > 0)
      return layers_of(cells, model.predict(cells), times, cell_of(cells.points));
  }
  return layers_of({points, {}, places.times}, prediction, model.summary().times, cell);
}

}  // namespace gmrf::kriging
