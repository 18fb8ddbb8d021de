// Matrices from Matrix Market text or PETSc's binary format, of which each rank reads a share.
// These calls are collective, and throw the same InvalidInput on every rank.
#pragma once

#include <string>

#include "distributed/petsc.hpp"
#include "io/input_file.hpp"

namespace gmrf::distributed {

[[nodiscard]] inline io::Share share_of(const Ranks& ranks) {
  return {ranks.rank(), ranks.count()};
}

/// @throws InvalidInput unless every rank can open `path` and read any part of it.
void require_shared_file(const Ranks& ranks, const std::string& path);

[[nodiscard]] bool is_petsc_binary(const std::string& path);

/// Rows and columns are spread evenly. Both triangles of a symmetric file are stored.
[[nodiscard]] Handle<Mat> read_matrix(const Ranks& ranks, const std::string& path);

[[nodiscard]] Handle<Vec> read_binary_vector(const Ranks& ranks, const std::string& path);

}  // namespace gmrf::distributed
