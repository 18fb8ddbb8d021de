#include "io/table.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "io/first_fault.hpp"
#include "io/numbers.hpp"

namespace gmrf::io {
namespace {

/// A task's share of the rows: about a millisecond of parsing.
constexpr Index rows_per_task = 8192;

/// The first cell of each kind that shows what points and commas mean in a file.
struct DecimalMarks {
  std::string_view point;
  std::string_view comma;     ///< One that can only be decimal, as in 1,5 or 0,125.
  std::string_view doubtful;  ///< One that might group thousands, as in 1,250.

  void note(std::string_view cell) {
    if (point.empty() && cell.find('.') != std::string_view::npos) point = cell;
    const std::size_t at = cell.find(',');
    if (at == std::string_view::npos) return;
    const std::size_t leading = cell.find_first_of("0123456789");
    const bool may_group = cell.size() - at == 4 && at - leading <= 3 && cell[leading] != '0';
    std::string_view& first = may_group ? doubtful : comma;
    if (first.empty()) first = cell;
  }

  void append(const DecimalMarks& later) {
    if (point.empty()) point = later.point;
    if (comma.empty()) comma = later.comma;
    if (doubtful.empty()) doubtful = later.doubtful;
  }

  void check(const TextFile& file, char separator) const {
    const std::string_view any_comma = comma.empty() ? doubtful : comma;
    if (!any_comma.empty() && !point.empty()) {
      file.refuse_at(any_comma.data(),
                     excerpt(any_comma) + " has a comma, but " + excerpt(point) + " on line " +
                         std::to_string(file.line_of(point.data())) +
                         " has a point; use one decimal mark and no thousands marks");
    }
    if (comma.empty() && !doubtful.empty() && separator != ';') {
      file.refuse_at(
          doubtful.data(),
          "the comma in " + excerpt(doubtful) +
              " may be decimal or mark thousands; use decimal points and no thousands marks");
    }
  }
};

double parse_cell(const TextFile& file, std::string_view cell, const std::string& name) {
  const double value = parse_number(cell).value_or(NAN);
  if (!std::isfinite(value) && !is_missing(cell)) {
    file.refuse_at(cell.data(), "the " + name + " " + excerpt(cell) + " is not a finite number");
  }
  return value;
}

}  // namespace

Table::Table(TextFile file, const std::vector<std::string>& expected, Share share)
    : file_(std::move(file)), layout_(recognise_layout(file_, expected)) {
  if (!std::ranges::all_of(expected, [&](const std::string& name) { return has_column(name); })) {
    std::string names;
    for (const std::string& name : expected) names += (names.empty() ? "" : ",") + name;
    const bool may_be_decimal = expected.size() == 1 && layout_.separator == ',';
    file_.refuse_at(layout_.first_record.data(),
                    "expected the column" + std::string(expected.size() > 1 ? "s " : " ") + names +
                        " but found " + excerpt(layout_.first_record) +
                        (may_be_decimal ? "; if the commas are decimal, add a header" : ""));
  }
  is_empty_file_ = share.index == 0;
  for (std::string_view rest = layout_.body; is_empty_file_ && !rest.empty();) {
    is_empty_file_ = !holds_data(take_record(file_, rest));
  }
  layout_.body = file_.share_of(layout_.body, share);
  find_rows();
}

Table Table::with_header(TextFile file, const std::vector<std::string>& names) {
  std::set<std::string> expected;
  for (const std::string& name : names) expected.insert(lower_case(name));
  Table table(std::move(file));
  TableLayout& layout = table.layout_;
  layout = recognise_layout(table.file_, {expected.begin(), expected.end()});
  table.find_rows();
  if (table.rows() == 0) table.file_.refuse("there are no rows");
  Cells cells;
  split_record(layout.first_record.substr(layout.first_record.starts_with('#') ? 1 : 0),
               layout.separator, cells);
  const bool has_row_names = layout.names.size() == cells.size() + 1 && layout.names[0].empty();
  if (has_row_names) cells.insert(cells.begin(), "");
  table.headings_.assign(cells.begin(), cells.end());
  layout.names.clear();
  std::string listing;
  for (const std::string_view cell : cells) {
    layout.names.push_back(lower_case(cell));
    if (!cell.empty()) listing += (listing.empty() ? "" : ", ") + excerpt(cell);
  }
  for (const std::string& name : names) {
    if (table.has_column(lower_case(name))) continue;
    table.file_.refuse_at(layout.first_record.data(),
                          "there is no column " + excerpt(name) + " among " + listing);
  }
  return table;
}

void Table::find_rows() {
  rows_.reserve(std::ranges::count(layout_.body, file_.newline()) + 1);
  for (std::string_view rest = layout_.body; !rest.empty();) {
    const std::string_view record = take_record(file_, rest);
    if (holds_data(record)) rows_.push_back(record);
  }
}

bool Table::has_column(const std::string& name) const {
  return std::ranges::find(layout_.names, name) != layout_.names.end();
}

std::size_t Table::position(const std::string& name) const {
  if (std::ranges::count(headings_, name) == 1)
    return std::ranges::find(headings_, name) - headings_.begin();
  const auto count = std::ranges::count(layout_.names, lower_case(name));
  if (count != 1) {
    file_.refuse_at(layout_.first_record.data(),
                    std::to_string(count) + " columns are named " + excerpt(name));
  }
  return std::ranges::find(layout_.names, lower_case(name)) - layout_.names.begin();
}

void Table::split(Index row, Cells& cells) const {
  split_record(rows_[row], layout_.separator, cells);
  if (cells.size() > layout_.names.size()) {
    refuse(row, "this row has " + std::to_string(cells.size()) + " cells, but the table has " +
                    std::to_string(layout_.names.size()) + ": " + excerpt(rows_[row]));
  }
  cells.resize(layout_.names.size());
}

std::vector<Buffer<double>> Table::numbers(const std::vector<std::string>& names,
                                           Tasks& tasks) const {
  std::vector<std::size_t> positions;
  std::vector<Buffer<double>> columns;
  for (const std::string& name : names) {
    positions.push_back(position(name));
    columns.emplace_back(rows());
  }
  std::vector<DecimalMarks> marks((rows() + rows_per_task - 1) / rows_per_task);
  for_each_with_first_fault(tasks, std::ssize(marks), [&](Index task) {
    Cells cells;
    for (Index row = task * rows_per_task; row < std::min(rows(), (task + 1) * rows_per_task);
         ++row) {
      split(row, cells);
      for (std::size_t k = 0; k < names.size(); ++k) {
        columns[k][row] = parse_cell(file_, cells[positions[k]], names[k]);
        marks[task].note(cells[positions[k]]);
      }
    }
  });
  DecimalMarks all;
  for (const DecimalMarks& part : marks) all.append(part);
  all.check(file_, layout_.separator);
  return columns;
}

}  // namespace gmrf::io
