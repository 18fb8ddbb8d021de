#include "recipes/krige/measurements.hpp"

#include <Eigen/Core>
#include <numeric>
#include <ranges>

#include "geometry/space.hpp"
#include "support/format.hpp"

namespace gmrf::kriging {
namespace {

using Vector = Eigen::Map<const Eigen::VectorXd>;

/// A column that the earlier ones explain to this share of its size is one of their combinations.
constexpr double collinear_share = 1e-9;

/// A trend along which the points spread less than this share of the other's is not estimable.
constexpr double least_spread = 1e-3;

/// With fewer values than this, a trend would take too much of what the field is estimated from.
constexpr Index fewest_for_trend = 30;

/// The noise, the field's sd and its range.
constexpr Index fewest_parameters = 3;

/// A mesh needs about this many vertices to be a field at all.
constexpr Index fewest_nodes = 50;

/// Orthonormal columns, by Gram–Schmidt done twice.
class Basis {
 public:
  [[nodiscard]] Eigen::VectorXd remainder(Eigen::VectorXd column) const {
    for (int pass = 0; pass < 2; ++pass) {
      for (const Eigen::VectorXd& known : columns_) column -= known.dot(column) * known;
    }
    return column;
  }

  /// Adds `column` if what is new in it is longer than `least`.
  bool add(const Eigen::VectorXd& column, double least) {
    const Eigen::VectorXd rest = remainder(column);
    if (rest.norm() <= least) return false;
    columns_.emplace_back(rest.normalized());
    return true;
  }

 private:
  std::vector<Eigen::VectorXd> columns_;
};

std::vector<double> select_values(const VectorView& values, std::span<const Index> rows) {
  return {std::from_range, column_of(select_rows(values, rows), 0)};
}

void check_shapes(const Places& places, Index covariates, bool has_time) {
  const Index rows = places.points.rows;
  const auto check = [&](const MatrixView& matrix, Index columns, std::string_view name) {
    if (rows * columns == 0 ? matrix.rows * matrix.columns == 0
                            : matrix.rows == rows && matrix.columns == columns)
      return;
    throw InvalidInput(formatted("the {} are {} by {}, not {} by {}", name, matrix.rows,
                                 matrix.columns, rows, columns));
  };
  check(places.points, 2, "points");
  check(places.covariates, covariates, "covariates");
  check(places.times, has_time ? 1 : 0, "times");
}

void check_finite(const MatrixView& matrix, Index column, std::span<const Index> rows,
                  std::string_view name, bool is_target) {
  for (const Index i : rows) {
    if (std::isfinite(matrix(i, column))) continue;
    const char* fault = std::isnan(matrix(i, column)) ? "missing" : "infinite";
    throw InvalidRow(formatted("{} is {}", name, fault), i, is_target);
  }
}

/// What check_targets() checks, in these rows only.
void check_rows(const Places& places, std::span<const Index> rows, const FixedEffects& effects,
                bool has_time, const KrigingSettings& settings, bool is_target) {
  check_shapes(places, std::ssize(effects.covariates), has_time);
  const bool is_sphere = settings.domain == Domain::sphere;
  check_finite(places.points, 0, rows, is_sphere ? "the longitude" : "x", is_target);
  check_finite(places.points, 1, rows, is_sphere ? "the latitude" : "y", is_target);
  if (has_time) check_finite(places.times, 0, rows, "the time", is_target);
  for (const auto& [k, name] : std::views::enumerate(effects.covariates))
    check_finite(places.covariates, k, rows, formatted("the covariate \"{}\"", name), is_target);
  for (const Index i : rows) {
    if (!is_sphere || std::abs(places.points(i, 1)) <= 90) continue;
    throw InvalidRow(formatted("the latitude {:g} is beyond the pole (x is the longitude and y "
                               "the latitude, in degrees)",
                               places.points(i, 1)),
                     i, is_target);
  }
  if (!settings.mesh) return;
  const auto outside = settings.mesh->outside(select_rows(places.points, rows), settings.options);
  if (!outside.empty())
    throw InvalidRow("this place lies outside the mesh", rows[outside.front()], is_target);
}

void check_settings(const KrigingSettings& settings) {
  if (settings.nodes != 0 && settings.nodes < fewest_nodes)
    throw InvalidInput(formatted("a mesh needs at least {} nodes", fewest_nodes));
  if (settings.mesh && settings.mesh->domain() != settings.domain)
    throw InvalidInput("the mesh and the data are in different domains");
  if (settings.domain == Domain::surface)
    throw InvalidInput("kriging is in the plane or on the sphere");
}

std::vector<std::string> covariate_names(const Places& places, const KrigingSettings& settings) {
  std::vector<std::string> names = settings.covariate_names;
  if (!names.empty() || places.covariates.rows == 0) return names;
  for (Index k = 1; k <= places.covariates.columns; ++k)
    names.push_back(formatted("covariate_{}", k));
  return names;
}

void add_covariates(const MatrixView& covariates, const std::vector<std::string>& names,
                    Basis& basis) {
  for (Index k = 0; k < std::ssize(names); ++k) {
    const Vector column(covariates.column(k), covariates.rows);
    if (basis.add(column, collinear_share * column.norm())) continue;
    const bool is_constant =
        (column.array() - column.mean()).matrix().norm() <= collinear_share * column.norm();
    throw InvalidInput(
        formatted("the covariate \"{}\" is {} over the rows that have a value", names[k],
                  is_constant ? "constant" : "a combination of those before it and a constant"));
  }
}

/// The trends in x and y that are not collinear with `basis` or, as on a transect, with each other.
std::vector<FixedEffects::Trend> estimable_trends(const MatrixView& points, Basis& basis) {
  const Eigen::Map<const Eigen::MatrixXd> coordinates(points.data, points.rows, 2);
  const Eigen::RowVector2d centre = coordinates.colwise().mean();
  const Eigen::MatrixXd centred = coordinates.rowwise() - centre;
  std::vector<FixedEffects::Trend> trends;
  for (int axis = 0; axis < 2; ++axis) {
    if (basis.add(centred.col(axis), least_spread * centred.norm()))
      trends.push_back({axis, centre[axis]});
  }
  return trends;
}

}  // namespace

std::vector<std::string> FixedEffects::names() const {
  std::vector<std::string> list{"intercept"};
  list.append_range(covariates);
  for (const Trend& trend : trends) list.emplace_back(trend.axis == 0 ? "trend_x" : "trend_y");
  return list;
}

MatrixView FixedEffects::at(const Places& places) const {
  const Index rows = places.points.rows;
  std::vector<double> design(rows, 1.0);
  for (Index k = 0; k < std::ssize(covariates); ++k)
    design.append_range(column_of(places.covariates, k));
  for (const Trend& trend : trends) {
    for (Index i = 0; i < rows; ++i) design.push_back(places.points(i, trend.axis) - trend.centre);
  }
  return owning_matrix(design, rows);
}

double Measurements::residual_sd() const {
  return Vector(residuals.data(), size()).norm() / std::sqrt(size() - design.columns);
}

void check_targets(const Places& places, const FixedEffects& effects, bool has_time,
                   const KrigingSettings& settings) {
  const std::vector<Index> rows(std::from_range, std::views::iota(Index{0}, places.points.rows));
  check_rows(places, rows, effects, has_time, settings, true);
}

Measurements measurements_of(const Places& places, const VectorView& values,
                             const KrigingSettings& settings) {
  check_settings(settings);
  if (values.rows != places.points.rows || values.columns != 1)
    throw InvalidInput("there must be one value for each point");
  FixedEffects effects{covariate_names(places, settings), {}};
  std::vector<Index> rows;
  for (Index i = 0; i < values.rows; ++i) {
    if (!std::isnan(values(i))) rows.push_back(i);
  }
  check_rows(places, rows, effects, places.times.rows > 0, settings, false);
  check_finite(values, 0, rows, "the value", false);
  const Index count = std::ssize(rows);
  const Index fewest = 1 + std::ssize(effects.covariates) + fewest_parameters;
  if (count < fewest) {
    throw InvalidInput(
        formatted("kriging needs at least {} values, but there are {}", fewest, count));
  }

  const MatrixView points = select_rows(places.points, rows);
  const MatrixView covariates = select_rows(places.covariates, rows);
  Basis basis;
  basis.add(Eigen::VectorXd::Ones(count), 0);
  add_covariates(covariates, effects.covariates, basis);
  if (settings.trend && settings.domain == Domain::plane && count >= fewest + fewest_for_trend) {
    effects.trends = estimable_trends(points, basis);
  }
  std::vector<double> measured = select_values(values, rows);
  const Vector column(measured.data(), count);
  const Eigen::VectorXd residuals = basis.remainder(column);
  if (column.minCoeff() == column.maxCoeff())
    throw InvalidInput(
        formatted("every value is {:g}, so there is no variation to fit", column[0]));
  if (residuals.norm() <= collinear_share * (column.array() - column.mean()).matrix().norm()) {
    throw InvalidInput(
        "the values are a linear function of the covariates and coordinates, so there is no "
        "variation to fit");
  }
  const MatrixView design = effects.at({points, covariates});
  return {settings.domain,    points, select_values(places.times, rows),   std::move(measured),
          std::move(effects), design, {residuals.begin(), residuals.end()}};
}

Measurements central_window(const Measurements& data, Index count) {
  const std::vector<Point> points = in_space(data.domain, data.points);
  Point centre =
      (1.0 / data.size()) * std::accumulate(points.begin(), points.end(), Point{},
                                            [](const Point& a, const Point& b) { return a + b; });
  const auto distance = [&](Index i) {
    const Point offset = points[i] - centre;
    return std::pair{std::max({std::abs(offset[0]), std::abs(offset[1]), std::abs(offset[2])}), i};
  };
  std::vector<Index> rows(data.size());
  std::iota(rows.begin(), rows.end(), 0);
  centre = points[*std::ranges::min_element(rows, {}, distance)];
  std::ranges::nth_element(rows, rows.begin() + count, {}, distance);
  rows.resize(count);
  std::ranges::sort(rows);
  const std::vector<double> values = select_values(data.residuals, rows);
  return {data.domain, select_rows(data.points, rows),
          {},          values,
          {},          owning_matrix(std::vector<double>(count, 1.0), count),
          values};
}

}  // namespace gmrf::kriging
