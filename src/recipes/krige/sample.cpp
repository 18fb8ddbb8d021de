#include "recipes/krige/sample.hpp"

#include <numeric>

#include "geometry/space.hpp"
#include "support/messages.hpp"

namespace gmrf::krige {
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

void check_column(const double* column, Index rows, const std::string& name,
                  const std::function<bool(Index)>& is_needed) {
  for (Index i = 0; i < rows; ++i) {
    if (std::isfinite(column[i]) || !is_needed(i)) continue;
    throw InvalidInput(
        name + (std::isnan(column[i]) ? " is missing" : " is infinite") + " in row {}", {i});
  }
}

std::vector<std::string> covariate_names(const Places& places, const KrigingSettings& settings) {
  std::vector<std::string> names = settings.covariate_names;
  if (!names.empty() || places.covariates.rows == 0) return names;
  for (Index k = 1; k <= places.covariates.columns; ++k)
    names.push_back("covariate_" + std::to_string(k));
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
        "the covariate \"" + names[k] + "\" is " +
        (is_constant ? "constant" : "a combination of those before it and a constant") +
        " over the rows that have a value");
  }
}

/// Those that neither the covariates nor each other explain, as they do on a transect.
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

Matrix select_rows(const MatrixView& matrix, std::span<const Index> rows) {
  Matrix result{std::ssize(rows), {}};
  for (Index j = 0; matrix.rows > 0 && j < matrix.columns; ++j) {
    for (const Index i : rows) result.values.push_back(matrix(i, j));
  }
  return result;
}

std::vector<std::string> FixedEffects::names() const {
  std::vector<std::string> list{"intercept"};
  list.insert(list.end(), covariates.begin(), covariates.end());
  for (const Trend& trend : trends) list.emplace_back(trend.axis == 0 ? "trend_x" : "trend_y");
  return list;
}

Matrix FixedEffects::at(const Places& places) const {
  const Index rows = places.points.rows;
  Matrix design{rows, std::vector<double>(rows, 1.0)};
  for (Index k = 0; k < std::ssize(covariates); ++k) {
    design.values.insert(design.values.end(), places.covariates.column(k),
                         places.covariates.column(k) + rows);
  }
  for (const Trend& trend : trends) {
    for (Index i = 0; i < rows; ++i)
      design.values.push_back(places.points(i, trend.axis) - trend.centre);
  }
  return design;
}

double Sample::residual_sd() const {
  return Vector(residuals.data(), size()).norm() / std::sqrt(size() - design.columns());
}

void check_places(const Places& places, Domain domain, const std::vector<std::string>& covariates,
                  bool has_time, const std::function<bool(Index)>& is_needed) {
  const Index rows = places.points.rows;
  const auto check_shape = [&](const MatrixView& matrix, Index columns, const std::string& name) {
    if (rows * columns == 0 ? matrix.rows * matrix.columns == 0
                            : matrix.rows == rows && matrix.columns == columns)
      return;
    throw InvalidInput(name + " are " + std::to_string(matrix.rows) + " by " +
                       std::to_string(matrix.columns) + ", not " + std::to_string(rows) + " by " +
                       std::to_string(columns));
  };
  check_shape(places.points, 2, "the points");
  check_shape(places.covariates, std::ssize(covariates), "the covariates");
  check_shape(places.times, has_time ? 1 : 0, "the times");
  const bool is_sphere = domain == Domain::sphere;
  check_column(places.points.column(0), rows, is_sphere ? "the longitude" : "x", is_needed);
  check_column(places.points.column(1), rows, is_sphere ? "the latitude" : "y", is_needed);
  for (Index i = 0; is_sphere && i < rows; ++i) {
    if (std::abs(places.points(i, 1)) <= 90 || !is_needed(i)) continue;
    throw InvalidInput(
        "the latitude is " + number_text(places.points(i, 1)) + ", beyond the pole, in row {}",
        {i});
  }
  if (has_time) check_column(places.times.data, rows, "the time", is_needed);
  for (Index k = 0; k < std::ssize(covariates); ++k) {
    check_column(places.covariates.column(k), rows, "the covariate \"" + covariates[k] + "\"",
                 is_needed);
  }
}

Sample make_sample(const Places& places, const VectorView& values,
                   const KrigingSettings& settings) {
  if (settings.domain == Domain::surface)
    throw InvalidInput("kriging is in the plane or on the sphere");
  if (values.rows != places.points.rows || values.columns != 1)
    throw InvalidInput("there must be one value for each point");
  FixedEffects effects{covariate_names(places, settings), {}};
  const auto is_measured = [&](Index i) { return !std::isnan(values(i)); };
  check_places(places, settings.domain, effects.covariates, places.times.rows > 0, is_measured);
  check_column(values.data, values.rows, "the value", is_measured);
  std::vector<Index> rows;
  for (Index i = 0; i < values.rows; ++i) {
    if (is_measured(i)) rows.push_back(i);
  }
  const Index count = std::ssize(rows);
  const Index fewest = 1 + std::ssize(effects.covariates) + fewest_parameters;
  if (count < fewest) {
    throw InvalidInput("kriging needs at least " + std::to_string(fewest) +
                       " values, but there are " + std::to_string(count));
  }

  Matrix points = select_rows(places.points, rows);
  const Matrix covariates = select_rows(places.covariates, rows);
  Basis basis;
  basis.add(Eigen::VectorXd::Ones(count), 0);
  add_covariates(covariates.view(), effects.covariates, basis);
  if (settings.trend && settings.domain == Domain::plane && count >= fewest + fewest_for_trend) {
    effects.trends = estimable_trends(points.view(), basis);
  }
  std::vector<double> measured = select_rows(values, rows).values;
  const Vector column(measured.data(), count);
  const Eigen::VectorXd residuals = basis.remainder(column);
  if (column.minCoeff() == column.maxCoeff())
    throw InvalidInput("every value is " + number_text(column[0]) +
                       ", so there is no variation to fit");
  if (residuals.norm() <= collinear_share * (column.array() - column.mean()).matrix().norm()) {
    throw InvalidInput(
        "the values are a linear function of the covariates and coordinates, so there is no "
        "variation to fit");
  }
  Matrix design = effects.at({points.view(), covariates.view()});
  return {settings.domain,
          std::move(points),
          select_rows(places.times, rows).values,
          std::move(measured),
          std::move(effects),
          std::move(design),
          {residuals.begin(), residuals.end()}};
}

Sample central_window(const Sample& sample, Index count) {
  const std::vector<Point> points = in_space(sample.domain, sample.points.view());
  Point centre =
      (1.0 / sample.size()) * std::accumulate(points.begin(), points.end(), Point{},
                                              [](const Point& a, const Point& b) { return a + b; });
  const auto distance = [&](Index i) {
    const Point offset = points[i] - centre;
    return std::pair{std::max({std::abs(offset[0]), std::abs(offset[1]), std::abs(offset[2])}), i};
  };
  std::vector<Index> rows(sample.size());
  std::iota(rows.begin(), rows.end(), 0);
  centre = points[*std::ranges::min_element(rows, {}, distance)];
  std::ranges::nth_element(rows, rows.begin() + count, {}, distance);
  rows.resize(count);
  std::ranges::sort(rows);
  const std::vector<double> values = select_rows(sample.residuals, rows).values;
  return {sample.domain,
          select_rows(sample.points.view(), rows),
          {},
          values,
          {},
          {count, std::vector<double>(count, 1.0)},
          values};
}

}  // namespace gmrf::krige
