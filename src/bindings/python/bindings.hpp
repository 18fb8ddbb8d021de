// The parts of the compiled module.
#pragma once

#include "bindings/python/convert.hpp"
#include "bindings/python/running.hpp"

namespace gmrf::python {

using nb::literals::operator""_a;

/// An argument that is None by default.
[[nodiscard]] inline auto optional(const char* name) { return nb::arg(name) = nb::none(); }

/// What __reduce__ returns, for an object that is made again from these arguments.
template <class Class, class... Arguments>
[[nodiscard]] Typed<"tuple[object, ...]"> recipe(const Arguments&... arguments) {
  return {nb::make_tuple(nb::type<Class>(), nb::make_tuple(arguments...))};
}

void bind_factor(nb::module_& module);
void bind_dense_gaussian(nb::module_& module);
void bind_field(nb::module_& module);
void bind_models(nb::module_& module);
void bind_fit(nb::module_& module);
void bind_geometry(nb::module_& module);
void bind_krige(nb::module_& module);
void bind_areal(nb::module_& module);
void bind_inpaint(nb::module_& module);

}  // namespace gmrf::python
