#include "gmrf/c/gmrf.h"

const char* gmrf_version() { return GMRF_VERSION; }
