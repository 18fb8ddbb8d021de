#include "cli/estimates.hpp"

#include <algorithm>
#include <cmath>
#include <iostream>
#include <nlohmann/json.hpp>

#include "support/format.hpp"

namespace gmrf::cli {
namespace {

constexpr std::size_t least_name_width = 20;

nlohmann::ordered_json by_name(const std::vector<Estimate>& estimates) {
  auto json = nlohmann::ordered_json::object();
  for (const Estimate& each : estimates)
    json[each.name] = {{"estimate", each.estimate}, {"sd", each.sd}};
  return json;
}

}  // namespace

std::ostream& summary_stream(const std::vector<std::string>& outputs) {
  const auto is_standard = [](const std::string& path) {
    return path == "-" || path == "/dev/stdout";
  };
  return std::ranges::any_of(outputs, is_standard) ? std::cerr : std::cout;
}

void print_estimates(std::ostream& stream, const std::string& title,
                     const std::vector<Estimate>& estimates) {
  std::size_t width = least_name_width;
  for (const Estimate& each : estimates) width = std::max(width, each.name.size());
  stream << formatted("\n{:<{}}{:>13}{:>13}\n", title + ":", width + 2, "Estimate", "Std. error");
  for (const Estimate& each : estimates) {
    const std::string absent = each.on_boundary ? "at a limit" : "unknown";
    stream << formatted("  {:<{}}{:>13.6g}{:>13}\n", each.name, width, each.estimate,
                        std::isfinite(each.sd) ? formatted("{:.4g}", each.sd) : absent);
  }
}

void write_report(io::OutputFile& file, const FitReport& report) {
  nlohmann::ordered_json json{{"log_likelihood", report.log_likelihood},
                              {"parameters", by_name(report.parameters)},
                              {"coefficients", by_name(report.coefficients)}};
  for (const auto& [name, count] : report.counts) json[name] = count;
  file.write(json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n");
}

}  // namespace gmrf::cli
