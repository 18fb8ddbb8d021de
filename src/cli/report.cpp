#include "cli/report.hpp"

#include <nlohmann/json.hpp>

namespace gmrf::cli {

void write_report(io::OutputFile& file, const SolveReport& report, Monitor& monitor) {
  nlohmann::ordered_json json{{"nodes", report.nodes},
                              {"factor_nonzeros", report.factor_nonzeros},
                              {"flops", report.flops},
                              {"error_estimate", report.error_estimate},
                              {"log_determinant", report.log_determinant}};
  const auto seconds = monitor.seconds();
  for (std::size_t stage = 0; stage < seconds.size(); ++stage) {
    json["seconds"][std::string(stage_names[stage])] = seconds[stage];
  }
  file.write(json.dump(2) + "\n");
}

}  // namespace gmrf::cli
