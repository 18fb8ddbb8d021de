#include "io/tables/table_layout.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "io/numbers.hpp"
#include "io/tables/decimal_marks.hpp"
#include "io/words.hpp"

namespace gmrf::io {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

/// Separates nothing, so the table has one column.
constexpr char no_separator = '\0';

/// Of separators that fit equally well the first wins, so commas beside semicolons are decimal.
constexpr std::array separators{no_separator, ';', '\t', '|', ',', ' '};

bool is_cell_edge(char c) { return std::string_view(",;|\t \r\n").find(c) != nowhere; }

/// The quotation mark that closes the one at `opening`; a doubled mark stands for itself.
std::size_t closing_quote(std::string_view text, std::size_t opening) {
  std::size_t at = text.find('"', opening + 1);
  while (at != nowhere && text.substr(at, 2) == "\"\"") at = text.find('"', at + 2);
  return at;
}

Cells cells_of(std::string_view record, char separator) {
  Cells cells;
  split_record(record, separator, cells);
  return cells;
}

bool is_number(std::string_view cell) { return parse_number(ungrouped(cell)).has_value(); }

/// Whether the text starts as #N/A, #DIV/0! and #NAME? do. Those are cells, not comments.
bool is_spreadsheet_error(std::string_view text) {
  const std::size_t end = text.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ/0", 1);
  return text.starts_with("#N/A") || (text.starts_with('#') && end > 1 && end != nowhere &&
                                      (text[end] == '!' || text[end] == '?'));
}

bool is_comment(std::string_view record) {
  return record.starts_with('#') && !is_spreadsheet_error(record);
}

/// Whether the cell is a number, or a failed attempt at one, rather than a name.
bool is_value(std::string_view cell) {
  if (cell.empty()) return false;
  return is_number(cell) || is_missing(cell) || is_spreadsheet_error(cell) ||
         (cell.front() >= '0' && cell.front() <= '9');
}

std::vector<std::string> names_in(std::string_view record, char separator) {
  std::vector<std::string> names;
  for (const std::string_view cell : headings_in(record, separator)) {
    names.push_back(lower_case(cell));
  }
  return names;
}

bool contains(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

bool has_names(std::string_view record, char separator, const std::vector<std::string>& expected) {
  const std::vector<std::string> names = names_in(record, separator);
  return std::ranges::all_of(expected, [&](const auto& name) { return contains(names, name); });
}

/// The separator under which most records are rows with a number in them. Rows below a header with
/// the expected names count double, so that a title cannot tip the balance.
char best_separator(const Cells& records, const std::vector<std::string>& expected) {
  const auto score = [&](char separator) {
    int weight = 1;
    int total = 0;
    for (const std::string_view record : records) {
      const Cells cells = cells_of(record, separator);
      const bool fits = separator != no_separator
                            ? cells.size() > 1
                            : record.find(',') == nowhere || trimmed(record).starts_with('"');
      if (fits && holds_data(record) && std::ranges::any_of(cells, is_number)) total += weight;
      if (weight == 1 && has_names(record, separator, expected)) weight = 2;
    }
    return total;
  };
  std::pair best(0, ',');
  for (const char separator : separators) {
    if (const int total = score(separator); total > best.first) best = {total, separator};
  }
  return best.second;
}

/// What a column is called in a file that has no header.
constexpr std::string_view unnamed = "?";

void name_by_position(std::vector<std::string>& names, const std::vector<std::string>& expected) {
  const auto is_used = [](const std::string& name) { return !name.empty(); };
  if (std::ranges::count_if(names, is_used) != std::ssize(expected)) return;
  for (const std::string& name : expected) {
    const auto other = std::ranges::find_if(names, [&](const std::string& given) {
      return is_used(given) && !contains(expected, given);
    });
    if (contains(names, name) || other == names.end()) continue;
    // Only its name tells an sd from a variance or a precision.
    if (name != "sd" || *other == unnamed) *other = name;
  }
}

/// The first records of a file, and which of them are its header and first row.
class Sample {
 public:
  Sample(const TextFile& file, const std::vector<std::string>& expected) {
    std::string_view rest = file.text();
    for (int count = 0; !rest.empty() && count < longest_title;) {
      records_.push_back(take_record(file, rest));
      count += holds_data(records_.back()) ? 1 : 0;
    }
    separator = best_separator(records_, expected);
    find_named_header(expected);
    is_named = !header.empty();
    if (!is_named) find_first_numbers();
    if (expected.size() == 1 && has_one_column_with_decimal_commas()) separator = no_separator;
  }

  /// R's write.table gives its row names no heading. They are quoted, or else they are two or more
  /// rising numbers, which before a comma might be a number's whole part.
  [[nodiscard]] bool has_row_names(std::size_t headings) const {
    const Cells rows = rows_below(header);
    bool is_wider = false;
    Index previous = 0;
    for (const std::string_view record : rows) {
      const Cells cells = cells_of(record, separator);
      const Index number = cells.empty() ? 0 : parse_whole_number(cells[0]).value_or(0);
      const bool rises =
          std::exchange(previous, number) < number && separator != ',' && rows.size() > 1;
      if (!rises && !trimmed(record).starts_with('"')) return false;
      if (cells.size() <= headings && !ends_empty(record)) return false;
      is_wider |= cells.size() == headings + 1;
    }
    return is_wider && !ends_empty(header);
  }

  [[nodiscard]] bool ends_empty(std::string_view record) const {
    if (record.ends_with('\r')) record.remove_suffix(1);
    return record.ends_with("\"\"") || (separator != ' ' && record.ends_with(separator));
  }

  char separator;
  bool is_named;
  std::string_view header;
  std::string_view first_row;

 private:
  [[nodiscard]] Cells rows_below(std::string_view record) const {
    Cells rows;
    std::ranges::copy_if(records_, std::back_inserter(rows), [&](std::string_view row) {
      return row.data() > record.data() && holds_data(row);
    });
    return rows;
  }

  /// Between blanks no cell is empty, so a line with more words than any row below is a sentence.
  [[nodiscard]] bool is_sentence(std::string_view record) const {
    if (separator != ' ') return false;
    const std::size_t words = headings_in(record, separator).size();
    const auto is_shorter = [&](auto row) { return cells_of(row, separator).size() < words; };
    const Cells rows = rows_below(record);
    return !rows.empty() && std::ranges::all_of(rows, is_shorter);
  }

  /// pandas heads unnamed columns ",0,1", above rows that start with their index.
  [[nodiscard]] bool is_numbered_header(std::string_view record) const {
    const Cells cells = cells_of(record, separator);
    for (std::size_t k = 0; k < cells.size(); ++k) {
      if (cells[k] != (k == 0 ? "" : std::to_string(k - 1))) return false;
    }
    const auto is_indexed = [&](std::string_view row) {
      const Cells below = cells_of(row, separator);
      return !below.empty() && !below[0].empty();
    };
    return std::ranges::any_of(rows_below(record), is_indexed);
  }

  [[nodiscard]] bool is_all_numbers(std::string_view record) const {
    return holds_data(record) && std::ranges::all_of(cells_of(record, separator), is_number);
  }

  void find_named_header(const std::vector<std::string>& expected) {
    for (const std::string_view record : records_) {
      if (!header.empty()) {
        if (!holds_data(record)) continue;
        first_row = record;
        return;
      }
      const bool is_row =
          is_all_numbers(record) && cells_of(record, separator).size() >= expected.size();
      if (is_row) return;
      if (has_names(record, separator, expected) && !is_sentence(record)) header = record;
    }
  }

  void find_first_numbers() {
    for (const std::string_view record : records_) {
      if (!holds_data(record)) continue;
      if (std::ranges::any_of(cells_of(record, separator), is_value) &&
          !is_numbered_header(record)) {
        first_row = record;
        return;
      }
      header = record;
    }
  }

  /// Whether the rows start with different numbers, as a list of nodes does.
  [[nodiscard]] bool may_start_with_nodes() const {
    std::set<std::string_view> seen;
    return std::ranges::all_of(rows_below(header), [&](std::string_view row) {
      const std::string_view start = trimmed(row.substr(0, row.find(',')));
      return parse_whole_number(start) > 0 && seen.insert(start).second;
    });
  }

  /// "1,5" is two cells unless another row, or the line above, shows that there is one column.
  /// Without the expected name, that line might also be the title of a list of nodes and values.
  [[nodiscard]] bool has_one_column_with_decimal_commas() const {
    if (separator != ',' || !parse_number(trimmed(first_row))) return false;
    const auto is_single = [](std::string_view record) { return record.find(',') == nowhere; };
    if (!header.empty() && !is_single(header)) return false;
    if (!header.empty() && (is_named || !may_start_with_nodes())) return true;
    return std::ranges::any_of(
        records_, [&](auto record) { return is_single(record) && is_all_numbers(record); });
  }

  Cells records_;
};

}  // namespace

std::string_view take_record(const TextFile& file, std::string_view& rest) {
  const std::string_view text = rest;
  std::string_view record = file.take_line(rest);
  if (is_comment(record)) return record;
  for (std::size_t at = record.find('"'); at != nowhere; at = record.find('"', at + 1)) {
    if (at > 0 && !is_cell_edge(text[at - 1])) continue;
    const std::size_t closing = closing_quote(text, at);
    if (closing == nowhere) file.refuse_at(&text[at], "a quotation mark is never closed");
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

bool holds_data(std::string_view record) {
  return !is_comment(record) && record.find_first_not_of(" \t\r,;|\"") != nowhere;
}

void split_record(std::string_view record, char separator, Cells& cells) {
  cells.clear();
  const auto separates = [&](char c) { return separator == ' ' ? is_blank(c) : c == separator; };
  const auto pads = [&](char c) { return is_blank(c) && (c != separator || c == ' '); };
  for (std::size_t at = 0; at < record.size(); ++at) {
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
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
}

Cells headings_in(std::string_view record, char separator) {
  // NumPy writes its header as a comment, but a # that stands alone heads a column of numbers.
  const bool is_heading = record.size() > 1 && record[1] == separator && separator != ' ';
  if (record.starts_with('#') && !is_heading) record.remove_prefix(1);
  return cells_of(record, separator);
}

bool is_missing(std::string_view cell) {
  constexpr std::array<std::string_view, 6> marks{"", "na", "n/a", "#n/a", "nan", "null"};
  return std::ranges::find(marks, lower_case(cell)) != marks.end();
}

TableLayout recognise_layout(const TextFile& file, const std::vector<std::string>& expected) {
  const Sample sample(file, expected);
  const std::string_view text = file.text();
  if (sample.first_row.empty()) {
    // No rows. A lone line is taken for a header only if it names an expected column.
    const std::string header = lower_case(sample.header);
    const auto is_named = [&](const std::string& name) { return header.find(name) != nowhere; };
    if (!header.empty() && std::ranges::none_of(expected, is_named)) {
      file.refuse_at(sample.header.data(), "expected numbers but found " + excerpt(sample.header));
    }
    return {sample.separator, expected, text.substr(0, 0), text.substr(text.size()),
            sample.is_named};
  }

  const char* const body =
      sample.is_named ? sample.header.data() + sample.header.size() : sample.first_row.data();
  TableLayout layout{sample.separator, names_in(sample.header, sample.separator), sample.header,
                     text.substr(body - text.data()), sample.is_named};
  Cells row = cells_of(sample.first_row, sample.separator);
  if (row.size() < expected.size() && sample.ends_empty(sample.first_row))
    row.resize(expected.size());
  if (layout.names.size() >= expected.size() && sample.has_row_names(layout.names.size())) {
    layout.names.insert(layout.names.begin(), "");
  }
  const bool is_title = layout.names.size() < expected.size() ||
                        (!sample.is_named && layout.names.size() == 1 && row.size() > 1);
  if (is_title) {
    layout.first_record = sample.first_row;
    layout.names.clear();
    for (const std::string_view cell : row) {
      const bool is_margin = cell.empty() && row.size() > expected.size();
      layout.names.emplace_back(is_margin ? "" : unnamed);
    }
  }
  name_by_position(layout.names, expected);
  return layout;
}

}  // namespace gmrf::io
