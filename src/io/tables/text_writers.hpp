// Results as text. Every number reads back exactly.
#pragma once

#include <string>
#include <vector>

#include "gmrf/sparse/views.hpp"
#include "io/outputs.hpp"
#include "io/tables/table.hpp"
#include "support/tasks.hpp"

namespace gmrf::io {

struct NamedColumn {
  std::string name;
  const double* values;
  bool is_date = false;  ///< Whether they are days since 1970, to be written as ISO dates.
};

/// A CSV file whose first column, `node`, counts the rows from 1.
void write_node_table(OutputFile& file, Index rows, const std::vector<NamedColumn>& columns,
                      Tasks& tasks);

/// The same file in parts: its first line, and the line of `node` with the values in `row`.
[[nodiscard]] std::string node_table_header(const std::vector<NamedColumn>& columns);
[[nodiscard]] Index longest_node_row(const std::vector<NamedColumn>& columns);
char* put_node_row(char* out, Index node, const std::vector<NamedColumn>& columns, Index row);

/// A CSV file of just these columns.
void write_table(OutputFile& file, Index rows, const std::vector<NamedColumn>& columns,
                 Tasks& tasks);

/// The rows of a table as CSV, and these columns after them. Numbers get C's spelling, and text
/// stays text. A column of the table that has one of their names gets "input_" before it.
void write_extended_table(OutputFile& file, const Table& table,
                          const std::vector<NamedColumn>& columns, Tasks& tasks);

/// The lower triangle of `matrix`, which is column-major and without gaps, as a symmetric Matrix
/// Market file.
void write_symmetric_matrix(OutputFile& file, const SparseView& matrix, Tasks& tasks);

}  // namespace gmrf::io
