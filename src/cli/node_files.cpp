#include "cli/node_files.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "field/observations.hpp"
#include "io/matrices/matrix_market.hpp"
#include "io/numbers.hpp"
#include "support/format.hpp"

namespace gmrf::cli {
namespace {

io::Table read_table(const NodeReader& reader, const io::TextFile& file,
                     const io::TableShape& shape, const std::string& response,
                     const std::vector<std::string>& columns, Index ordered_rows = 0) {
  // An empty list is valid, but it is also what a failed export leaves.
  bool has_rows = false;
  io::for_each_row(file, shape, [&](const io::Cells&) { return !(has_rows = true); });
  if (!has_rows && reader.share.index == 0) file.note("there are no rows");
  Tasks tasks(reader.options);
  return {file, shape, {response, columns, {}, reader.missing, ordered_rows}, tasks, reader.share};
}

/// The table whose columns are `names`, of which "value" is the response.
io::Table read_list(const NodeReader& reader, const std::string& path,
                    std::vector<std::string> names) {
  const io::TextFile file(path);
  const io::TableShape shape = io::find_shape(file, names, io::TableKind::nodes);
  // In a single column, nothing else tells a mistyped first row from a heading.
  if (shape.headings.size() == 1 && !shape.is_named && !shape.header.empty() &&
      reader.share.index == 0) {
    file.note(formatted("{} is taken for a heading", io::excerpt(shape.header)));
  }
  const std::string response = std::erase(names, "value") > 0 ? "value" : "";
  return read_table(reader, file, shape, response, names);
}

double present(const io::Table& table, Index row, const std::string& name, double value) {
  if (std::isnan(value)) table.refuse(row, formatted("the {} is missing or NaN", name));
  return value;
}

const Buffer<double>& complete_column(const io::Table& table, const std::string& name) {
  const Buffer<double>& column = table.numbers(name);
  for (const auto [row, value] : std::views::enumerate(column)) present(table, row, name, value);
  return column;
}

Index as_node(const io::Table& table, Index row, double node, Index size) {
  if (std::isnan(node)) table.refuse(row, "the node is missing or NaN");
  if (node != std::floor(node)) table.refuse(row, formatted("node {} is not a whole number", node));
  if (node < 1 || node > size) {
    table.refuse(row,
                 formatted("node {:.15g} is out of range: nodes count from 1 to {}", node, size));
  }
  return static_cast<Index>(node) - 1;
}

Buffer<Index> nodes_in(const io::Table& table, const std::string& name, Index size) {
  Buffer<Index> nodes(table.rows());
  for (const auto [row, node] : std::views::enumerate(table.numbers(name))) {
    nodes[row] = as_node(table, row, node, size);
  }
  return nodes;
}

/// Refuses a node that is in two rows, unless it has the same one of `values` in both.
void check_repeats(const io::Table& table, const Buffer<Index>& nodes, Index size,
                   const Buffer<double>& values = {}) {
  Buffer<Index> first(size, -1);
  for (const auto [row, node] : std::views::enumerate(nodes)) {
    if (first[node] < 0) {
      first[node] = row;
    } else if (values.empty() || values[row] != values[first[node]]) {
      table.refuse(row, formatted("node {} {} on line {}", node + 1,
                                  values.empty() ? "is already" : "was fixed at a different value",
                                  table.line(first[node])));
    }
  }
}

enum class Numbering { none, in_order, shuffled };

/// Whether a column gives each row another whole number up to `size`.
Numbering numbering_in(const io::TextFile& file, const io::TableShape& shape, std::size_t column,
                       Index size) {
  std::vector<bool> is_seen(size + 1);
  Index previous = -1;
  Numbering numbering = Numbering::in_order;
  io::for_each_row(file, shape, [&](const io::Cells& cells) {
    const Index number = io::parse_whole_number(cells[column]).value_or(-1);
    if (number < std::exchange(previous, number)) numbering = Numbering::shuffled;
    if (number < 0 || number > size || is_seen[number]) numbering = Numbering::none;
    if (numbering != Numbering::none) is_seen[number] = true;
    return numbering != Numbering::none;
  });
  return numbering;
}

/// The column that gives each value's node: "node", or one such as "node_id" that numbers the rows.
/// Empty if the rows are in order. @throws InvalidInput if only another name denies that.
std::string node_column(const io::TextFile& file, const io::TableShape& shape, Index size) {
  if (shape.find("node")) return "node";
  std::optional<std::string> shuffled;
  bool has_order = false;
  for (const auto [k, heading] : std::views::enumerate(shape.headings)) {
    if (std::ranges::contains(shape.wanted, k)) continue;
    const Numbering numbering = numbering_in(file, shape, k, size);
    has_order |= numbering == Numbering::in_order && !heading.empty();
    if (numbering != Numbering::shuffled) continue;
    if (io::lower_case(heading).contains("node")) return heading;
    shuffled = heading.empty() ? "of row names" : io::excerpt(heading);
  }
  if (!shuffled) return "";
  const std::string doubt =
      formatted(R"(the column {} numbers the rows in another order; name it "node" if it holds )"
                "their nodes, from 1, or else remove it",
                *shuffled);
  if (!has_order) file.refuse_at(shape.header.data(), doubt);
  file.note("the rows are taken in order, but " + doubt);
  return "";
}

Buffer<double> read_matrix_column(const NodeReader& reader, const io::TextFile& file) {
  const io::MatrixFile matrix(file, reader.options);
  const SparseView& view = matrix.entries();
  if (view.columns != 1) matrix.refuse_size(formatted("expected one column, not {}", view.columns));
  if (view.rows != reader.size) matrix.refuse_size(reader.size_mismatch(view.rows));
  Buffer<double> values(reader.size, 0.0);
  for (Index e = 0; e < view.indices.size; ++e) values[view.indices[e]] += view.values[e];
  return values;
}

}  // namespace

std::string NodeReader::size_mismatch(Index count) const {
  return formatted("there are {} values, but the precision has {} nodes", count, size);
}

NodeTable NodeReader::value_rows(const io::TextFile& file, const std::string& name) const {
  const std::string column =
      io::has_header(file, {"value"}) && !io::has_header(file, {name}) ? "value" : name;
  io::TableShape shape = io::find_shape(file, {column}, io::TableKind::nodes);
  const std::string nodes = node_column(file, shape, size);
  io::Table table = read_table(*this, file, shape, column, {nodes}, share.count == 1 ? size : 0);
  return {{nodes.empty() ? Buffer<Index>() : nodes_in(table, nodes, size),
           complete_column(table, column)},
          std::move(table)};
}

Buffer<double> NodeReader::values(const std::string& path, const std::string& name) const {
  const io::TextFile file(path);
  if (io::is_matrix_market(file)) return read_matrix_column(*this, file);
  NodeTable rows = value_rows(file, name);
  const Index count = rows.table.rows();
  if (count == 0 && size > 0) file.refuse(size_mismatch(0));
  if (count != size) rows.table.refuse(std::min(size, count - 1), size_mismatch(count));
  if (rows.nodes.empty()) return std::move(rows.values);

  check_repeats(rows.table, rows.nodes, size);
  Buffer<double> in_order(size);
  for (Index row = 0; row < size; ++row) in_order[rows.nodes[row]] = rows.values[row];
  return in_order;
}

NodeTable NodeReader::fix_rows(const std::string& path) const {
  io::Table table = read_list(*this, path, {"node", "value"});
  return {{nodes_in(table, "node", size), complete_column(table, "value")}, std::move(table)};
}

NodeData NodeReader::fixes(const std::string& path) const {
  NodeTable rows = fix_rows(path);
  check_repeats(rows.table, rows.nodes, size, rows.values);
  return {std::move(rows.nodes), std::move(rows.values)};
}

NodeData NodeReader::observations(const std::string& path) const {
  const io::Table table = read_list(*this, path, {"node", "value", "sd"});
  const Buffer<double>& nodes = table.numbers("node");
  const Buffer<double>& values = table.numbers("value");
  const Buffer<double>& deviations = table.numbers("sd");
  NodeData data;
  data.nodes.reserve(table.rows());
  data.values.reserve(table.rows());
  data.deviations.reserve(table.rows());
  io::Cells cells;
  for (Index row = 0; row < table.rows(); ++row) {
    if (std::isnan(values[row])) {
      // NaN itself is refused below, as it is more often what a failed computation left.
      table.split(row, cells);
      const std::string cell(cells[table.position("value")]);
      if (io::lower_case(cell) != "nan" || std::ranges::contains(missing, cell)) continue;
    }
    data.nodes.push_back(as_node(table, row, nodes[row], size));
    data.values.push_back(present(table, row, "value", values[row]));
    const double sd = data.deviations.emplace_back(present(table, row, "sd", deviations[row]));
    if (sd > 1 / smallest_deviation) {
      table.refuse(row, formatted("the sd {:g} is too large; leave the row out", sd));
    }
    if (sd >= smallest_deviation) continue;
    table.refuse(row, formatted("the sd {:g} is {}; give exact values with --fix", sd,
                                sd > 0 ? "too small" : "not positive"));
  }
  if (const Index dropped = table.rows() - std::ssize(data.nodes); dropped > 0) {
    table.file().note(formatted("rows left out for having no value: {}", dropped));
  }
  return data;
}

Buffer<Index> NodeReader::nodes(const std::string& path) const {
  const io::Table table = read_list(*this, path, {"node"});
  Buffer<Index> listed = nodes_in(table, "node", size);
  check_repeats(table, listed, size);
  return listed;
}

}  // namespace gmrf::cli
