#include "cli/report.hpp"

#include <nlohmann/json.hpp>
#include <ranges>

namespace gmrf::cli {

void write_report(io::OutputFile& file, const SolveReport& report, Monitor& monitor) {
  nlohmann::ordered_json json{{"nodes", report.nodes},
                              {"factor_nonzeros", report.factor_nonzeros},
                              {"flops", report.flops},
                              {"error_estimate", report.error_estimate},
                              {"log_determinant", report.log_determinant}};
  for (const auto& [stage, seconds] : std::views::zip(stage_names, monitor.seconds()))
    json["seconds"][std::string(stage)] = seconds;
  file.write(json.dump(2) + "\n");
}

}  // namespace gmrf::cli
