#pragma once

#include <string>
#include <vector>

#include "common/files.hpp"

namespace gmrf::testing {

struct Outcome {
  int status = -1;
  std::string output;
  std::string errors;
};

/// A folder in which to run the real program.
struct Program : Folder {
  /// Runs a shell command, in which `gmrf` is the program that was built.
  [[nodiscard]] Outcome shell(const std::string& command) const;

  /// Runs gmrf, requires success, and returns its standard output.
  std::string run(const std::string& arguments) const;

  /// Checks that gmrf exits 2 with one line that contains `message`, and leaves no file behind.
  void check_refused(const std::string& arguments, const std::string& message) const;
};

/// The columns of a CSV file with a header, read without the program's own reader.
[[nodiscard]] std::vector<std::vector<double>> columns_of(const std::string& csv);

/// Checks that the lists agree to within `tolerance`.
void check_close(const std::vector<double>& actual, const std::vector<double>& expected,
                 double tolerance = 1e-12);

}  // namespace gmrf::testing
