#pragma once

#include <optional>
#include <utility>

#include "gmrf/sparse/views.hpp"

namespace gmrf {

/// The Gaussian errors ε of observations y = Ax + ε. Like a view, it borrows its argument, and it
/// is checked by the call that it is passed to.
class Noise {
 public:
  /// Independent errors with one positive standard deviation.
  [[nodiscard]] static Noise sd(double deviation) { return sd(VectorView{deviation}); }

  /// Independent errors with a positive standard deviation for each observation.
  [[nodiscard]] static Noise sd(VectorView deviations) { return {std::move(deviations), {}}; }

  /// ε ~ N(0, R⁻¹) for a positive definite R.
  [[nodiscard]] static Noise precision(SymmetricView matrix) { return {{}, std::move(matrix)}; }

  /// For the library's own use.
  [[nodiscard]] const VectorView& deviations() const { return deviations_; }
  [[nodiscard]] const std::optional<SymmetricView>& precision() const { return precision_; }

 private:
  Noise(VectorView deviations, std::optional<SymmetricView> precision)
      : deviations_(std::move(deviations)), precision_(std::move(precision)) {}

  VectorView deviations_;
  std::optional<SymmetricView> precision_;
};

}  // namespace gmrf
