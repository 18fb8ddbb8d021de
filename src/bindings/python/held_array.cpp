#include "bindings/python/held_array.hpp"

#include <bit>
#include <string_view>

#include "bindings/python/convert.hpp"

namespace gmrf::python {

struct HeldArray::Export : Py_buffer {
  explicit Export(nb::handle array) : Py_buffer{} {
    if (PyObject_GetBuffer(array.ptr(), this, PyBUF_RECORDS_RO) != 0) PyErr_Clear();
  }
  Export(const Export&) = delete;
  Export& operator=(const Export&) = delete;
  ~Export() {
    const nb::gil_scoped_acquire gil;
    if (gil.is_valid()) PyBuffer_Release(this);
  }

  [[nodiscard]] bool is_packed() const {
    return obj != nullptr && ndim >= 1 && PyBuffer_IsContiguous(this, 'F') != 0 && itemsize > 0 &&
           (len == 0 || reinterpret_cast<std::uintptr_t>(buf) % itemsize == 0);
  }

  /// Whether its type is one of these native ones, in the codes of Python's struct module.
  [[nodiscard]] bool is_one_of(std::string_view codes) const {
    constexpr char own_order = std::endian::native == std::endian::little ? '<' : '>';
    const char* code = format + (*format == own_order || *format == '=' ? 1 : 0);
    return codes.find(code[0]) != std::string_view::npos && code[1] == 0;
  }
};

HeldArray::HeldArray(nb::handle value) {
  static const nb::handle array_type = from_module("numpy", "ndarray").release();
  if (!value.type().is(array_type)) return;
  auto held = std::make_shared<const Export>(value);
  if (held->is_packed()) export_ = std::move(held);
}

bool HeldArray::has_doubles(int most_axes) const {
  return export_ && export_->ndim <= most_axes && export_->is_one_of("d");
}

bool HeldArray::has_indices() const {
  return export_ && export_->ndim == 1 && export_->is_one_of("ilq");
}

MatrixView HeldArray::as_matrix() const {
  if (!has_doubles(2)) throw nb::type_error("an array was not converted to packed doubles");
  const Index rows = export_->shape[0];
  MatrixView view(static_cast<const double*>(export_->buf), rows,
                  export_->ndim == 2 ? export_->shape[1] : 1, rows);
  view.owner = export_;
  return view;
}

IndexView HeldArray::as_indices() const {
  if (!has_indices()) throw nb::type_error("an array was not converted to packed indices");
  IndexView view;
  view.data = export_->buf;
  view.size = export_->shape[0];
  view.wide = export_->itemsize == sizeof(std::int64_t);
  view.owner = export_;
  return view;
}

}  // namespace gmrf::python
