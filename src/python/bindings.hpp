// The parts of the compiled module.
#pragma once

#include "python/convert.hpp"
#include "python/running.hpp"

namespace gmrf::python {

using nb::literals::operator""_a;

/// An argument that is None by default.
[[nodiscard]] inline auto optional(const char* name) { return nb::arg(name) = nb::none(); }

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
