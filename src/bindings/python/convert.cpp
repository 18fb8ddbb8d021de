#include "bindings/python/convert.hpp"

#include <nanobind/ndarray.h>

#include <array>

#include "bindings/python/held_array.hpp"
#include "gmrf/support/errors.hpp"

namespace gmrf::python {
namespace {

constexpr std::array backend_names{"native", "cholmod"};
constexpr std::array ordering_names{"automatic", "dissection", "amd", "metis"};

template <class... Arguments>
nb::object call_arrays(const char* function, const Arguments&... arguments) {
  return from_module("gmrf._arrays", function)(arguments...);
}

// What is already in the form that the library reads never goes through gmrf._arrays, whose checks
// would outlast a small solve.

MatrixView doubles(nb::handle value, const char* name, Index rows, int most_axes) {
  const HeldArray given(value);
  if (given.has_doubles(most_axes)) return given.as_matrix();
  return HeldArray(call_arrays("dense", value, name, rows, most_axes)).as_matrix();
}

SparseView sparse_view(nb::handle rows, nb::handle columns, nb::handle is_by_rows,
                       const HeldArray& starts, const HeldArray& indices, const HeldArray& data) {
  VectorView values = data.as_matrix();
  SparseView view;
  view.rows = nb::cast<Index>(rows);
  view.columns = nb::cast<Index>(columns);
  view.row_major = nb::cast<bool>(is_by_rows);
  view.starts = starts.as_indices();
  view.indices = indices.as_indices();
  view.values = values.data;
  view.owner = std::move(values.owner);
  return view;
}

/// SciPy's compressed columns or rows, if their arrays need no conversion.
std::optional<SparseView> ready_sparse(nb::handle matrix) {
  static const nb::handle by_rows = from_module("gmrf._arrays", "BY_ROWS").release();
  static const std::array attributes{
      PyUnicode_InternFromString("indptr"), PyUnicode_InternFromString("indices"),
      PyUnicode_InternFromString("data"), PyUnicode_InternFromString("shape")};
  const nb::handle is_by_rows = PyDict_GetItem(by_rows.ptr(), matrix.type().ptr());
  if (!is_by_rows.is_valid()) return {};
  const HeldArray starts(nb::getattr(matrix, attributes[0]));
  const HeldArray indices(nb::getattr(matrix, attributes[1]));
  const HeldArray data(nb::getattr(matrix, attributes[2]));
  const auto shape = nb::cast<nb::tuple>(nb::getattr(matrix, attributes[3]));
  if (!starts.has_indices() || !indices.has_indices() || !data.has_doubles(1) ||
      shape.size() != 2) {
    return {};
  }
  SparseView view = sparse_view(shape[0], shape[1], is_by_rows, starts, indices, data);
  if (view.indices.size != data.as_matrix().rows) return {};
  return view;
}

template <class T>
nb::object copy_to_numpy(const void* data, Index size) {
  const nb::ndarray<nb::numpy, T> borrowed(const_cast<void*>(data),
                                           {static_cast<std::size_t>(size)});
  return nb::cast(borrowed, nb::rv_policy::copy);
}

nb::object copy_to_numpy(const IndexView& view) {
  return view.wide ? copy_to_numpy<std::int64_t>(view.data, view.size)
                   : copy_to_numpy<std::int32_t>(view.data, view.size);
}

template <class Integer>
Integer count_in(nb::handle options, const char* name) {
  const nb::object value = options.attr(name);
  Integer count = 0;
  if (nb::try_cast(value, count) && count >= 0) return count;
  throw InvalidInput(std::string("the option ") + name + " must be a whole number from 0 up, not " +
                     nb::repr(value).c_str());
}

}  // namespace

nb::object from_module(const char* module, const char* name) {
  // Importing again would cost more than the conversion of a small array.
  const nb::handle loaded = PyDict_GetItemString(PyImport_GetModuleDict(), module);
  return loaded.is_valid() ? loaded.attr(name)
                           : nb::object(nb::module_::import_(module).attr(name));
}

MatrixView dense(nb::handle value, const char* name, Index rows) {
  return doubles(value, name, rows, 2);
}

VectorView vector(nb::handle value, const char* name, Index rows) {
  return doubles(value, name, rows, 1);
}

nb::object dense_copy(nb::handle value, const char* name) {
  static const nb::handle copy = PyUnicode_InternFromString("__copy__");  // It keeps the layout.
  if (HeldArray(value).has_doubles(2)) return value.attr(copy)();
  return call_arrays("dense", value, name, -1, 2).attr(copy)();
}

MatrixView dense_or_empty(const MaybeArray& value, const char* name, Index rows) {
  return value ? dense(value->object, name, rows) : MatrixView();
}

VectorView vector_or_empty(const MaybeArray& value, const char* name, Index rows) {
  return value ? vector(value->object, name, rows) : VectorView();
}

NodeSpan nodes(nb::handle value, const char* name, Index size) {
  const HeldArray given(value);
  if (given.has_indices()) return given.as_indices();
  return HeldArray(call_arrays("nodes", value, name, size)).as_indices();
}

std::vector<std::vector<Index>> node_lists(const std::vector<ArrayLike>& values, const char* name) {
  std::vector<std::vector<Index>> lists;
  for (const ArrayLike& value : values) {
    const NodeSpan members = nodes(value, name);
    std::vector<Index>& list = lists.emplace_back(members.size);
    for (Index k = 0; k < members.size; ++k) list[k] = members[k];
  }
  return lists;
}

bool is_matrix(nb::handle value, const char* name) {
  return nb::cast<bool>(call_arrays("is_matrix", value, name));
}

SparseView sparse(nb::handle value, const char* name, VectorAs shape) {
  if (std::optional<SparseView> view = ready_sparse(value)) return *std::move(view);
  const auto parts =
      nb::cast<nb::tuple>(call_arrays("compressed", value, name, shape == VectorAs::row));
  return sparse_view(parts[0], parts[1], parts[2], HeldArray(parts[3]), HeldArray(parts[4]),
                     HeldArray(parts[5]));
}

SymmetricView symmetric(nb::handle value, const char* name, nb::handle triangle) {
  return {sparse(value, name), choice<Triangle>(triangle, "triangle", {"whole", "lower", "upper"})};
}

int position_among(nb::handle value, const char* name, std::span<const char* const> names) {
  const std::string_view given =
      nb::isinstance<nb::str>(value) ? nb::borrow<nb::str>(value).c_str() : "";
  const auto found = std::find(names.begin(), names.end(), given);
  if (found != names.end()) return static_cast<int>(found - names.begin());
  std::string message =
      std::string(name) + " is " + nb::repr(value).c_str() + ", but must be one of";
  for (const char* each : names) message.append(" '").append(each).append("',");
  message.pop_back();
  throw InvalidInput(message);
}

Options options_of(const MaybeOptions& options) {
  if (!options) return {};
  const nb::handle given = *options;
  if (!nb::isinstance(given, from_module("gmrf._records", "Options"))) {
    throw nb::type_error("options must be a gmrf.Options");
  }
  return {count_in<int>(given, "threads"),
          static_cast<std::size_t>(count_in<Index>(given, "memory_limit")),
          static_cast<Backend>(position_among(given.attr("backend"), "backend", backend_names)),
          static_cast<Ordering>(position_among(given.attr("ordering"), "ordering", ordering_names)),
          count_in<int>(given, "expected_factorisations")};
}

OptionsRecord to_record(const Options& options) {
  using nb::literals::operator""_a;
  return {record("Options", "threads"_a = options.threads, "memory_limit"_a = options.memory_limit,
                 "backend"_a = backend_names[static_cast<int>(options.backend)],
                 "ordering"_a = ordering_names[static_cast<int>(options.ordering)],
                 "expected_factorisations"_a = options.expected_factorisations)};
}

Floats array_over(double* data, std::initializer_list<Index> shape, std::shared_ptr<void> owner) {
  using Owner = std::shared_ptr<void>;
  const nb::capsule capsule(new Owner(std::move(owner)),
                            [](void* held) noexcept { delete static_cast<Owner*>(held); });
  const std::vector<std::size_t> sizes(shape.begin(), shape.end());
  return {nb::cast(
      nb::ndarray<nb::numpy, double, nb::f_contig>(data, sizes.size(), sizes.data(), capsule))};
}

Integers to_integers(const IndexView& values) {
  return {copy_to_numpy(values).attr("astype")("int64")};
}

Sparse to_scipy(const SparseView& view) {
  return {call_arrays("to_scipy", view.rows, view.columns, view.row_major,
                      copy_to_numpy(view.starts), copy_to_numpy(view.indices),
                      copy_to_numpy<double>(view.values, view.indices.size))};
}

}  // namespace gmrf::python
