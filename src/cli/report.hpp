#pragma once

#include "cli/monitor.hpp"
#include "gmrf/support/types.hpp"
#include "io/outputs.hpp"

namespace gmrf::cli {

struct SolveReport {
  Index nodes = 0;
  Index factor_nonzeros = 0;
  double flops = 0;
  double error_estimate = 0;
  double log_determinant = 0;
};

/// The report as JSON, with the monitor's times up to now.
void write_report(io::OutputFile& file, const SolveReport& report, Monitor& monitor);

}  // namespace gmrf::cli
