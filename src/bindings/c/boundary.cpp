#include "bindings/c/boundary.hpp"
#include "support/format.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <new>

namespace gmrf::c {
namespace {

/// Of fixed size, so that reporting a failure cannot fail. Messages list only a few nodes.
thread_local std::array<char, 1024> last_error{};

gmrf_status fail(gmrf_status status, const char* message) {
  std::snprintf(last_error.data(), last_error.size(), "%s", message);
  return status;
}

/// @throws InvalidInput unless `value` lies in [0, most].
Index checked(Index value, Index most, const std::string& name) {
  if (value >= 0 && value <= most) return value;
  throw InvalidInput(formatted("{} is {}, but must lie between 0 and {}", name, value, most));
}

Index checked_count(Index count, const char* name) {
  if (count >= 0) return count;
  throw InvalidInput(formatted("{}{} is {}", "the count for ", name, count));
}

IndexView borrowed(const void* indices, Index count, bool wide) {
  if (wide) return {static_cast<const std::int64_t*>(indices), count};
  return {static_cast<const std::int32_t*>(indices), count};
}

template <class Integer>
IndexView copy_as(const IndexView& indices, Index base) {
  const auto copy = std::make_shared<std::vector<Integer>>(indices.size);
  // Unsigned arithmetic, since the indices have not been checked yet.
  for (Index k = 0; k < indices.size; ++k) {
    (*copy)[k] = static_cast<Integer>(static_cast<std::uint64_t>(indices[k]) - base);
  }
  IndexView view(*copy);
  view.owner = copy;
  return view;
}

/// The starts say how much of the other arrays may be read, so they are checked first. The first
/// one alone exposes most mistakes about the base or the width.
IndexView starts_of(const void* data, Index outer, Indexing indexing, const std::string& name) {
  const std::string array = "the array of starts of " + name;
  const IndexView given = borrowed(required(data, array.c_str()), outer + 1, indexing.wide);
  const std::string hint = "; check index_base and index_bits in the options";
  if (given[0] != indexing.base) {
    throw InvalidInput(
        formatted("{} begins with {}, not with {}{}", array, given[0], indexing.base, hint));
  }
  Index j = 0;
  while (j < outer && given[j] <= given[j + 1]) ++j;
  if (j < outer) throw InvalidInput(array + " falls after position {}" + hint, {j});
  return indices_of(data, outer + 1, indexing, array.c_str());
}

}  // namespace

gmrf_status guard(Index base, FunctionRef<void()> body) noexcept {
  try {
    try {
      body();
      return GMRF_OK;
    } catch (const InvalidInput& error) {
      return fail(GMRF_INVALID_INPUT, error.message(base).c_str());
    } catch (const NotPositiveDefinite& error) {
      return fail(GMRF_NOT_POSITIVE_DEFINITE, error.message(base).c_str());
    }
  } catch (const MemoryLimitExceeded& error) {
    return fail(GMRF_OUT_OF_MEMORY, error.what());
  } catch (const std::bad_alloc&) {
    return fail(GMRF_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return fail(GMRF_FAILED, error.what());
  }
}

Indexing indexing_of(const gmrf_options* options) {
  if (options == nullptr) return {};
  const int bits = options->index_bits;
  if (bits != 0 && bits != 32 && bits != 64) {
    throw InvalidInput(formatted("index_bits is {}, but must be 32 or 64", bits));
  }
  return {checked(options->index_base, 1, "index_base"), bits == 64};
}

Options options_of(const gmrf_options* options) {
  if (options == nullptr) return {};
  const Index limit = checked(options->memory_limit, INT64_MAX, "memory_limit");
  checked(options->expected_factorisations, INT32_MAX, "expected_factorisations");
  return {.threads = options->threads,
          .memory_limit = static_cast<std::size_t>(limit),
          .expected_factorisations = std::max(options->expected_factorisations, 1)};
}

VectorView vector_of(const double* values, Index count, const char* name) {
  return {required(values, name, checked_count(count, name)), count, 1, count};
}

MatrixSpan span_of(double* values, Index rows, Index columns, const char* name) {
  const Index smaller = checked_count(std::min(rows, columns), name);
  return {required(values, name, smaller), rows, columns, rows};
}

IndexView indices_of(const void* indices, Index count, Indexing indexing, const char* name) {
  IndexView given =
      borrowed(required(indices, name, checked_count(count, name)), count, indexing.wide);
  if (indexing.base == 0) return given;
  return copy_of(given, indexing.base);
}

IndexView copy_of(const IndexView& indices, Index base) {
  return indices.wide ? copy_as<std::int64_t>(indices, base) : copy_as<std::int32_t>(indices, base);
}

SymmetricView pattern_of(const gmrf_matrix* matrix, Indexing indexing, const std::string& name) {
  required(matrix, name.c_str());
  SparseView view;
  view.rows = checked(matrix->rows, INT32_MAX, "the number of rows of " + name);
  view.columns = checked(matrix->columns, INT32_MAX, "the number of columns of " + name);
  view.row_major = checked(matrix->layout, GMRF_BY_ROWS, "the layout of " + name) == GMRF_BY_ROWS;
  const Index outer = view.row_major ? view.rows : view.columns;
  view.starts = starts_of(matrix->starts, outer, indexing, name);
  view.indices = indices_of(matrix->indices, view.starts[outer], indexing,
                            ("the array of indices of " + name).c_str());
  constexpr std::array triangles{Triangle::whole, Triangle::lower, Triangle::upper};
  return {view, triangles[checked(matrix->triangle, GMRF_UPPER, "the triangle of " + name)]};
}

SymmetricView symmetric_of(const gmrf_matrix* matrix, Indexing indexing, const std::string& name) {
  SymmetricView view = pattern_of(matrix, indexing, name);
  view.matrix.values = required(matrix->values, ("the array of values of " + name).c_str(),
                                view.matrix.indices.size);
  return view;
}

SparseView sparse_of(const gmrf_matrix* matrix, Indexing indexing, const std::string& name) {
  const SymmetricView view = symmetric_of(matrix, indexing, name);
  if (view.triangle != Triangle::whole) throw InvalidInput(name + " must be given whole");
  return view.matrix;
}

}  // namespace gmrf::c

const char* gmrf_last_error() { return gmrf::c::last_error.data(); }
