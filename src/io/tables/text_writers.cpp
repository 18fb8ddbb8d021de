#include "io/tables/text_writers.hpp"

#include <algorithm>
#include <cctype>

#include "io/numbers.hpp"
#include "support/format.hpp"
#include "support/memory.hpp"

namespace gmrf::io {
namespace {

/// The room for one task's text: small enough to stay in the cache until it is written.
constexpr Index block_bytes = Index{1} << 18;

/// Enough blocks in a batch that no thread waits long at its end.
constexpr Index blocks_per_thread = 8;

struct Block {
  Buffer<char> text;
  std::size_t size = 0;
};

/// Writes `count` items in order. format(begin, end, out) puts those items, each of at most
/// `item_bytes`, at `out` and returns their end. One task writes a batch of blocks while the others
/// format the next.
void write_items(OutputFile& file, Index count, Index item_bytes,
                 FunctionRef<char*(Index, Index, char*)> format, Tasks& tasks) {
  const Index grain = std::max<Index>(1, block_bytes / item_bytes);
  std::vector<Block> ready;
  std::vector<Block> next;
  for (Index first = 0; first < count || !ready.empty(); ready.swap(next)) {
    next.resize(std::min(blocks_per_thread * tasks.threads(), (count - first + grain - 1) / grain));
    tasks.for_each(std::ssize(next) + 1, [&](Index task) {
      if (task == 0) {
        for (const Block& block : ready) file.write({block.text.data(), block.size});
        return;
      }
      Block& block = next[task - 1];
      const Index begin = first + (task - 1) * grain;
      block.text.resize(grain * item_bytes);
      block.size =
          format(begin, std::min(count, begin + grain), block.text.data()) - block.text.data();
    });
    first = std::min(count, first + std::ssize(next) * grain);
  }
}

/// What put_cell may add to twice a cell's size: quotation marks, an apostrophe and a comma.
constexpr Index cell_overhead = 4;

/// Whether a spreadsheet would evaluate the cell, which is no number.
bool is_formula(std::string_view cell) {
  if (cell.size() < 2 || std::string_view("=+-@").find(cell[0]) == std::string_view::npos) {
    return false;
  }
  if (cell[0] == '+') cell.remove_prefix(1);
  double value = 0;
  return scan_number(cell.data(), cell.data() + cell.size(), value) != cell.data() + cell.size();
}

/// Whether the cell is digits that would change if they were taken for a number.
bool is_code(std::string_view cell) {
  constexpr std::size_t exact_digits = 15;
  return cell.size() > 1 && (cell[0] == '0' || cell.size() > exact_digits) &&
         cell.find_first_not_of("0123456789") == std::string_view::npos;
}

/// A cell as split_record() gives it, and a comma. Text stays text: a code is quoted, and a formula
/// gets the apostrophe that marks text in a spreadsheet.
char* put_cell(char* out, std::string_view cell) {
  const auto is_special = [](char c) {
    return c == ',' || c == ';' || c == '"' || c == '\t' || c == '\r' || c == '\n';
  };
  const bool is_quoted =
      std::ranges::any_of(cell, is_special) || is_code(cell) || cell.starts_with('#');
  if (is_quoted) *out++ = '"';
  if (is_formula(cell)) *out++ = '\'';
  for (std::size_t at = 0; at < cell.size(); ++at) {
    *out++ = cell[at];
    if (cell[at] != '"') continue;
    *out++ = '"';
    if (cell.substr(at).starts_with("\"\"")) ++at;  // It was doubled already.
  }
  if (is_quoted) *out++ = '"';
  *out++ = ',';
  return out;
}

/// Whether a cell of a column of numbers is respelt. 12D3 and 1D-3 are more likely names.
bool is_foreign(std::string_view cell, char thousands) {
  const auto is_plain = [&](char c) {
    return (c >= '0' && c <= '9') || c == '-' || c == '+' || (c == '.' && c != thousands);
  };
  const auto suits_name = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '+';
  };
  return !std::ranges::all_of(cell, is_plain) && !std::ranges::all_of(cell, suits_name) &&
         !is_missing(cell);
}

/// The end of a line.
char* put_values(char* out, const std::vector<NamedColumn>& columns, Index row) {
  for (const NamedColumn& column : columns) {
    out = column.is_date ? std::ranges::copy(date_text(column.values[row]), out).out
                         : put_number(out, column.values[row] + 0.0);  // −0 becomes 0
    *out++ = ',';
  }
  out[-1] = '\n';
  return out;
}

/// A header, and rows that start with what lead(row, cells, out) puts: at most `lead_bytes`, ending
/// in a comma. `cells` is its scratch.
void write_rows(OutputFile& file, std::vector<std::string> names, Index rows, Index lead_bytes,
                FunctionRef<char*(Index, Cells&, char*)> lead,
                const std::vector<NamedColumn>& columns, Tasks& tasks) {
  for (const NamedColumn& column : columns) names.push_back(column.name);
  std::string header;
  for (const std::string& name : names) {
    std::string cell(2 * name.size() + cell_overhead, ' ');
    header.append(cell.data(), put_cell(cell.data(), name));
  }
  header.back() = '\n';
  file.write(header);
  const auto format = [&](Index begin, Index end, char* out) {
    Cells cells;
    for (Index row = begin; row < end; ++row) {
      out = put_values(lead(row, cells, out), columns, row);
    }
    return out;
  };
  write_items(file, rows, lead_bytes + std::ssize(columns) * (longest_number + 1), format, tasks);
}

}  // namespace

std::string node_table_header(const std::vector<NamedColumn>& columns) {
  std::string header = "node";
  for (const NamedColumn& column : columns) header += "," + column.name;
  return header + "\n";
}

Index longest_node_row(const std::vector<NamedColumn>& columns) {
  return (std::ssize(columns) + 1) * (longest_number + 1);
}

char* put_node_row(char* out, Index node, const std::vector<NamedColumn>& columns, Index row) {
  out = put_integer(out, node + 1);
  *out++ = ',';
  return put_values(out, columns, row);
}

void write_node_table(OutputFile& file, Index rows, const std::vector<NamedColumn>& columns,
                      Tasks& tasks) {
  file.write(node_table_header(columns));
  const auto format = [&](Index begin, Index end, char* out) {
    for (Index row = begin; row < end; ++row) out = put_node_row(out, row, columns, row);
    return out;
  };
  write_items(file, rows, longest_node_row(columns), format, tasks);
}

void write_table(OutputFile& file, Index rows, const std::vector<NamedColumn>& columns,
                 Tasks& tasks) {
  write_rows(
      file, {}, rows, 0, [](Index /*row*/, Cells& /*cells*/, char* out) { return out; }, columns,
      tasks);
}

void write_extended_table(OutputFile& file, const Table& table,
                          const std::vector<NamedColumn>& columns, Tasks& tasks) {
  std::vector<std::string> names = table.headings();
  // A separator at the end of each line makes no column.
  while (names.size() > 1 && names.back().empty() &&
         std::ranges::all_of(table.cells(names.size() - 1), &std::string_view::empty)) {
    names.pop_back();
  }
  for (std::string& name : names) {
    if (std::ranges::count(columns, name, &NamedColumn::name) == 0) continue;
    do {
      name.insert(0, "input_");
    } while (std::ranges::count(table.headings(), name) > 0);
  }
  Index longest = 0;
  for (Index row = 0; row < table.rows(); ++row)
    longest = std::max(longest, std::ssize(table.record(row)));
  const std::vector<std::optional<char>> thousands = table.thousands_marks();
  const auto lead = [&](Index row, Cells& cells, char* out) {
    table.split(row, cells);
    for (std::size_t k = 0; k < names.size(); ++k) {
      out = thousands[k] && is_foreign(cells[k], *thousands[k])
                ? put_cell(out, plain_spelling(ungrouped(cells[k], *thousands[k])))
                : put_cell(out, cells[k]);
    }
    return out;
  };
  write_rows(file, names, table.rows(), 2 * longest + cell_overhead * std::ssize(names), lead,
             columns, tasks);
}

void write_symmetric_matrix(OutputFile& file, const SparseView& matrix, Tasks& tasks) {
  Index listed = 0;
  for (Index j = 0; j < matrix.columns; ++j) {
    for (Index e = matrix.starts[j]; e < matrix.starts[j + 1]; ++e)
      listed += matrix.indices[e] >= j ? 1 : 0;
  }
  file.write(formatted("%%MatrixMarket matrix coordinate real symmetric\n{} {} {}\n", matrix.rows,
                       matrix.columns, listed));
  const auto format = [&](Index begin, Index end, char* out) {
    Index j = 0;  // The last column that starts at or before `begin`, by bisection.
    for (Index past = matrix.columns; past - j > 1;) {
      const Index middle = (j + past) / 2;
      (matrix.starts[middle] <= begin ? j : past) = middle;
    }
    for (Index e = begin; e < end; ++e) {
      while (matrix.starts[j + 1] <= e) ++j;
      if (matrix.indices[e] < j) continue;
      out = put_integer(out, matrix.indices[e] + 1);
      *out++ = ' ';
      out = put_integer(out, j + 1);
      *out++ = ' ';
      out = put_number(out, matrix.values[e]);
      *out++ = '\n';
    }
    return out;
  };
  write_items(file, matrix.indices.size, 3 * (longest_number + 1), format, tasks);
}

}  // namespace gmrf::io
