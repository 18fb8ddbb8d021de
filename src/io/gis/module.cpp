#include "io/gis/module.hpp"

#include <dlfcn.h>

#include "gmrf/support/errors.hpp"
#include "support/format.hpp"

namespace gmrf::io {

const GisModule& gis_module() {
  static const GisModule* const loaded = [] {
    // A bare file name is looked for along the program's run path, as libgmrf is.
    void* library = dlopen("libgmrf_gis.so", RTLD_LAZY | RTLD_LOCAL);
    void* entry = library == nullptr ? nullptr : dlsym(library, "gmrf_gis_start");
    if (entry == nullptr)
      throw Error(formatted("the module that reads GIS files cannot be loaded: {}", dlerror()));
    return reinterpret_cast<decltype(&gmrf_gis_start)>(entry)();
  }();
  return *loaded;
}

}  // namespace gmrf::io
