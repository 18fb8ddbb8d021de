#include "bindings/python/bindings.hpp"
#include "gmrf/c/gmrf.h"
#include "gmrf/inference/fit.hpp"

namespace gmrf::python {
namespace {

/// Raises the class of that name in gmrf._errors, with one further attribute if it is named.
void raise_as(const char* name, const Error& error, const char* attribute = nullptr,
              nb::handle value = {}) {
  const nb::object type = from_module("gmrf._errors", name);
  const nb::object instance = type(error.what());
  instance.attr("places") = to_integers(error.places()).object.attr("tolist")();
  if (attribute != nullptr) instance.attr(attribute) = value;
  PyErr_SetObject(type.ptr(), instance.ptr());
}

void translate(const std::exception_ptr& exception, void* /*payload*/) {
  try {
    std::rethrow_exception(exception);
  } catch (const InvalidInput& error) {
    raise_as("InvalidInput", error);
  } catch (const NotPositiveDefinite& error) {
    const bool is_singular = error.cause() == NotPositiveDefinite::Cause::singular;
    raise_as("NotPositiveDefinite", error, "cause",
             nb::str(is_singular ? "singular" : "indefinite"));
  } catch (const MemoryLimitExceeded& error) {
    raise_as("MemoryLimitExceeded", error, "needed_bytes", nb::float_(error.needed_bytes()));
  } catch (const NotConverged& error) {
    raise_as("NotConverged", error);
  } catch (const Cancelled& error) {
    raise_as("Cancelled", error);
  } catch (const Error& error) {
    raise_as("Error", error);
  } catch (const nb::cast_error&) {  // Arguments are checked first, so it is a callback's result.
    PyErr_SetString(PyExc_TypeError,
                    "a function returned the wrong type: a model's coefficients must be a sequence "
                    "of numbers, and a log determinant or a prior one number");
  }
}

}  // namespace
}  // namespace gmrf::python

NB_MODULE(_core, module) {
  using namespace gmrf::python;
  module.doc() = "The compiled part of gmrf. Use its names from the package itself.";
  module.def("version", gmrf_version, "The library's version.");
  nb::register_exception_translator(translate);
  bind_factor(module);
  bind_dense_gaussian(module);
  bind_field(module);
  bind_models(module);
  bind_fit(module);
  bind_geometry(module);
  bind_krige(module);
  bind_areal(module);
  bind_inpaint(module);
}
