#pragma once

#include <cstddef>

/// Marks what the shared library exports; everything else in it is hidden.
#define GMRF_API __attribute__((visibility("default")))

namespace gmrf {

/// A size or a node's number, counted from 0. The same type as Eigen::Index.
using Index = std::ptrdiff_t;

}  // namespace gmrf
