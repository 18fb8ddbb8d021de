#include "io/tables/records.hpp"

#include <algorithm>
#include <array>

#include "io/numbers.hpp"
#include "io/tables/decimal_marks.hpp"

namespace gmrf::io {
namespace {

bool is_cell_edge(char c) { return std::string_view(",;|\t \r\n").contains(c); }

/// The quotation mark that closes the one at `opening`; a doubled mark stands for itself.
std::size_t closing_quote(std::string_view text, std::size_t opening) {
  std::size_t at = text.find('"', opening + 1);
  while (at != text.npos && text.substr(at, 2) == "\"\"") at = text.find('"', at + 2);
  return at;
}

}  // namespace

std::string_view take_record(const TextFile& file, std::string_view& rest) {
  const std::string_view text = rest;
  std::string_view record = file.take_line(rest);
  if (is_comment(record)) return record;
  for (std::size_t at = record.find('"'); at != text.npos; at = record.find('"', at + 1)) {
    if (at > 0 && !is_cell_edge(text[at - 1])) continue;
    const std::size_t closing = closing_quote(text, at);
    if (closing == text.npos) file.refuse_at(&text[at], "a quotation mark is never closed");
    at = closing;
    if (closing < record.size()) continue;
    if (closing + 1 < text.size() && !is_cell_edge(text[closing + 1])) {
      file.refuse_at(text.data(), "a quotation mark is not closed at the end of a cell");
    }
    rest = text.substr(closing);
    record = text.substr(0, closing + file.take_line(rest).size());
  }
  return record;
}

bool is_comment(std::string_view record) {
  if (!record.starts_with('#') || record.starts_with("#N/A")) return false;
  const std::size_t end = record.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ/0", 1);
  return end == 1 || end == record.npos || (record[end] != '!' && record[end] != '?');
}

bool holds_data(std::string_view record) {
  return !is_comment(record) && record.find_first_not_of(" \t\r,;|\"") != record.npos;
}

void split_record(std::string_view record, char separator, Cells& cells) {
  cells.clear();
  if (separator == ' ') record = trimmed(record);
  const auto separates = [&](char c) { return separator == ' ' ? is_blank(c) : c == separator; };
  const auto pads = [&](char c) { return is_blank(c) && (c != separator || c == ' '); };
  for (std::size_t at = 0; at <= record.size(); ++at) {
    while (at < record.size() && pads(record[at])) ++at;
    const std::size_t start = at;
    if (at < record.size() && record[at] == '"') {
      at = std::min(closing_quote(record, at), record.size());
    }
    while (at < record.size() && !separates(record[at])) ++at;
    std::string_view cell = trimmed(record.substr(start, at - start));
    if (cell.size() >= 2 && cell.front() == '"' && cell.back() == '"') {
      cell = trimmed(cell.substr(1, cell.size() - 2));
    }
    cells.push_back(cell);
  }
}

Cells cells_of(std::string_view record, char separator) {
  Cells cells;
  split_record(record, separator, cells);
  return cells;
}

bool is_missing(std::string_view cell) {
  constexpr std::array<std::string_view, 6> marks{"", "na", "n/a", "#n/a", "nan", "null"};
  return cell.size() <= 4 && std::ranges::contains(marks, lower_case(cell));
}

std::optional<double> cell_number(std::string_view cell, char thousands) {
  if (thousands == '\0') {
    if (const std::optional<double> value = parse_number(cell)) return value;
  }
  return parse_number(ungrouped(cell, thousands));
}

bool is_number(std::string_view cell) { return cell_number(cell).has_value(); }

}  // namespace gmrf::io
