// Counter-based random numbers: each is a function of its seed, stream and position alone.
#pragma once

#include <cstdint>
#include <span>

#include "gmrf/support/types.hpp"

namespace gmrf {

/// Standard normals number first, first + 1, … of one stream.
void fill_normals(std::uint64_t seed, Index stream, Index first, std::span<double> result);

}  // namespace gmrf
