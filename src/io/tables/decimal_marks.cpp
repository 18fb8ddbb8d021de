#include "io/tables/decimal_marks.hpp"

#include <algorithm>
#include <array>

namespace gmrf::io {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;
constexpr std::string_view digits = "0123456789";

/// What spreadsheets put between thousands: the last four are no-break spaces and apostrophes.
constexpr std::array<std::string_view, 6> thousands_marks{",",      ".", "\u00A0",
                                                          "\u202F", "'", "\u2019"};

/// A cell split as sign and leading digits, groups of a mark and three digits, and a fraction.
struct Grouping {
  std::string_view mark;
  std::size_t groups = 0;  ///< 0 if the cell has another form.
  std::size_t first = 0;   ///< Where the first mark is.
  std::string_view fraction;

  explicit Grouping(std::string_view cell) {
    const std::size_t leading = cell.find_first_of(digits);
    first = cell.find_first_not_of(digits, leading);
    if (first == nowhere || first - leading > 3 || cell[leading] == '0') return;
    if (cell.find_first_of(".,") < leading) return;
    fraction = cell.substr(first);
    for (const std::string_view each : thousands_marks) {
      if (fraction.starts_with(each)) mark = each;
    }
    while (!mark.empty() && fraction.starts_with(mark) &&
           std::min(fraction.find_first_not_of(digits, mark.size()), fraction.size()) ==
               mark.size() + 3) {
      fraction.remove_prefix(mark.size() + 3);
      ++groups;
    }
    const bool is_fraction = fraction.find_first_of(".,") == 0 && !fraction.starts_with(mark);
    if (!fraction.empty() && !is_fraction) groups = 0;
  }

  [[nodiscard]] bool is_doubtful() const {
    return groups == 1 && fraction.empty() && (mark == "." || mark == ",");
  }
};

void keep_first(std::string_view& first, std::string_view later) {
  if (first.empty()) first = later;
}

}  // namespace

std::string ungrouped(std::string_view cell, char thousands) {
  const Grouping grouping(cell);
  if (grouping.groups == 0 || (grouping.is_doubtful() && grouping.mark[0] != thousands)) {
    return std::string(cell);
  }
  std::string plain(cell.substr(0, grouping.first));
  for (std::size_t k = 1; k <= grouping.groups; ++k) {
    plain += cell.substr(grouping.first + k * (grouping.mark.size() + 3) - 3, 3);
  }
  return plain.append(grouping.fraction);
}

void DecimalMarks::note(std::string_view number) {
  // Most numbers tell nothing new: they have no mark, or one more decimal point.
  int weight = 0;
  for (const char c : number) weight += c == '.' ? 1 : c == ',' ? 2 : 0;
  if (weight == 0 || (weight == 1 && !point_.decimal.empty())) return;
  const Grouping grouping(number);
  const auto uses_of = [&](char mark) -> Uses& { return mark == '.' ? point_ : comma_; };
  if (grouping.is_doubtful()) return keep_first(uses_of(grouping.mark[0]).doubtful, number);
  if (grouping.groups > 0 && (grouping.mark == "." || grouping.mark == ",")) {
    keep_first(uses_of(grouping.mark[0]).grouping, number);
  }
  const std::string_view rest = grouping.groups > 0 ? grouping.fraction : number;
  if (const std::size_t at = rest.find_first_of(".,"); at != nowhere) {
    keep_first(uses_of(rest[at]).decimal, number);
  }
}

void DecimalMarks::append(const DecimalMarks& later) {
  for (const auto kind : {&Uses::decimal, &Uses::grouping, &Uses::doubtful}) {
    keep_first(point_.*kind, later.point_.*kind);
    keep_first(comma_.*kind, later.comma_.*kind);
  }
}

bool DecimalMarks::needs_more(char separator) const {
  const auto is_open = [](const Uses& uses) {
    return !uses.doubtful.empty() && uses.decimal.empty() && uses.grouping.empty();
  };
  return is_open(comma_) || (is_open(point_) && separator != ',');
}

bool DecimalMarks::may_be_codes() const {
  return point_.decimal.empty() && comma_.decimal.empty() &&
         (!point_.grouping.empty() || !comma_.grouping.empty());
}

bool DecimalMarks::is_unusual(char separator) const {
  return point_.grouping.empty() && comma_.grouping.empty() && !unusual(separator).decimal.empty();
}

std::optional<char> DecimalMarks::thousands(char separator) const {
  if (!comma_.grouping.empty() && comma_.decimal.empty() && point_.grouping.empty()) return ',';
  if (!point_.grouping.empty() && point_.decimal.empty() && comma_.grouping.empty()) return '.';
  if (!point_.grouping.empty() || !comma_.grouping.empty()) return {};
  if (!point_.lone().empty() && !comma_.lone().empty()) return {};
  if (unusual(separator).decimal.empty() && !unusual(separator).doubtful.empty()) return {};
  return '\0';
}

char DecimalMarks::require_thousands(const TextFile& file, char separator) const {
  if (const std::optional<char> mark = thousands(separator)) return *mark;
  std::string_view one = comma_.lone();
  std::string_view other = point_.lone();
  if (!comma_.grouping.empty()) {
    one = comma_.grouping;
    other = comma_.decimal.empty() ? point_.grouping : comma_.decimal;
  } else if (!point_.grouping.empty()) {
    one = point_.grouping;
    other = point_.decimal;
  }
  if (!one.empty() && !other.empty()) {
    file.refuse_at(one.data(), excerpt(one) + " does not agree with " + excerpt(other) +
                                   " on line " + std::to_string(file.line_of(other.data())) +
                                   "; use one decimal mark and no thousands marks");
  }
  const std::string_view doubtful = one.empty() ? other : one;
  file.refuse_at(doubtful.data(),
                 std::string(one.empty() ? "the point in " : "the comma in ") + excerpt(doubtful) +
                     " may be decimal or mark thousands; remove it, or if it is decimal write " +
                     excerpt(std::string(doubtful) + "0"));
}

}  // namespace gmrf::io
