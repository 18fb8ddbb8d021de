#pragma once

#include "bindings/python/bindings.hpp"
#include "gmrf/inference/fit.hpp"

namespace gmrf::python {

using Estimates = Typed<"dict[str, gmrf._records.Estimate]">;
using MethodName = Typed<"gmrf._records.Method">;

[[nodiscard]] Estimates by_name(const std::vector<Estimate>& estimates);
[[nodiscard]] Method method_of(const MethodName& name);

}  // namespace gmrf::python
