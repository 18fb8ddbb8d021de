// Dates and categories from text.
#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <map>
#include <optional>
#include <ranges>
#include <spanstream>

#include "gmrf/formula/data_frame.hpp"
#include "gmrf/support/errors.hpp"
#include "support/format.hpp"

namespace gmrf {
namespace {

using Moment = std::chrono::sys_time<std::chrono::microseconds>;
using Days = std::chrono::duration<double, std::chrono::days::period>;

constexpr std::array iso_formats{"%F",     "%FT%T",    "%F %T",    "%FT%R",    "%F %R",
                                 "%FT%TZ", "%FT%T%Ez", "%F %T%Ez", "%FT%R%Ez", "%FT%RZ"};

/// Dates in these forms must not become categories. Several cannot be told from one another.
/// Only their start is matched, so %y also stands for a year of four digits.
constexpr std::array other_date_formats{"%d/%m/%y", "%m/%d/%y", "%d.%m.%y", "%d-%m-%y", "%m-%d-%y",
                                        "%Y/%m/%d", "%d %b %y", "%d-%b-%y", "%b %d, %y"};

std::optional<double> iso_days(std::string_view text) {
  // %F would take 01-02-03 for a day of the year 1.
  if (text.size() < 10 || text[4] != '-') return {};
  for (const char* format : iso_formats) {
    std::ispanstream stream(text);
    Moment moment;
    if (stream >> std::chrono::parse(format, moment) && stream.peek() == EOF) {
      return Days(moment.time_since_epoch()).count();
    }
  }
  return {};
}

bool starts_with_other_date(std::string_view text) {
  return std::ranges::any_of(other_date_formats, [&](const char* format) {
    std::ispanstream stream(text);
    Moment moment;
    return !(stream >> std::chrono::parse(format, moment)).fail();
  });
}

/// The day that a number such as 20211224 spells, if its year is one of measurements.
std::optional<double> compact_days(double number) {
  if (!(number > 1700'00'00 && number < 2300'00'00) || number != std::floor(number)) return {};
  const auto digits = static_cast<int>(number);
  const auto date = std::chrono::year(digits / 10'000) / (digits / 100 % 100) / (digits % 100);
  if (!date.ok()) return {};
  return std::chrono::sys_days(date).time_since_epoch().count();
}

}  // namespace

Column text_column(std::string name, const std::vector<std::string>& cells) {
  std::map<std::string_view, double> meanings;
  for (const std::string& cell : cells) {
    if (!cell.empty()) meanings.try_emplace(cell);
  }
  for (auto& [text, days] : meanings) days = iso_days(text).value_or(NAN);
  const auto is_date = [&](const std::string& cell) { return !std::isnan(meanings.at(cell)); };
  const auto is_text = [&](const std::string& cell) { return !cell.empty() && !is_date(cell); };
  const Index texts = std::ranges::count_if(cells, is_text);
  const bool are_dates = 2 * texts < std::ssize(cells) - std::ranges::count(cells, "");

  Column column{std::move(name), {}, are_dates ? Column::Kind::dates : Column::Kind::categories};
  if (const auto text = std::ranges::find_if(cells, is_text);
      text != cells.end() && (are_dates || starts_with_other_date(*text))) {
    throw InvalidInput(formatted(R"(the {} "{}" in row {{}} is not a date of the form 2021-12-24)",
                                 column.name, *text),
                       {text - cells.begin()});
  }
  if (!are_dates) {
    for (auto& [text, level] : meanings) {
      level = column.levels.size();
      column.levels.emplace_back(text);
    }
  }
  for (const std::string& cell : cells)
    column.values.push_back(cell.empty() ? NAN : meanings[cell]);
  return column;
}

Column as_times(Column column) {
  if (!column.levels.empty()) {
    throw InvalidInput(formatted(
        R"(the column "{}" holds text such as "{}", but a time is a number or a date like 2021-12-24)",
        column.name, column.levels.front()));
  }
  auto present = column.values | std::views::filter([](double x) { return !std::isnan(x); });
  if (present && std::ranges::all_of(present, [](double x) { return !!compact_days(x); })) {
    for (double& value : column.values) value = compact_days(value).value_or(NAN);
    column.kind = Column::Kind::dates;
  }
  return column;
}

Column as_times(Column column, Column::Kind kind) {
  if (kind == Column::Kind::dates || !column.levels.empty()) column = as_times(std::move(column));
  if (column.kind == kind) return column;
  throw InvalidInput(formatted(R"(the column "{}" must hold {}, as the data's times are)",
                               column.name, kind == Column::Kind::dates ? "dates" : "numbers"));
}

std::string date_text(double days) {
  const auto moment =
      std::chrono::sys_seconds(std::chrono::round<std::chrono::seconds>(Days(days)));
  const auto day = std::chrono::floor<std::chrono::days>(moment);
  const std::chrono::year_month_day date(day);
  const std::chrono::hh_mm_ss time(moment - day);
  std::string text = formatted("{:04}-{:02}-{:02}", int{date.year()}, unsigned{date.month()},
                               unsigned{date.day()});
  if (moment == day) return text;
  return formatted("{}T{:02}:{:02}:{:02}", text, time.hours().count(), time.minutes().count(),
                   time.seconds().count());
}

}  // namespace gmrf
