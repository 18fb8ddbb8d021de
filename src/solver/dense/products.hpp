// Matrix products for work outside the fronts. Each picks the best instruction set at run time.
#pragma once

#include "solver/dense/panels.hpp"
#include "support/tasks.hpp"

namespace gmrf::dense {

/// −ABᵀ, for A of `rows` rows, B of `columns` rows, and both of `depth` columns: at least one.
void negative_product(const Panels& result, const Panels& a, const Panels& b, Index rows,
                      Index columns, Index depth);

/// The lower triangle of −AAᵀ, for A of `rows` rows and `depth` columns.
void negative_gram(const Panels& result, const Panels& a, Index rows, Index depth, Tasks* team);

}  // namespace gmrf::dense
