// Choosing the model: start from the plainest, and keep each refinement that raises the
// likelihood enough.
#pragma once

#include <map>

#include "recipes/krige/discretisation.hpp"

namespace gmrf::kriging {

/// Which refinements a model has.
struct Form {
  bool is_anisotropic = false;
  bool has_detail = false;
  bool has_second = false;
};

/// The parameters that the recipe sets or reads. Field 0 is the main one, and field 1 the second.
constexpr ParameterHandle noise_sd = ParameterHandle::noise();
constexpr ParameterHandle field_sd{0, Role::sd};
constexpr ParameterHandle field_range{0, Role::range};
constexpr ParameterHandle field_ratio{0, Role::ratio};
constexpr ParameterHandle field_angle{0, Role::angle};
constexpr ParameterHandle time_correlation{0, Role::correlation};
constexpr ParameterHandle second_sd{1, Role::sd};
constexpr ParameterHandle second_range{1, Role::range};

/// The detail's counterpart of a range, a ratio or an angle.
[[nodiscard]] constexpr ParameterHandle detail_of(const ParameterHandle& handle) {
  return {handle.field, handle.role, 1};
}

using Values = std::map<ParameterHandle, double>;

struct Choice {
  Form form;
  std::vector<Estimate> parameters;
  Values values;  ///< The estimates in `parameters`.
  Fit fit;
};

/// The best model for `data`, whose places `projections` lead to. Appends what it tries to
/// `trials`.
[[nodiscard]] Choice choose_model(const Measurements& data, const Discretisation& nodes,
                                  const Projections& projections, const Options& options,
                                  const FitProgress& progress, std::vector<Trial>& trials);

}  // namespace gmrf::kriging
