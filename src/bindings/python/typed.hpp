// Python objects that carry a type for signatures and stubs. Any object is accepted for one, so
// that the function that converts it can name the argument and the fault.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <algorithm>

namespace nb = nanobind;

namespace gmrf::python {

template <std::size_t size>
struct TypeName {
  char text[size]{};

  constexpr TypeName(const char (&name)[size]) { std::copy_n(name, size, text); }
};

template <TypeName name>
struct Typed {
  nb::object object;

  operator nb::handle() const { return object; }
};

using ArrayLike = Typed<"numpy.typing.ArrayLike">;
using MatrixLike = Typed<"gmrf._records.Matrix">;
using TriangleName = Typed<"gmrf._records.Triangle">;
using Floats = Typed<"gmrf._records.Floats">;
using Integers = Typed<"gmrf._records.Integers">;
using Sparse = Typed<"gmrf._records.Sparse">;
using OptionsRecord = Typed<"gmrf._records.Options">;

using MaybeArray = std::optional<ArrayLike>;
using MaybeMatrix = std::optional<MatrixLike>;
using MaybeOptions = std::optional<OptionsRecord>;
using MaybeProgress = std::optional<Typed<"gmrf._records.Progress">>;
using MaybeFitProgress = std::optional<Typed<"gmrf._records.FitProgress">>;

}  // namespace gmrf::python

template <gmrf::python::TypeName name>
struct nanobind::detail::type_caster<gmrf::python::Typed<name>> {
  NB_TYPE_CASTER(gmrf::python::Typed<name>, const_name(name.text))

  bool from_python(handle source, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    value.object = borrow(source);
    return true;
  }

  static handle from_cpp(const Value& source, rv_policy /*policy*/,
                         cleanup_list* /*cleanup*/) noexcept {
    return source.object.inc_ref();
  }
};
