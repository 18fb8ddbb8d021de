#include "io/tables/table_shape.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <ranges>
#include <set>
#include <span>
#include <tuple>
#include <utility>

#include "io/numbers.hpp"
#include "io/words.hpp"
#include "support/format.hpp"

namespace gmrf::io {
namespace {

using Names = std::vector<std::string>;

/// Of separators that fit equally well the first wins. '\0' makes a single column.
constexpr std::array cell_separators{'\0', ';', '\t', '|', ',', ' '};

/// The start of a file, from which its shape is judged.
class Opening {
 public:
  explicit Opening(const TextFile& file) : end_(file.text().data() + file.text().size()) {
    for (std::string_view rest = file.text(); !rest.empty() && rows.size() < 2 * longest_title;) {
      records.push_back(take_record(file, rest));
      if (holds_data(records.back())) rows.push_back(records.back());
    }
  }

  /// The shape with this header, whose `headings` are known, above rows with this separator.
  [[nodiscard]] TableShape headed(std::string_view header, const Cells& headings,
                                  char separator) const {
    TableShape shape{.separator = separator,
                     .headings = std::ranges::to<Names>(headings),
                     .header = header,
                     .body = {header.data() + header.size(), end_}};
    if (has_row_names(shape)) shape.headings.insert(shape.headings.begin(), "");
    return shape;
  }

  [[nodiscard]] TableShape headless(std::string_view first_row, char separator) const {
    TableShape shape{.separator = separator, .body = {first_row.data(), end_}};
    for (std::size_t k = 1; k <= cells_of(first_row, separator).size(); ++k) {
      shape.headings.push_back(formatted("V{}", k));
    }
    return shape;
  }

  [[nodiscard]] std::span<const std::string_view> rows_of(const TableShape& shape) const {
    return {std::ranges::lower_bound(rows, shape.body.data(), {}, &std::string_view::data),
            rows.end()};
  }

  /// The numbers in the wanted cells of the rows that fit.
  [[nodiscard]] std::vector<double> numbers(const TableShape& shape) const {
    std::vector<double> found;
    for (const std::string_view row : rows_of(shape)) {
      const Cells cells = cells_of(row, shape.separator);
      if (!shape.fits(cells)) continue;
      for (const std::size_t k : shape.wanted) {
        if (is_number(cells[k]) && !is_missing(cells[k])) found.push_back(*cell_number(cells[k]));
      }
    }
    return found;
  }

  /// The rows that fit and have a number or a gap in a wanted cell.
  [[nodiscard]] Index count_fitting(const TableShape& shape) const {
    return std::ranges::count_if(rows_of(shape), [&](std::string_view row) {
      const Cells cells = cells_of(row, shape.separator);
      return shape.fits(cells) && std::ranges::any_of(shape.wanted, [&](std::size_t k) {
               return is_number(cells[k]) || is_missing(cells[k]);
             });
    });
  }

  /// The first line above the header that reads as a row, or an empty one.
  [[nodiscard]] std::string_view row_above(const TableShape& shape) const {
    const auto below = rows_of(shape);
    const Cells typical = cells_of(below.empty() ? "" : below.front(), shape.separator);
    for (const std::string_view row : rows) {
      if (row.data() >= shape.header.data()) break;
      const Cells cells = cells_of(row, shape.separator);
      // GeoDa starts a table with its numbers of rows and columns.
      const bool is_size = row.data() == rows[0].data() && cells.size() == 2 &&
                           parse_whole_number(cells[1]) == std::ssize(shape.headings) &&
                           (shape.headings.size() > 2 || cells[0] == std::to_string(below.size()));
      if (!is_size && shape.reads_as_row(cells, typical)) return row;
    }
    return {};
  }

  Cells records;
  Cells rows;  ///< The records that hold data.

 private:
  /// R's write.table gives its row names no heading. They are quoted, or else they are two or more
  /// rising numbers, which before a comma might be a number's whole part.
  [[nodiscard]] bool has_row_names(const TableShape& shape) const {
    const std::size_t width = shape.headings.size();
    const auto below = rows_of(shape);
    bool is_wider = false;  // than a separator at the end of each row would make it
    Index previous = 0;
    for (const std::string_view row : below) {
      const Cells cells = cells_of(row, shape.separator);
      const Index number = parse_whole_number(cells[0]).value_or(0);
      const bool is_quoted = trimmed(row).starts_with('"');
      const bool rises =
          std::exchange(previous, number) < number && shape.separator != ',' && below.size() > 1;
      if (cells.size() <= width || !(is_quoted || rises)) return false;
      const bool has_bare_cells = std::cmp_less(std::ranges::count(row, '"'), 2 * width);
      is_wider |= !cells[width].empty() || (is_quoted && number > 0 && has_bare_cells);
    }
    return is_wider && !shape.headings.back().empty();
  }

  const char* end_;
};

/// NumPy writes its header as a comment, but a # that stands alone heads a column of numbers.
Cells headings_in(std::string_view record, char separator) {
  const bool is_heading = record.size() > 1 && record[1] == separator && separator != ' ';
  return cells_of(record.substr(record.starts_with('#') && !is_heading ? 1 : 0), separator);
}

Index count_named(const Cells& headings, const Names& names) {
  return std::ranges::count_if(names, [&](const std::string& name) {
    return std::ranges::contains(headings, lower_case(name), lower_case);
  });
}

/// Each way to read the file under a line that has the names.
std::vector<TableShape> named_shapes(const Opening& opening, const Names& names) {
  std::vector<TableShape> shapes;
  // A header may be separated otherwise than its rows, as in "# x, y, v". One name among other
  // words is more likely a title.
  for (const bool is_alike : {true, false}) {
    for (const auto [record, own] :
         std::views::cartesian_product(opening.records, cell_separators)) {
      const Cells headings = headings_in(record, own);
      if (count_named(headings, names) < std::ssize(names)) continue;
      for (const char separator : cell_separators) {
        if (is_alike != (separator == own) || (!is_alike && names.size() == 1)) continue;
        TableShape shape = opening.headed(record, headings, separator);
        shape.is_named = true;
        for (const std::string& name : names) shape.wanted.push_back(*shape.find(name));
        if (!is_comment(record) || opening.row_above(shape).empty()) shapes.push_back(shape);
      }
    }
  }
  return shapes;
}

/// The best of named_shapes(). Of headers that fit equally well, a comment gives way to another
/// line, a line to a later one, and any separator to the header's own.
std::optional<TableShape> best_named(const TextFile& file, const Opening& opening,
                                     const Names& names) {
  const std::vector<TableShape> shapes = named_shapes(opening, names);
  if (shapes.empty()) return {};
  const auto rank = [&](const TableShape& shape) {
    return std::tuple(opening.count_fitting(shape), !is_comment(shape.header), shape.header.data(),
                      shape.header.contains(shape.separator));
  };
  const TableShape& best = *std::ranges::max_element(shapes, {}, rank);
  for (const TableShape& other : shapes) {
    // Blanks are no rival to a delimiter that fits: its cells may hold blanks, or be empty.
    if (other.separator != ' ' && other.header.data() == best.header.data() &&
        rank(other) == rank(best) && opening.numbers(other) != opening.numbers(best)) {
      file.refuse_at(best.header.data(),
                     formatted("the cells may be separated by {:?} or by {:?}; quote those that "
                               "hold the other mark",
                               best.separator, other.separator));
    }
  }
  return best;
}

/// Whether the cell is a number, or a failed attempt at one, rather than a name.
bool is_value(std::string_view cell) {
  return !cell.empty() && (is_number(cell) || is_missing(cell) ||
                           std::isdigit(static_cast<unsigned char>(cell[0])) != 0 ||
                           (cell[0] == '#' && !is_comment(cell)));
}

/// The shape whose rows start at the first line with a value. The line before it is the header if
/// it is as wide as `least` and as the rows; else it belongs to the title.
TableShape unnamed_shape(const Opening& opening, char separator, std::size_t least) {
  const auto first = std::ranges::find_if(opening.rows, [&](std::string_view row) {
    const Cells cells = cells_of(row, separator);
    // pandas heads unnamed columns ",0,1".
    const bool is_numbering = cells.size() > 1 && cells[0].empty() && cells[1] == "0" &&
                              row.data() != opening.rows.back().data() &&
                              !cells_of(opening.rows.back(), separator)[0].empty();
    return !is_numbering && std::ranges::any_of(cells, is_value);
  });
  if (first == opening.rows.end()) return {};
  TableShape shape = opening.headless(*first, separator);
  if (first != opening.rows.begin()) {
    const Cells headings = cells_of(first[-1], separator);
    const TableShape headed = opening.headed(first[-1], headings, separator);
    const std::size_t words = headings.size() - std::ranges::count(headings, "");
    if (words >= least && headed.fits(cells_of(*first, separator))) shape = headed;
  }
  shape.wanted.assign_range(std::views::iota(0UZ, shape.headings.size()));
  return shape;
}

/// Whether "1,5" is one number. A row without a comma shows that it is, and so does a heading
/// without one, unless that might be the title of a list of different nodes and their values.
bool has_decimal_commas(const Opening& opening, const TableShape& single) {
  const auto rows = opening.rows_of(single);
  std::set<Index> nodes;
  const auto may_be_pair = [&](std::string_view row) {
    const Index node = parse_whole_number(trimmed(row.substr(0, row.find(',')))).value_or(0);
    return row.contains(',') && (single.header.empty() || (node > 0 && nodes.insert(node).second));
  };
  return !rows.empty() && is_number(trimmed(rows[0])) && !single.header.contains(',') &&
         !std::ranges::all_of(rows, may_be_pair);
}

/// The unnamed_shape() that finds the most numbers, in the fewest columns.
TableShape best_unnamed(const Opening& opening, std::size_t least) {
  const auto shapes = cell_separators | std::views::transform([&](char separator) {
                        return unnamed_shape(opening, separator, least);
                      }) |
                      std::ranges::to<std::vector>();
  const TableShape& best = *std::ranges::max_element(shapes, {}, [&](const TableShape& shape) {
    return std::tuple(opening.numbers(shape).size(), !shape.headings.empty(),
                      -std::ssize(shape.headings));
  });
  const bool is_single =
      least == 1 && best.separator == ',' && has_decimal_commas(opening, shapes[0]);
  return is_single ? shapes[0] : best;
}

/// Gives the names that the header lacks to its other columns, in order, if there are just as many.
bool name_in_order(const Opening& opening, TableShape& shape, const Names& names) {
  if (shape.wanted.size() > names.size()) {
    std::erase_if(shape.wanted, [&](std::size_t k) {
      const auto is_empty = [&](std::string_view row) {
        const Cells cells = cells_of(row, shape.separator);
        return k >= cells.size() || cells[k].empty();
      };
      const bool is_unnamed = shape.header.empty() || shape.headings[k].empty();
      const bool is_row_names = k == 0 && !shape.header.empty();
      return is_unnamed && (is_row_names || std::ranges::all_of(opening.rows_of(shape), is_empty));
    });
  }
  if (shape.wanted.size() != names.size()) return false;
  for (const std::string& name : names) {
    if (shape.find(name)) continue;
    const auto other = std::ranges::find_if(shape.wanted, [&](std::size_t k) {
      return !std::ranges::contains(names, lower_case(shape.headings[k]));
    });
    // Only its name tells an sd from a variance or a precision.
    if (other == shape.wanted.end() || (name == "sd" && !shape.header.empty())) return false;
    shape.headings[*other] = name;
  }
  std::ranges::transform(names, shape.wanted.begin(),
                         [&](auto& name) { return *shape.find(name); });
  return true;
}

/// Takes the names for positions, if they all can be.
bool take_positions(TableShape& shape, const Names& names) {
  shape.wanted.clear();
  for (const std::string& name : names) {
    const Index position = parse_whole_number(name).value_or(0);
    if (position < 1 || position > std::ssize(shape.headings)) return false;
    shape.wanted.push_back(position - 1);
  }
  return true;
}

/// @throws InvalidInput about the line that has the most of the names, or else the `likely` one.
[[noreturn]] void refuse_absent(const TextFile& file, const Opening& opening, const Names& names,
                                const TableShape& likely) {
  if (opening.rows.empty()) file.refuse("there are no rows");
  std::string_view header = likely.header.empty() ? opening.rows[0] : likely.header;
  Cells headings = headings_in(header, likely.separator);
  for (const auto [row, separator] : std::views::cartesian_product(opening.rows, cell_separators)) {
    if (count_named(headings_in(row, separator), names) <= count_named(headings, names)) continue;
    headings = headings_in(header = row, separator);
  }
  const auto absent = std::ranges::find_if(
      names, [&](const std::string& name) { return count_named(headings, {name}) == 0; });
  std::erase(headings, "");
  file.refuse_at(
      header.data(),
      formatted("there is no column {} among {}{}", excerpt(absent == names.end() ? "" : *absent),
                headings | std::views::transform(excerpt) |
                    std::views::join_with(std::string(", ")) | std::ranges::to<std::string>(),
                std::ranges::any_of(headings, is_number)
                    ? "; without a header, give each column's position: 1, 2 and so on"
                    : ""));
}

TableShape checked(const TextFile& file, const Opening& opening, const TableShape& shape,
                   const Names& names) {
  if (const std::string_view row = opening.row_above(shape); !row.empty()) {
    file.refuse_at(row.data(),
                   formatted("{} reads as a row, but lies above the header on line {}; move the "
                             "header to the top, or start this line with #",
                             excerpt(row), file.line_of(shape.header.data())));
  }
  for (const std::string& name : names) {
    const auto count = std::ranges::count(shape.headings, lower_case(name), lower_case);
    if (count == 1 || std::ranges::count(shape.headings, name) == 1) continue;
    file.refuse_at(shape.header.data(), formatted("{} columns are named {}", count, excerpt(name)));
  }
  return shape;
}

TableShape shape_of_data(const TextFile& file, const Opening& opening, const Names& names) {
  const std::optional<TableShape> named = best_named(file, opening, names);
  TableShape unnamed = best_unnamed(opening, 2);
  if (!take_positions(unnamed, names)) {
    if (!named) refuse_absent(file, opening, names, unnamed);
    return checked(file, opening, *named, names);
  }
  const auto refuse_doubt = [&] {
    file.refuse_at(opening.rows[0].data(),
                   "this line may be a header or a row; add a header of words");
  };
  // pandas heads an array's columns 0, 1, 2.
  const Cells first = cells_of(opening.rows[0], unnamed.separator);
  if (first.size() > 2 && std::ranges::equal(first | std::views::transform(parse_whole_number),
                                             std::views::iota(Index{0}, std::ssize(first)))) {
    refuse_doubt();
  }
  // Numbers are headings too where a first line counts the columns, as in "id,1,2,3".
  if (!named || named->header.data() != opening.rows[0].data()) return unnamed;
  const Cells cells = cells_of(named->header, named->separator);
  const auto skips = [](std::string_view left, std::string_view right) {
    return parse_whole_number(right) != parse_whole_number(left).value_or(-2) + 1;
  };
  if (cells.size() < 3 ||
      std::adjacent_find(cells.begin() + 1, cells.end(), skips) != cells.end()) {
    return unnamed;
  }
  if (!is_number(cells[0])) return *named;
  if (!skips(cells[0], cells[1])) refuse_doubt();
  return unnamed;
}

/// Gives a shape without a header the line just above its rows, even a comment, if that has a word
/// for each column and one of the names.
void adopt_header(const Opening& opening, TableShape& shape, const Names& names) {
  const auto first =
      std::ranges::lower_bound(opening.records, shape.body.data(), {}, &std::string_view::data);
  if (!shape.header.empty() || shape.headings.size() < 2 || first == opening.records.begin())
    return;
  for (const char own : cell_separators) {
    const Cells headings = headings_in(first[-1], own);
    if (headings.size() != shape.headings.size() || count_named(headings, names) == 0) continue;
    shape.header = first[-1];
    shape.headings = std::ranges::to<Names>(headings);
    return;
  }
}

TableShape shape_of_nodes(const TextFile& file, const Opening& opening, const Names& names) {
  const std::optional<TableShape> named = best_named(file, opening, names);
  if (named && opening.count_fitting(*named) > 0) return checked(file, opening, *named, names);
  TableShape unnamed = best_unnamed(opening, names.size());
  // A line that has the names but fits no row is a title if it has other words too.
  if (named && (named->headings.size() == names.size() || named->separator != ' ' ||
                unnamed.headings.empty())) {
    return checked(file, opening, *named, names);
  }
  if (opening.rows.empty()) {
    return {.headings = names,
            .body = file.text().substr(file.text().size()),
            .wanted = std::ranges::to<std::vector>(std::views::iota(0UZ, names.size()))};
  }
  adopt_header(opening, unnamed, names);
  if (name_in_order(opening, unnamed, names)) return unnamed;
  const std::string_view first = !unnamed.header.empty()    ? unnamed.header
                                 : unnamed.headings.empty() ? opening.rows[0]
                                                            : opening.rows_of(unnamed)[0];
  file.refuse_at(first.data(),
                 formatted("expected the column{} {} but found {}; name {} so in a header",
                           names.size() > 1 ? "s" : "",
                           std::views::join_with(names, ',') | std::ranges::to<std::string>(),
                           excerpt(first), names.size() > 1 ? "them" : "it"));
}

}  // namespace

std::optional<std::size_t> TableShape::find(std::string_view name) const {
  auto found = std::ranges::find(headings, name);
  if (found == headings.end()) found = std::ranges::find(headings, lower_case(name), lower_case);
  if (found == headings.end()) return {};
  return found - headings.begin();
}

bool TableShape::fits(const Cells& cells) const {
  if (separator == ' ' || cells.size() == headings.size()) return cells.size() == headings.size();
  return std::ranges::all_of(wanted, [&](std::size_t k) { return k < cells.size(); }) &&
         std::ranges::all_of(std::views::drop(cells, headings.size()), &std::string_view::empty);
}

bool TableShape::reads_as_row(const Cells& cells, const Cells& typical_row) const {
  const auto is_alike = [&](std::size_t k) {
    return is_value(cells[k]) || cells[k].empty() ||
           (k < typical_row.size() && !is_value(typical_row[k]));
  };
  // Most cells must be alike: "Survey of May, 2024" is a title even if only "2024" is wanted.
  const Index alike = std::ranges::count_if(std::views::iota(0UZ, cells.size()), is_alike);
  // So is "Year,2024,,," as a spreadsheet pads it.
  const auto is_empty = [&](std::size_t k) { return cells[k].empty(); };
  return fits(cells) && std::ranges::all_of(wanted, is_alike) && 2 * alike > std::ssize(cells) &&
         2 * std::ranges::count_if(wanted, is_empty) <= std::ssize(wanted) &&
         std::ranges::any_of(wanted, [&](std::size_t k) { return is_number(cells[k]); });
}

TableShape find_shape(const TextFile& file, const Names& names, TableKind kind) {
  const Opening opening(file);
  TableShape shape =
      (kind == TableKind::data ? shape_of_data : shape_of_nodes)(file, opening, names);
  shape.kind = kind;
  return shape;
}

bool has_header(const TextFile& file, const Names& names) {
  const Opening opening(file);
  const std::optional<TableShape> named = best_named(file, opening, names);
  return named && opening.count_fitting(*named) > 0;
}

}  // namespace gmrf::io
