// The whole public interface.
#pragma once

#include "gmrf/analysis/analysis.hpp"
#include "gmrf/factor/cholesky.hpp"
#include "gmrf/factor/sparse_llt.hpp"
#include "gmrf/field/field.hpp"
#include "gmrf/sparse/normal_equations.hpp"
#include "gmrf/support/errors.hpp"
#include "gmrf/workflows/inpaint.hpp"
