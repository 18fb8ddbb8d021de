// The whole public interface of gmrf::spatial: models, geometry, fitting and their workflows.
#pragma once

#include "gmrf/fit/fit.hpp"
#include "gmrf/gmrf.hpp"
#include "gmrf/models/areal.hpp"
#include "gmrf/models/kronecker.hpp"
#include "gmrf/models/linear_model.hpp"
#include "gmrf/models/spatial.hpp"
#include "gmrf/models/temporal.hpp"
#include "gmrf/workflows/areal.hpp"
#include "gmrf/workflows/krige.hpp"
