#include "cli/estimates.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <nlohmann/json.hpp>

#include "support/messages.hpp"

namespace gmrf::cli {
namespace {

constexpr int name_width = 20;
constexpr int number_width = 13;
constexpr int estimate_digits = 6;
constexpr int error_digits = 4;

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
  int width = name_width;
  for (const Estimate& each : estimates)
    width = std::max(width, static_cast<int>(each.name.size()));
  const auto print_row = [&](const std::string& name, const std::string& estimate,
                             const std::string& error) {
    stream << std::left << std::setw(width + 2) << name << std::right << std::setw(number_width)
           << estimate << std::setw(number_width) << error << '\n';
  };
  stream << '\n';
  print_row(title + ":", "Estimate", "Std. error");
  for (const Estimate& each : estimates) {
    const std::string absent = each.on_boundary ? "at a limit" : "unknown";
    print_row("  " + each.name, number_text(each.estimate, estimate_digits),
              std::isfinite(each.sd) ? number_text(each.sd, error_digits) : absent);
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
