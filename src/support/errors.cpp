#include "gmrf/support/errors.hpp"

#include <array>
#include <cmath>

#include "support/format.hpp"
#include "support/messages.hpp"

namespace gmrf {
namespace {

std::string with_places(std::string text, const std::vector<Index>& places, Index first) {
  std::size_t at = 0;
  for (const Index place : places) {
    at = text.find("{}", at);
    if (at == std::string::npos) break;
    text.replace(at, 2, std::to_string(place + first));
  }
  return text;
}

std::string bytes_text(double bytes) {
  constexpr std::array units{" bytes", " kB", " MB", " GB", " TB", " PB"};
  std::size_t unit = 0;
  for (; bytes >= 999.5 && unit + 1 < units.size(); ++unit) bytes /= 1000;
  return number_text(bytes, 3) + units[unit];
}

}  // namespace

Error::Error(const std::string& text, std::vector<Index> places)
    : std::runtime_error(with_places(text, places, 0)), text_(text), places_(std::move(places)) {}

std::string Error::message(Index first) const { return with_places(text_, places_, first); }

MemoryLimitExceeded::MemoryLimitExceeded(const std::string& job, double needed_bytes,
                                         double limit_bytes)
    : Error(formatted("{} needs {} of memory, but the limit is {}", job, bytes_text(needed_bytes),
                      bytes_text(limit_bytes))),
      needed_bytes_(needed_bytes) {}

std::string number_text(double value, int digits) { return formatted("{:.{}g}", value, digits); }

std::string non_finite_text(double value) { return std::isnan(value) ? "NaN" : "an infinity"; }

std::string list_of_places(const std::string& noun, std::size_t count) {
  constexpr std::size_t most_printed = 6;
  if (count == 1) return noun + " {}";
  std::string text = noun + "s {}";
  for (std::size_t i = 1; i < std::min(count - 1, most_printed - 1); ++i) text += ", {}";
  if (count <= most_printed) return text + " and {}";
  return formatted("{} and {} others", text, count - most_printed + 1);
}

}  // namespace gmrf
