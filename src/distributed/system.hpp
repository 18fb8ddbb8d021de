#pragma once

#include "distributed/definition.hpp"

namespace gmrf::distributed {

/// The equations of the free nodes, numbered so that each rank's nodes hang together.
struct System {
  /// P, with a row for each node of the field and a single 1 in each column.
  Handle<Mat> placement;
  /// PᵀΛP.
  Handle<Mat> matrix;
  /// The right-hand side for the mean, less the centre.
  Handle<Vec> linear;
};

[[nodiscard]] System build_system(const Definition& field);

}  // namespace gmrf::distributed
