#include "cli/krige/sites.hpp"

#include <algorithm>
#include <cmath>

namespace gmrf::cli {

Places Sites::view() const {
  const auto matrix = [&](const std::vector<double>& columns) {
    return columns.empty()
               ? MatrixView{}
               : MatrixView(columns.data(), size(), std::ssize(columns) / size(), size());
  };
  return {matrix(points), matrix(covariates), matrix(times)};
}

Sites Sites::without(const std::vector<Index>& rows) const {
  const auto kept = [&](const std::vector<double>& columns) {
    std::vector<double> result;
    for (Index k = 0; k < std::ssize(columns); ++k) {
      if (!std::ranges::binary_search(rows, k % size())) result.push_back(columns[k]);
    }
    return result;
  };
  return {kept(points), kept(covariates), kept(times)};
}

Sites Sites::in_one_piece(Domain domain) const {
  constexpr double turn = 360;
  if (domain != Domain::sphere || Extent(axis(0)).width() <= turn / 2) return *this;
  for (const double west : {0.0, -turn / 2}) {
    Sites turned = *this;
    for (double& x : std::span(turned.points).first(size()))
      x -= turn * std::floor((x - west) / turn);
    if (Extent(turned.axis(0)).width() < turn / 2) return turned;
  }
  return *this;
}

Extent::Extent(std::span<const double> values) : low(HUGE_VAL), high(-HUGE_VAL) {
  for (const double value : values) {
    low = std::fmin(low, value);
    high = std::fmax(high, value);
  }
}

Sites all_combinations(std::span<const double> xs, std::span<const double> ys,
                       std::span<const double> times) {
  const std::size_t at_a_time = xs.size() * ys.size();
  const std::size_t count = at_a_time * std::max<std::size_t>(times.size(), 1);
  Sites sites{std::vector<double>(2 * count), {}, {}};
  for (std::size_t i = 0; i < count; ++i) {
    sites.points[i] = xs[i % xs.size()];
    sites.points[count + i] = ys[i / xs.size() % ys.size()];
    if (!times.empty()) sites.times.push_back(times[i / at_a_time]);
  }
  return sites;
}

}  // namespace gmrf::cli
