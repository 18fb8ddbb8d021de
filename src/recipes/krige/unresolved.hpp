#pragma once

#include "recipes/krige/choice.hpp"

namespace gmrf::kriging {

/// The part of the field that varies between neighbouring nodes, which they cannot represent.
///
/// At the data a fit takes it for noise. This gives it back to the field, and adds what is lost
/// where the nodes are coarser than at the data, so that the sd does not sink far from them.
class UnresolvedVariance {
 public:
  /// `data` is the fine nodes' coarseness at each measurement, and `places` how many of those
  /// differ.
  UnresolvedVariance(const Values& values, const std::vector<Coarseness>& data, Index places);

  /// The fitted variance of the noise, less the field's share in it.
  [[nodiscard]] double noise() const { return noise_; }

  /// What to add to the fitted variance of the field at a place.
  [[nodiscard]] double at(const Coarseness& place) const;

 private:
  /// The field's variance in waves whose squared wavenumber is above this.
  [[nodiscard]] double above(double wavenumber_squared) const;
  [[nodiscard]] double lost(const Coarseness& place) const;

  double variance_;
  double first_;   ///< κ₁²
  double second_;  ///< κ₂²
  double lost_at_data_ = 0;
  double in_noise_ = 0;
  double noise_ = 0;
};

}  // namespace gmrf::kriging
