// Between Python's objects and the library's views. All of these need the GIL, but a view keeps its
// arrays alive and may be dropped without it. `name` is the argument's, for errors.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "bindings/python/typed.hpp"
#include "gmrf/sparse/views.hpp"
#include "gmrf/support/options.hpp"

namespace gmrf::python {

/// An attribute of one of the package's Python modules.
[[nodiscard]] nb::object from_module(const char* module, const char* name);

/// An instance of a class in gmrf._records.
template <class... Fields>
[[nodiscard]] nb::object record(const char* name, Fields&&... fields) {
  return from_module("gmrf._records", name)(std::forward<Fields>(fields)...);
}

/// A vector or a matrix. If `rows` is given, a number stands for that many.
[[nodiscard]] MatrixView dense(nb::handle value, const char* name, Index rows = -1);
[[nodiscard]] VectorView vector(nb::handle value, const char* name, Index rows = -1);

/// A new array of the same shape, which dense() reads in place.
[[nodiscard]] nb::object dense_copy(nb::handle value, const char* name);

/// As dense() and vector(), or an empty view for None.
[[nodiscard]] MatrixView dense_or_empty(const MaybeArray& value, const char* name, Index rows = -1);
[[nodiscard]] VectorView vector_or_empty(const MaybeArray& value, const char* name,
                                         Index rows = -1);

/// Integers. If `size` is given, a Boolean mask of that length will do.
[[nodiscard]] NodeSpan nodes(nb::handle value, const char* name, Index size = -1);

[[nodiscard]] std::vector<std::vector<Index>> node_lists(const std::vector<ArrayLike>& values,
                                                         const char* name);

/// Whether an argument that may be a matrix or a list of nodes is the former.
[[nodiscard]] bool is_matrix(nb::handle value, const char* name);

/// What a vector stands for where a sparse matrix is wanted.
enum class VectorAs { row, column };

[[nodiscard]] SparseView sparse(nb::handle value, const char* name, VectorAs shape = VectorAs::row);
[[nodiscard]] SymmetricView symmetric(nb::handle value, const char* name, nb::handle triangle);
[[nodiscard]] Options options_of(const MaybeOptions& options);
[[nodiscard]] OptionsRecord to_record(const Options& options);

/// The position of the string `value` among `names`. @throws InvalidInput
[[nodiscard]] int position_among(nb::handle value, const char* name,
                                 std::span<const char* const> names);

/// The enumerator of that name, where `names` lists them all in order.
template <class Enumeration>
[[nodiscard]] Enumeration choice(nb::handle value, const char* name,
                                 std::initializer_list<const char*> names) {
  return static_cast<Enumeration>(position_among(value, name, {names.begin(), names.end()}));
}

/// An array over `data`, which `owner` keeps alive. Its first axis runs fastest.
[[nodiscard]] Floats array_over(double* data, std::initializer_list<Index> shape,
                                std::shared_ptr<void> owner);

/// An array that takes over the storage of a std::vector or an Eigen matrix.
template <class Storage>
[[nodiscard]] Floats to_numpy(Storage values, std::initializer_list<Index> shape) {
  const auto owner = std::make_shared<Storage>(std::move(values));
  return array_over(owner->data(), shape, owner);
}

template <class Storage>
[[nodiscard]] Floats to_vector(Storage values) {
  const auto size = static_cast<Index>(values.size());
  return to_numpy(std::move(values), {size});
}

template <class Storage>
[[nodiscard]] Floats to_matrix(Storage values) {
  const Index rows = values.rows();
  const Index columns = values.cols();
  return to_numpy(std::move(values), {rows, columns});
}

[[nodiscard]] Integers to_integers(const IndexView& values);
[[nodiscard]] Sparse to_scipy(const SparseView& view);

}  // namespace gmrf::python
