// From a precision matrix's file to a field, and from the field's failures back to the file.
#pragma once

#include <string>

#include "gmrf/field/field.hpp"
#include "io/matrices/matrix_market.hpp"

namespace gmrf::cli {

/// @throws InvalidInput also if the matrix is not square.
[[nodiscard]] io::MatrixFile read_precision(const std::string& path, const Options& options);

/// make(precision), with an asymmetric entry refused at its line.
[[nodiscard]] Field make_field(const io::MatrixFile& file,
                               FunctionRef<Field(const SymmetricView&)> make);

/// @throws InvalidInput that names the file and, for a singular matrix, gives `remedy`.
[[noreturn]] void refuse_precision(const std::string& path, const NotPositiveDefinite& error,
                                   const std::string& remedy);

}  // namespace gmrf::cli
