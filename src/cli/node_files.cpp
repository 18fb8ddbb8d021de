#include "cli/node_files.hpp"

#include <algorithm>
#include <cmath>
#include <iostream>
#include <utility>

#include "field/observations.hpp"
#include "io/matrices/matrix_market.hpp"
#include "io/tables/table.hpp"
#include "support/messages.hpp"

namespace gmrf::cli {
namespace {

/// Enough to tell any two numbers that a person would type.
constexpr int shown_digits = 15;

/// Calls repeated(row, first) for each row whose node was already in the row `first`.
void for_each_repeat(const Buffer<Index>& nodes, Index size,
                     FunctionRef<void(Index, Index)> repeated) {
  Buffer<Index> first(size, -1);
  for (Index row = 0; row < std::ssize(nodes); ++row) {
    if (first[nodes[row]] < 0) {
      first[nodes[row]] = row;
    } else {
      repeated(row, first[nodes[row]]);
    }
  }
}

Buffer<Index> distinct_nodes(const io::Table& table, Index size, const Options& options) {
  Buffer<Index> nodes = as_nodes(table, complete_columns(table, {"node"}, options)[0], size);
  for_each_repeat(nodes, size, [&](Index row, Index first) {
    table.refuse(row, "node " + std::to_string(nodes[row] + 1) + " is already on line " +
                          std::to_string(table.line(first)));
  });
  return nodes;
}

void check_complete(const io::Table& table, const std::vector<std::string>& names,
                    const std::vector<Buffer<double>>& columns) {
  for (Index row = 0; row < table.rows(); ++row) {
    for (std::size_t k = 0; k < names.size(); ++k) {
      if (std::isnan(columns[k][row])) table.refuse(row, "the " + names[k] + " is missing or NaN");
    }
  }
}

/// Drops the rows whose value is empty or NA. NaN stays, to be refused, as it is more often what a
/// failed computation left. @return whether there were any.
bool drop_unobserved(io::Table& table, const Buffer<double>& values) {
  const std::size_t position = table.position("value");
  io::Cells cells;
  const Index dropped = table.drop_rows([&](Index row) {
    if (!std::isnan(values[row])) return false;
    table.split(row, cells);
    return io::lower_case(cells[position]) != "nan";
  });
  if (dropped > 0) {
    std::cerr << "gmrf: note: " << table.file().name()
              << ": rows left out for having no value: " << dropped << '\n';
  }
  return dropped > 0;
}

Buffer<double> read_matrix_column(const io::TextFile& file, Index size, const Options& options) {
  const io::MatrixFile matrix(file, options);
  const SparseView& view = matrix.entries();
  if (view.columns != 1)
    matrix.refuse_size("expected one column, not " + std::to_string(view.columns));
  if (view.rows != size) matrix.refuse_size(size_mismatch(view.rows, size));
  Buffer<double> values(size, 0.0);
  for (Index e = 0; e < view.indices.size; ++e) values[view.indices[e]] += view.values[e];
  return values;
}

}  // namespace

std::vector<Buffer<double>> complete_columns(const io::Table& table,
                                             const std::vector<std::string>& names,
                                             const Options& options) {
  Tasks tasks(options);
  std::vector<Buffer<double>> columns = table.numbers(names, tasks);
  check_complete(table, names, columns);
  return columns;
}

Buffer<Index> as_nodes(const io::Table& table, const Buffer<double>& column, Index size) {
  // An empty list is valid, but it is also what a failed export leaves.
  if (table.is_empty_file()) std::cerr << "gmrf: note: " << table.file().name() << " has no rows\n";
  Buffer<Index> nodes(table.rows());
  for (Index row = 0; row < table.rows(); ++row) {
    const double node = column[row];
    const bool is_whole = node == std::floor(node);
    if (!is_whole || node < 1 || node > size) {
      table.refuse(row,
                   "node " + number_text(node, shown_digits) +
                       (is_whole ? " is out of range: nodes count from 1 to " + std::to_string(size)
                                 : " is not a whole number"));
    }
    nodes[row] = static_cast<Index>(node) - 1;
  }
  return nodes;
}

std::string size_mismatch(Index values, Index size) {
  return "there are " + std::to_string(values) + " values, but the precision has " +
         std::to_string(size) + " nodes";
}

std::string value_column(const io::TextFile& file, const std::string& name) {
  const io::TableLayout layout = io::recognise_layout(file, {name});
  if (!layout.is_named && io::recognise_layout(file, {"value"}).is_named) return "value";
  return std::ranges::count(layout.names, name) > 0 ? name : "value";
}

Buffer<double> read_values(const std::string& path, const std::string& name, Index size,
                           const Options& options) {
  const io::TextFile file(path);
  if (io::is_matrix_market(file)) return read_matrix_column(file, size, options);
  const std::string column = value_column(file, name);
  const io::Table table(file, {column});
  Buffer<double> values = std::move(complete_columns(table, {column}, options)[0]);
  if (table.rows() == 0 && size > 0) file.refuse(size_mismatch(0, size));
  if (table.rows() != size)
    table.refuse(std::min(size, table.rows() - 1), size_mismatch(table.rows(), size));
  if (!table.has_column("node")) return values;

  const Buffer<Index> nodes = distinct_nodes(table, size, options);
  Buffer<double> in_order(size);
  for (Index row = 0; row < size; ++row) in_order[nodes[row]] = values[row];
  return in_order;
}

NodeData read_fixes(const std::string& path, Index size, const Options& options) {
  const std::vector<std::string> names{"node", "value"};
  const io::Table table(io::TextFile(path), names);
  std::vector<Buffer<double>> columns = complete_columns(table, names, options);
  NodeData data{as_nodes(table, columns[0], size), std::move(columns[1]), {}};
  for_each_repeat(data.nodes, size, [&](Index row, Index first) {
    if (data.values[row] == data.values[first]) return;
    table.refuse(row, "node " + std::to_string(data.nodes[row] + 1) +
                          " was fixed at a different value on line " +
                          std::to_string(table.line(first)));
  });
  return data;
}

NodeData read_observations(const std::string& path, Index size, const Options& options,
                           io::Share share) {
  const std::vector<std::string> names{"node", "value", "sd"};
  io::Table table(io::TextFile(path), names, share);
  Tasks tasks(options);
  std::vector<Buffer<double>> columns = table.numbers(names, tasks);
  if (drop_unobserved(table, columns[1])) columns = table.numbers(names, tasks);
  check_complete(table, names, columns);
  NodeData data{as_nodes(table, columns[0], size), std::move(columns[1]), std::move(columns[2])};
  for (Index row = 0; row < table.rows(); ++row) {
    const double deviation = data.deviations[row];
    if (deviation > 1 / smallest_deviation)
      table.refuse(row, "the sd " + number_text(deviation) + " is too large; leave the row out");
    if (deviation >= smallest_deviation) continue;
    table.refuse(row, "the sd " + number_text(deviation) + " is " +
                          (deviation > 0 ? "too small" : "not positive") +
                          "; give exact values with --fix");
  }
  return data;
}

Buffer<Index> read_nodes(const std::string& path, Index size, const Options& options) {
  return distinct_nodes(io::Table(io::TextFile(path), {"node"}), size, options);
}

}  // namespace gmrf::cli
