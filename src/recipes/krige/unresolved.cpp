#include "recipes/krige/unresolved.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "models/spatial/spectra.hpp"

namespace gmrf::kriging {
namespace {

using std::numbers::pi;

/// Coarseness::between, on average over a cell.
constexpr double mean_between = 0.5;

/// Lost variance up to this quantile of that at the data is already in the fitted parameters.
constexpr double usual_share = 0.9;

double kappa_squared_of(const Values& values, const ParameterHandle& range) {
  return kappa_squared(2, values.at(values.contains(range) ? range : field_range)).real();
}

}  // namespace

UnresolvedVariance::UnresolvedVariance(const Values& values, const std::vector<Coarseness>& data,
                                       Index places)
    : variance_(std::pow(values.at(field_sd), 2)),
      first_(kappa_squared_of(values, field_range)),
      second_(kappa_squared_of(values, detail_of(field_range))) {
  std::vector<double> losses;
  losses.reserve(data.size());
  for (const Coarseness& place : data) {
    losses.push_back(lost(place));
    // One node for each `area` holds as many waves as there are up to |ω|² = 4π/area.
    in_noise_ += above(4 * pi / place.area) * place.between / mean_between / data.size();
  }
  const auto usual = losses.begin() + static_cast<Index>(usual_share * losses.size());
  std::ranges::nth_element(losses, usual);
  lost_at_data_ = *usual;
  const double fitted = std::pow(values.at(noise_sd), 2);
  // Repeated measurements at one place share this variation, so it does not look like their noise.
  const double expected = in_noise_ * places / data.size();
  // The spectrum is extrapolated there, and for smooth data it predicts more than was fitted.
  in_noise_ = expected * fitted / std::hypot(expected, fitted);
  noise_ = fitted - in_noise_;
}

double UnresolvedVariance::at(const Coarseness& place) const {
  return in_noise_ + std::max(0.0, lost(place) - lost_at_data_);
}

// With t = |ω|², the spectrum is 1/((κ₁² + t)(κ₂² + t)).
double UnresolvedVariance::above(double wavenumber_squared) const {
  const auto tail = [&](double t) { return radial_integral(first_ + t, second_ + t).real(); };
  return variance_ * tail(wavenumber_squared) / tail(0);
}

// Where cells are wider than the range, the nodes are independent with variance 4πσ²/(κ² area), and
// interpolation halves that. This wavenumber gives the same. Narrower cells lose only between
// nodes.
double UnresolvedVariance::lost(const Coarseness& place) const {
  const double on_average = above(2 * pi / place.area);
  const double also_at_nodes = std::pow(on_average / variance_, 2);
  return on_average * std::lerp(place.between / mean_between, 1.0, also_at_nodes);
}

}  // namespace gmrf::kriging
