#include "io/tables/table.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

#include "io/first_fault.hpp"
#include "io/numbers.hpp"
#include "io/words.hpp"

namespace gmrf::io {
namespace {

/// A task's share of the rows: about a millisecond of parsing.
constexpr Index rows_per_task = 8192;

/// A spreadsheet shows a total rounded, so it may differ from the sum by this share.
constexpr double total_tolerance = 1e-3;

std::optional<double> cell_number(std::string_view cell, char thousands) {
  if (thousands == '\0') {
    if (const std::optional<double> value = parse_number(cell)) return value;
  }
  return parse_number(ungrouped(cell, thousands));
}

bool mentions_total(std::string_view record) {
  constexpr std::array<std::string_view, 5> labels{"total", "totals", "totale", "sum", "summe"};
  std::string letters = lower_case(record);
  std::ranges::replace_if(letters, [](char c) { return c < 'a' || c > 'z'; }, ' ');
  for (std::string_view rest = letters; !rest.empty();) {
    if (std::ranges::count(labels, take_word(rest, " ")) > 0) return true;
  }
  return false;
}

}  // namespace

Table::Table(TextFile file, const std::vector<std::string>& expected, Share share)
    : file_(std::move(file)), layout_(recognise_layout(file_, expected)) {
  if (!std::ranges::all_of(expected, [&](const std::string& name) { return has_column(name); })) {
    std::string names;
    for (const std::string& name : expected) names += (names.empty() ? "" : ",") + name;
    file_.refuse_at(layout_.first_record.data(),
                    "expected the column" + std::string(expected.size() > 1 ? "s " : " ") + names +
                        " but found " + excerpt(layout_.first_record) + "; name " +
                        (expected.size() > 1 ? "them" : "it") + " so in a header");
  }
  is_empty_file_ = share.index == 0;
  for (std::string_view rest = layout_.body; is_empty_file_ && !rest.empty();) {
    is_empty_file_ = !holds_data(take_record(file_, rest));
  }
  find_rows(file_.share_of(layout_.body, share), expected.size());
}

Table Table::with_header(TextFile file, const std::vector<std::string>& names) {
  std::set<std::string> expected;
  for (const std::string& name : names) expected.insert(lower_case(name));
  Table table(std::move(file));
  TableLayout& layout = table.layout_;
  layout = recognise_layout(table.file_, {expected.begin(), expected.end()});
  table.find_rows(layout.body, 0);
  if (table.rows() == 0) table.file_.refuse("there are no rows");
  Cells cells = headings_in(layout.first_record, layout.separator);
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
  table.used_ = names;
  return table;
}

void Table::find_rows(std::string_view text, std::size_t numeric_columns) {
  const Index lines = std::ranges::count(text, file_.newline()) + 1;
  require_memory("reading " + file_.name(), lines * sizeof(std::string_view), {});
  rows_.reserve(lines);
  const bool may_have_labels = layout_.names.size() > numeric_columns;
  while (!text.empty()) {
    const std::string_view record = take_record(file_, text);
    if (holds_data(record)) {
      rows_.push_back(record);
    } else if (may_have_labels) {
      check_comment(record);
    }
  }
}

void Table::check_comment(std::string_view record) const {
  if (record.size() < 2 || record[0] != '#' || is_blank(record[1]) || record[1] == '#') return;
  Cells cells;
  split_record(record, layout_.separator, cells);
  const auto is_number = [](std::string_view cell) { return cell_number(cell, '\0').has_value(); };
  if (std::ranges::none_of(cells, is_number)) return;
  file_.refuse_at(record.data(), excerpt(record) +
                                     " may be a row or a comment; put its first cell in quotation "
                                     "marks, or a space after the #");
}

Index Table::drop_rows(FunctionRef<bool(Index)> is_dropped) {
  const Index before = rows();
  Index kept = 0;
  for (Index row = 0; row < before; ++row) {
    if (!is_dropped(row)) rows_[kept++] = rows_[row];
  }
  rows_.resize(kept);
  return before - kept;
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
  require_memory("reading " + file_.name(), rows() * names.size() * sizeof(double), {});
  std::vector<Buffer<double>> columns(names.size());
  for (Buffer<double>& column : columns) column.resize(rows());
  DecimalMarks marks = parse_columns(names, '\0', columns, tasks);
  if (marks.needs_more(layout_.separator)) {
    // What may be a date or a list can raise a doubt, but cannot settle one.
    const bool is_in_doubt = !marks.thousands(layout_.separator);
    for (const std::optional<DecimalMarks>& column : survey()) {
      if (column && !(is_in_doubt && column->is_unusual(layout_.separator))) marks.append(*column);
    }
  }
  if (const char thousands = marks.require_thousands(file_, layout_.separator)) {
    parse_columns(names, thousands, columns, tasks);
  }
  check_last_row(columns);
  return columns;
}

DecimalMarks Table::parse_columns(const std::vector<std::string>& names, char thousands,
                                  std::vector<Buffer<double>>& columns, Tasks& tasks) const {
  std::vector<std::size_t> positions(names.size());
  std::ranges::transform(names, positions.begin(),
                         [&](const auto& name) { return position(name); });
  std::vector<DecimalMarks> marks((rows() + rows_per_task - 1) / rows_per_task);
  for_each_with_first_fault(tasks, std::ssize(marks), [&](Index task) {
    Cells cells;
    for (Index row = task * rows_per_task; row < std::min(rows(), (task + 1) * rows_per_task);
         ++row) {
      split(row, cells);
      for (std::size_t k = 0; k < names.size(); ++k) {
        const std::string_view cell = cells[positions[k]];
        columns[k][row] = cell_number(cell, thousands).value_or(NAN);
        if (!std::isfinite(columns[k][row]) && !is_missing(cell)) {
          file_.refuse_at(cell.data(),
                          "the " + names[k] + " " + excerpt(cell) + " is not a finite number");
        }
        marks[task].note(cell);
      }
    }
  });
  DecimalMarks all;
  for (const DecimalMarks& part : marks) all.append(part);
  return all;
}

void Table::check_last_row(const std::vector<Buffer<double>>& columns) const {
  if (rows() < 2) return;
  const auto is_summed = [](const Buffer<double>& column) {
    const double sum = std::transform_reduce(column.begin(), column.end() - 1, 0.0, std::plus(),
                                             [](double x) { return std::isnan(x) ? 0 : x; });
    return std::abs(column.back() - sum) < total_tolerance * std::abs(sum);
  };
  if (mentions_total(rows_[rows() - 1]) && !mentions_total(rows_[rows() - 2]) &&
      std::ranges::any_of(columns, is_summed)) {
    refuse(rows() - 1, "this row is the total of those above it; remove it");
  }
}

std::vector<std::optional<DecimalMarks>> Table::survey() const {
  std::vector<std::optional<DecimalMarks>> columns(layout_.names.size(), DecimalMarks());
  Cells cells;
  for (std::string_view rest = layout_.body; !rest.empty();) {
    const std::string_view record = take_record(file_, rest);
    if (!holds_data(record)) continue;
    split_record(record, layout_.separator, cells);
    for (std::size_t k = 0; k < std::min(cells.size(), columns.size()); ++k) {
      if (!columns[k]) continue;
      if (cell_number(cells[k], '\0')) {
        columns[k]->note(cells[k]);
      } else if (!is_missing(cells[k])) {
        columns[k].reset();
      }
    }
  }
  for (std::optional<DecimalMarks>& column : columns) {
    if (column && column->may_be_codes()) column.reset();
  }
  return columns;
}

std::vector<std::optional<char>> Table::thousands_marks() const {
  std::vector<std::optional<DecimalMarks>> columns = survey();
  const auto is_unusual = [&](const std::optional<DecimalMarks>& column) {
    return column && column->is_unusual(layout_.separator);
  };
  // Such a column is taken for dates or lists, unless one that is used has the same marks.
  const bool are_numbers = std::ranges::any_of(
      used_, [&](const std::string& name) { return is_unusual(columns[position(name)]); });
  DecimalMarks all;
  for (std::optional<DecimalMarks>& column : columns) {
    if (!are_numbers && is_unusual(column)) column.reset();
    if (column) all.append(*column);
  }
  const std::optional<char> common = all.thousands(layout_.separator);
  std::vector<std::optional<char>> marks(columns.size());
  for (std::size_t k = 0; k < columns.size(); ++k) {
    if (!columns[k]) continue;
    // Where columns disagree, only semicolons make 1,2 more likely a number than a list.
    marks[k] = common || layout_.separator != ';' ? common : columns[k]->thousands(';');
  }
  return marks;
}

}  // namespace gmrf::io
