#include "io/tables/table.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "io/first_fault.hpp"
#include "io/numbers.hpp"
#include "io/tables/footer.hpp"
#include "io/tables/missing_codes.hpp"
#include "support/format.hpp"

namespace gmrf::io {
namespace {

/// A task's share of the rows: about a millisecond of parsing.
constexpr Index rows_per_task = 8192;

/// The request's different names, with the response first.
std::vector<std::string> names_in(const TableRequest& request, bool with_labels) {
  std::vector<std::string> names;
  const auto add = [&](const std::string& name) {
    if (!name.empty() && !std::ranges::contains(names, name)) names.push_back(name);
  };
  add(request.response);
  std::ranges::for_each(request.columns, add);
  if (with_labels) std::ranges::for_each(request.labels, add);
  return names;
}

/// Two stray quotation marks, such as ditto marks, make one cell of the rows between them.
void check_quoted_lines(const TextFile& file, const TableShape& shape, std::string_view record) {
  static_cast<void>(file.take_line(record));
  while (!record.empty()) {
    const std::string_view line = file.take_line(record);
    const Cells cells = cells_of(line.substr(0, line.find('"')), shape.separator);
    if (!shape.fits(cells) || !shape.reads_as_row(cells, cells)) continue;
    file.refuse_at(line.data(),
                   "this reads as a row, but lies inside a cell that a quotation mark on an "
                   "earlier line opens; remove that mark");
  }
}

enum class Comment { remark, disabled_row, row };

/// What a line that starts with # is. @throws InvalidInput if that cannot be told.
Comment judge_comment(const TextFile& file, const TableShape& shape, std::string_view record) {
  const auto is_row = [&](const Cells& cells) {
    return shape.fits(cells) &&
           std::ranges::any_of(shape.wanted, [&](std::size_t k) { return is_number(cells[k]); });
  };
  const Cells cells = cells_of(record, shape.separator);
  const Cells uncommented = cells_of(record.substr(1), shape.separator);
  if (!std::ranges::equal(uncommented, shape.headings) &&
      std::ranges::is_permutation(uncommented, shape.headings) && is_comment(shape.header)) {
    file.refuse_at(record.data(), "this is a second header, in another order");
  }
  if (!is_row(cells)) return is_row(uncommented) ? Comment::disabled_row : Comment::remark;
  // A spreadsheet shows ##### for a cell that is too narrow.
  if (cells[0].size() > 2 && cells[0].find_first_not_of('#') == record.npos) return Comment::row;
  if (record.starts_with("# ") || record.starts_with("##") ||
      std::ranges::contains(shape.wanted, 0))
    return Comment::disabled_row;
  file.refuse_at(record.data(), formatted("{} may be a row or a comment; put its first cell in "
                                          "quotation marks, or a space after the #",
                                          excerpt(record)));
}

}  // namespace

void for_each_row(const TextFile& file, const TableShape& shape,
                  FunctionRef<bool(const Cells&)> visit) {
  Cells cells;
  for (std::string_view rest = shape.body; !rest.empty();) {
    const std::string_view record = take_record(file, rest);
    if (!holds_data(record)) continue;
    split_record(record, shape.separator, cells);
    cells.resize(shape.headings.size());
    if (!visit(cells)) return;
  }
}

Table::Table(TextFile file, TableShape shape, const TableRequest& request, Tasks& tasks,
             Share share)
    : file_(std::move(file)), shape_(std::move(shape)), request_(request) {
  for (const std::string& name : names_in(request, false)) {
    columns_.push_back({name, position(name)});
  }
  Cells empty_rows = find_rows(file_.share_of(shape_.body, share));
  parse(tasks);
  thousands_ = find_thousands();
  if (thousands_ != '\0') parse(tasks);
  if (share.count == 1) drop_footer();
  blank_codes();
  restore_empty_rows(std::move(empty_rows), request.ordered_rows, tasks);

  for (const ParsedColumn& column : columns_) {
    if (!has_codes(column) || std::ranges::contains(request.missing, "none")) continue;
    const std::optional<Index> row = find_missing_code(column.values);
    if (!row) continue;
    if (share.count > 1) {
      static_cast<void>(Table(file_, shape_, request, tasks));  // Only all the rows can tell.
      continue;
    }
    refuse(*row, formatted("the {0} {1} lies far from all others, like a code for a missing "
                           "value; give --missing {1} if it is one, or --missing none",
                           column.name, column.values[*row]));
  }
}

Table Table::of_data(const TextFile& file, const TableRequest& request, Tasks& tasks) {
  Table table(file, find_shape(file, names_in(request, true), TableKind::data), request, tasks);
  if (table.rows() == 0) file.refuse("there are no rows");
  return table;
}

Cells Table::find_rows(std::string_view text) {
  const Index lines = std::ranges::count(text, file_.newline()) + 1;
  require_memory("reading " + file_.name(),
                 lines * (sizeof(std::string_view) + columns_.size() * sizeof(double)), {});
  rows_.reserve(lines);
  Cells empty_rows;
  Index disabled_rows = 0;
  const bool has_quotes = text.contains('"');
  while (!text.empty()) {
    const std::string_view record = take_record(file_, text);
    if (holds_data(record)) {
      if (record == shape_.header) file_.refuse_at(record.data(), "this is a second header");
      if (has_quotes) check_quoted_lines(file_, shape_, record);
      rows_.push_back(record);
    } else if (is_comment(record)) {
      const Comment comment = judge_comment(file_, shape_, record);
      if (comment == Comment::row) rows_.push_back(record);
      if (comment == Comment::disabled_row) ++disabled_rows;
    } else if (request_.ordered_rows > 0 && record.data() != shape_.body.data() &&
               (!trimmed(record).empty() || shape_.headings.size() == 1)) {
      empty_rows.push_back(record);
    }
  }
  if (disabled_rows > 0) {
    file_.note(formatted("rows left out for starting with #: {}", disabled_rows));
  }
  return empty_rows;
}

void Table::restore_empty_rows(Cells empty_rows, Index wanted_rows, Tasks& tasks) {
  if (rows() == 0 || rows() >= wanted_rows) return;
  // Those below the last row are more often a spreadsheet's padding.
  const bool are_all_needed = rows() + std::ssize(empty_rows) == wanted_rows;
  std::erase_if(empty_rows, [&](std::string_view row) {
    return row.data() > rows_.back().data() && (!are_all_needed || trimmed(row).empty());
  });
  if (rows() + std::ssize(empty_rows) != wanted_rows) return;
  rows_.append_range(empty_rows);
  std::ranges::sort(rows_, {}, &std::string_view::data);
  parse(tasks);
  blank_codes();
}

void Table::split(Index row, Cells& cells) const {
  split_record(rows_[row], shape_.separator, cells);
  if (!shape_.fits(cells) && !std::ranges::all_of(cells, &std::string_view::empty)) {
    refuse(row, formatted("this row has {} cell{}, but the table has {}: {}", cells.size(),
                          cells.size() == 1 ? "" : "s", headings().size(), excerpt(rows_[row])));
  }
  cells.resize(headings().size());
}

bool Table::has_codes(const ParsedColumn& column) const {
  return shape_.kind == TableKind::data || column.name == request_.response;
}

bool Table::is_absent(std::string_view cell) const {
  return is_missing(cell) || (cell != "none" && std::ranges::contains(request_.missing, cell));
}

bool Table::blank_codes() {
  bool has_any = false;
  for (auto [code, column] : std::views::cartesian_product(request_.missing, columns_)) {
    const double value = parse_number(code).value_or(NAN);
    if (!has_codes(column) || !std::isfinite(value)) continue;
    has_any |= std::ranges::contains(column.values, value);
    std::ranges::replace(column.values, value, NAN);
  }
  return has_any;
}

void Table::parse(Tasks& tasks) {
  for (ParsedColumn& column : columns_) column.values.resize(rows());
  std::vector<std::vector<DecimalMarks>> marks((rows() + rows_per_task - 1) / rows_per_task);
  for_each_with_first_fault(tasks, std::ssize(marks), [&](Index task) {
    marks[task].resize(columns_.size());
    Cells cells;
    const Index end = std::min(rows(), (task + 1) * rows_per_task);
    for (Index row = task * rows_per_task; row < end; ++row) {
      split(row, cells);
      for (std::size_t k = 0; k < columns_.size(); ++k) {
        const std::string_view cell = cells[columns_[k].position];
        double value = NAN;
        const char* last = std::to_address(cell.end());
        if (thousands_ != '\0' || scan_number(cell.data(), last, value) != last)
          value = cell_number(cell, thousands_).value_or(NAN);
        if (std::isfinite(value)) {
          marks[task][k].note(cell);
        } else {
          value = is_absent(cell) ? NAN : INFINITY;
        }
        columns_[k].values[row] = value;
      }
    }
  });
  for (auto [k, column] : std::views::enumerate(columns_)) {
    for (const std::vector<DecimalMarks>& part : marks) column.marks.append(part[k]);
    const Index texts = std::ranges::count(column.values, INFINITY);
    column.is_text = texts > 0 && texts >= std::ranges::count_if(column.values, [](double value) {
                                    return std::isfinite(value);
                                  });
  }
}

char Table::find_thousands() const {
  const char separator = shape_.separator;
  DecimalMarks marks;
  for (const ParsedColumn& column : columns_) {
    if (!column.is_text) marks.append(column.marks);
  }
  if (marks.needs_more(separator)) {
    // What may be a date or a list can raise a doubt, but cannot settle one.
    const bool is_in_doubt = !marks.thousands(separator);
    for (const std::optional<DecimalMarks>& column : survey()) {
      if (column && !(is_in_doubt && column->is_unusual(separator))) marks.append(*column);
    }
  }
  // Without commas between cells, 1.090 in a column with 915 may be 1090.
  const auto is_hundreds = [](std::string_view cell) {
    return cell.size() == 3 && parse_whole_number(cell) >= 100;
  };
  for (const ParsedColumn& column : columns_) {
    if (separator == ',' || !marks.has_only_doubtful_points()) break;
    if (column.marks.has_only_doubtful_points() && !column.is_text &&
        std::ranges::any_of(cells(column.position), is_hundreds)) {
      return column.marks.require_thousands(file_, ';');
    }
  }
  return marks.require_thousands(file_, separator);
}

std::vector<std::optional<DecimalMarks>> Table::survey() const {
  std::vector<std::optional<DecimalMarks>> columns(headings().size(), DecimalMarks());
  for_each_row(file_, shape_, [&](const Cells& cells) {
    for (auto [column, cell] : std::views::zip(columns, cells)) {
      if (column && is_number(cell)) {
        column->note(cell);
      } else if (column && !is_absent(cell)) {
        column.reset();
      }
    }
    return true;
  });
  for (std::optional<DecimalMarks>& column : columns) {
    if (column && column->may_be_codes()) column.reset();
  }
  return columns;
}

std::vector<std::optional<char>> Table::thousands_marks() const {
  const char separator = shape_.separator;
  std::vector<std::optional<DecimalMarks>> columns = survey();
  const auto is_unusual = [&](const std::optional<DecimalMarks>& column) {
    return column && column->is_unusual(separator);
  };
  // Such a column is taken for dates or lists, unless one that is used has the same marks.
  const bool are_numbers = std::ranges::any_of(
      columns_, [&](const ParsedColumn& used) { return is_unusual(columns[used.position]); });
  DecimalMarks all;
  for (std::optional<DecimalMarks>& column : columns) {
    if (!are_numbers && is_unusual(column)) column.reset();
    if (column) all.append(*column);
  }
  const std::optional<char> common = all.thousands(separator);
  std::vector<std::optional<char>> marks(columns.size());
  for (auto [mark, column] : std::views::zip(marks, columns)) {
    // Where columns disagree, only semicolons make 1,2 more likely a number than a list.
    if (column) mark = common || separator != ';' ? common : column->thousands(';');
  }
  return marks;
}

void Table::drop_footer() {
  if (shape_.kind != TableKind::data && rows() == request_.ordered_rows) return;
  const auto find = [&] {
    return find_footer(*this, columns_, !request_.response.empty(), thousands_);
  };
  Footer footer = find();
  // A spreadsheet's sums may have counted the codes for missing values, or not.
  if ((footer.start == rows() || !footer.is_clear) && blank_codes()) {
    if (const Footer without_codes = find(); without_codes.start < rows()) footer = without_codes;
  }
  const Index start = footer.start;
  if (start == rows()) return;
  if (!footer.is_clear || shape_.kind != TableKind::data) {
    refuse(start, start == 0 ? "this row is the total or the mean of those below it; remove it"
                             : "this row is the total or the mean of those above it, or another "
                               "summary; remove it, and any that follow");
  }
  file_.note(formatted("left out the sums or means from line {} on: {}", line(start),
                       excerpt(rows_[start])));
  shape_.body = {shape_.body.data(), rows_[start].data()};
  rows_.resize(start);
  for (ParsedColumn& column : columns_) column.values.resize(start);
}

std::optional<std::size_t> Table::find(const std::string& name) const {
  const Index number = parse_whole_number(name).value_or(0);
  if (!shape_.is_named && number >= 1 && number <= std::ssize(headings())) return number - 1;
  return shape_.find(name);
}

std::size_t Table::position(const std::string& name) const {
  if (const std::optional<std::size_t> found = find(name)) return *found;
  file_.refuse("there is no column " + excerpt(name));
}

const ParsedColumn& Table::parsed(const std::string& name) const {
  return columns_.at(std::ranges::find(columns_, name, &ParsedColumn::name) - columns_.begin());
}

const Buffer<double>& Table::numbers(const std::string& name) const {
  const ParsedColumn& column = parsed(name);
  const auto text = std::ranges::find(column.values, INFINITY);
  if (text == column.values.end()) return column.values;
  Cells row;
  split(text - column.values.begin(), row);
  const std::string_view cell = row[column.position];
  file_.refuse_at(cell.data(), lower_case(cell) == lower_case(headings()[column.position])
                                   ? "this is a second header"
                                   : formatted("the {} {} is not a finite number",
                                               headings()[column.position], excerpt(cell)));
}

std::string Table::title(const std::string& name) const {
  return shape_.is_named ? name : headings()[position(name)];
}

Column Table::column(const std::string& name) const {
  const ParsedColumn& column = parsed(name);
  if (!column.is_text) return {title(name), {std::from_range, numbers(name)}};
  std::vector<std::string> texts;
  double number = NAN;
  for (const auto [cell, value] : std::views::zip(cells(column.position), column.values)) {
    // One number can be a category, as in "0" beside "low" and "high".
    if (std::isfinite(value) && !std::isnan(number) && value != number) {
      const Index text = std::ranges::find(column.values, INFINITY) - column.values.begin();
      refuse(text, formatted("the {} has numbers, but also text such as {}; name that in --missing "
                             "if it stands for no value, or else make every category a word",
                             title(name), excerpt(cells(column.position)[text])));
    }
    if (std::isfinite(value)) number = value;
    if (cell.starts_with('#') && !is_comment(cell) && !std::isnan(value)) {
      file_.refuse_at(cell.data(), formatted("the {} is the error {}", title(name), excerpt(cell)));
    }
    texts.emplace_back(std::isnan(value) ? "" : cell);
  }
  return placing_errors([&] { return text_column(title(name), texts); });
}

DataFrame Table::frame(const std::vector<std::string>& names) const {
  DataFrame frame;
  for (const std::string& name : names) frame.push_back(column(name));
  return frame;
}

Cells Table::cells(std::size_t position) const {
  Cells column(rows());
  Cells cells;
  for (Index row = 0; row < rows(); ++row) {
    split(row, cells);
    column[row] = cells[position];
  }
  return column;
}

void Table::refuse(const InvalidInput& error) const {
  if (error.places().empty()) file_.refuse(error.what());
  refuse(error.places().front(), error.message(1));
}

}  // namespace gmrf::io
