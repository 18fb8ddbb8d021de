// Choosing the model: from the plainest, by refinements that the likelihood must pay for.
#pragma once

#include <map>

#include "recipes/krige/layout.hpp"

namespace gmrf::krige {

/// Which refinements a model has.
struct Form {
  bool is_anisotropic = false;
  bool has_detail = false;
  bool has_second = false;
};

/// Parameters' values by name.
using Values = std::map<std::string, double>;

struct Choice {
  Form form;
  std::vector<Estimate> parameters;
  Values values;  ///< Of the same.
  Fit fit;
};

/// The best model for `sample`, whose places `projections` lead to. Appends what it tries to
/// `trials`.
[[nodiscard]] Choice choose_model(const Sample& sample, const Layout& layout,
                                  const Projections& projections, const Options& options,
                                  const FitProgress& progress, std::vector<Trial>& trials);

}  // namespace gmrf::krige
