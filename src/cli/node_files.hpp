// The tables that go with a precision matrix. Their nodes count from 1, and here from 0.
// Each reader throws InvalidInput with the file and line.
#pragma once

#include <string>

#include "gmrf/support/options.hpp"
#include "gmrf/support/types.hpp"
#include "io/tables/table.hpp"
#include "support/memory.hpp"

namespace gmrf::cli {

struct NodeData {
  Buffer<Index> nodes;
  Buffer<double> values;
  Buffer<double> deviations;
};

/// A value for each of `size` nodes, from a table or a Matrix Market column. The table's column
/// may be headed `name`.
[[nodiscard]] Buffer<double> read_values(const std::string& path, const std::string& name,
                                         Index size, const Options& options);

/// Rows of node,value. A node may be repeated with the same value.
[[nodiscard]] NodeData read_fixes(const std::string& path, Index size, const Options& options);

/// Rows of node,value,sd, without those that have no value.
[[nodiscard]] NodeData read_observations(const std::string& path, Index size,
                                         const Options& options, io::Share share = {});

/// Rows of different nodes.
[[nodiscard]] Buffer<Index> read_nodes(const std::string& path, Index size, const Options& options);

// The steps of those readers, for one that holds only a share of the rows.

/// The named columns, in which no value may be missing.
[[nodiscard]] std::vector<Buffer<double>> complete_columns(const io::Table& table,
                                                           const std::vector<std::string>& names,
                                                           const Options& options);
[[nodiscard]] Buffer<Index> as_nodes(const io::Table& table, const Buffer<double>& column,
                                     Index size);
/// `name` if the file has such a column, and otherwise "value".
[[nodiscard]] std::string value_column(const io::TextFile& file, const std::string& name);
[[nodiscard]] std::string size_mismatch(Index values, Index size);

}  // namespace gmrf::cli
