// What every function of the C interface does: check pointers, convert indices, catch exceptions.
#pragma once

#include <string>

#include "gmrf/c/gmrf.h"
#include "gmrf/sparse/views.hpp"
#include "gmrf/support/errors.hpp"
#include "gmrf/support/options.hpp"
#include "support/function_ref.hpp"

namespace gmrf::c {

/// How the caller writes indices.
struct Indexing {
  Index base = 0;
  bool wide = false;
};

/// Runs `body`, and turns an exception into a status and this thread's message.
[[nodiscard]] gmrf_status guard(Index base, FunctionRef<void()> body) noexcept;

/// @throws InvalidInput if `pointer` is null, unless it is to an array of no elements.
template <class T>
T* required(T* pointer, const char* name, Index count = 1) {
  if (pointer == nullptr && count != 0) {
    throw InvalidInput(std::string(name) + " is a null pointer");
  }
  return pointer;
}

/// Runs body(*handle) under guard(), with the handle's way of counting.
template <class Handle, class Body>
[[nodiscard]] gmrf_status with_handle(Handle* handle, const Body& body) {
  return guard(handle != nullptr ? handle->indexing.base : 0,
               [&] { body(*required(handle, "the handle")); });
}

[[nodiscard]] Indexing indexing_of(const gmrf_options* options);
[[nodiscard]] Options options_of(const gmrf_options* options);

/// Sets *result to body(indexing, options), or to null if that fails.
template <class Handle, class Body>
[[nodiscard]] gmrf_status create(const gmrf_options* options, Handle** result, const Body& body) {
  return guard(options != nullptr ? options->index_base : 0, [&] {
    *required(result, "the result") = nullptr;
    *result = body(indexing_of(options), options_of(options));
  });
}

[[nodiscard]] VectorView vector_of(const double* values, Index count, const char* name);
[[nodiscard]] MatrixSpan span_of(double* values, Index rows, Index columns, const char* name);

/// The indices counted from 0. They are borrowed if they already are.
[[nodiscard]] IndexView indices_of(const void* indices, Index count, Indexing indexing,
                                   const char* name);

/// A copy of `indices`, less `base`, that the view owns.
[[nodiscard]] IndexView copy_of(const IndexView& indices, Index base = 0);

/// The matrix without its values.
[[nodiscard]] SymmetricView pattern_of(const gmrf_matrix* matrix, Indexing indexing,
                                       const std::string& name);
[[nodiscard]] SymmetricView symmetric_of(const gmrf_matrix* matrix, Indexing indexing,
                                         const std::string& name);
[[nodiscard]] SparseView sparse_of(const gmrf_matrix* matrix, Indexing indexing,
                                   const std::string& name);

}  // namespace gmrf::c
