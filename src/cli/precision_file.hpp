// Reading a precision matrix, and naming its file when it turns out not to be one.
#pragma once

#include <string>

#include "gmrf/field/field.hpp"
#include "io/matrices/matrix_market.hpp"

namespace gmrf::cli {

/// @throws InvalidInput also if the matrix is not square.
[[nodiscard]] io::MatrixFile read_precision(const std::string& path, const Options& options);

/// @throws InvalidInput that names the file and, for a singular matrix, gives `remedy`.
[[noreturn]] void refuse_precision(const std::string& path, const NotPositiveDefinite& error,
                                   const std::string& remedy);

}  // namespace gmrf::cli
