#pragma once

#include "recipes/krige/unresolved.hpp"

namespace gmrf::kriging {

/// The chosen model, fitted: what a Kriging holds.
class FittedModel {
 public:
  FittedModel(const Measurements& data, const KrigingSettings& settings,
              const FitProgress& progress);

  [[nodiscard]] const KrigingSummary& summary() const { return summary_; }
  [[nodiscard]] Prediction predict(const Places& places) const;

 private:
  Domain domain_;
  Options options_;
  FixedEffects effects_;
  Discretisation nodes_;
  Projections to_data_;  ///< Freed after the fit.
  KrigingSummary summary_;
  Choice choice_;
  UnresolvedVariance unresolved_;
};

}  // namespace gmrf::kriging
