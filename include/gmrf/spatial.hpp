// The whole public interface of gmrf::spatial: models, geometry, fitting and their workflows.
#pragma once

#include "gmrf/formula/data_frame.hpp"
#include "gmrf/geometry/sphere.hpp"
#include "gmrf/gmrf.hpp"
#include "gmrf/inference/fit.hpp"
#include "gmrf/models/areal.hpp"
#include "gmrf/models/kronecker.hpp"
#include "gmrf/models/linear_model.hpp"
#include "gmrf/models/spatial.hpp"
#include "gmrf/models/temporal.hpp"
#include "gmrf/recipes/areal.hpp"
#include "gmrf/recipes/krige.hpp"
