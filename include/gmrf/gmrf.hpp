// The whole public interface.
#pragma once

#include "gmrf/field/field.hpp"
#include "gmrf/imaging/inpaint.hpp"
#include "gmrf/solver/analysis.hpp"
#include "gmrf/solver/cholesky.hpp"
#include "gmrf/solver/sparse_llt.hpp"
#include "gmrf/sparse/normal_equations.hpp"
#include "gmrf/support/errors.hpp"
