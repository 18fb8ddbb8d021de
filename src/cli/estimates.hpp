// What the commands that fit a model say about it.
#pragma once

#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "gmrf/inference/fit.hpp"
#include "io/outputs.hpp"

namespace gmrf::cli {

/// Standard output, unless one of these files is written there.
[[nodiscard]] std::ostream& summary_stream(const std::vector<std::string>& outputs);

/// A blank line, `title`, and a row for each estimate with its standard error.
void print_estimates(std::ostream& stream, const std::string& title,
                     const std::vector<Estimate>& estimates);

struct FitReport {
  double log_likelihood = 0;
  std::vector<Estimate> parameters;
  std::vector<Estimate> coefficients;
  std::vector<std::pair<std::string, Index>> counts = {};
};

/// The report as JSON. A standard error that does not exist is null.
void write_report(io::OutputFile& file, const FitReport& report);

}  // namespace gmrf::cli
