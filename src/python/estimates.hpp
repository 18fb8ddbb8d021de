#pragma once

#include "gmrf/fit/fit.hpp"
#include "python/bindings.hpp"

namespace gmrf::python {

using Estimates = Typed<"dict[str, gmrf._records.Estimate]">;
using MethodName = Typed<"gmrf._records.Method">;

[[nodiscard]] Estimates by_name(const std::vector<Estimate>& estimates);
[[nodiscard]] Method method_of(const MethodName& name);

}  // namespace gmrf::python
