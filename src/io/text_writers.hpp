// Results as text. Every number reads back exactly.
#pragma once

#include <string>
#include <vector>

#include "gmrf/sparse/views.hpp"
#include "io/outputs.hpp"
#include "support/tasks.hpp"

namespace gmrf::io {

struct NamedColumn {
  std::string name;
  const double* values;
};

/// A CSV file whose first column, `node`, counts the rows from 1.
void write_node_table(OutputFile& file, Index rows, const std::vector<NamedColumn>& columns,
                      Tasks& tasks);

/// The lower triangle of `matrix`, which is column-major and without gaps, as a symmetric Matrix
/// Market file.
void write_symmetric_matrix(OutputFile& file, const SparseView& matrix, Tasks& tasks);

}  // namespace gmrf::io
