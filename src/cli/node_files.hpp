#pragma once

#include <string>
#include <vector>

#include "gmrf/support/options.hpp"
#include "io/tables/table.hpp"

namespace gmrf::cli {

struct NodeData {
  Buffer<Index> nodes;
  Buffer<double> values;
  Buffer<double> deviations = {};
};

/// A table's nodes and values, row by row. There are no nodes if its rows are the nodes in order.
struct NodeTable : NodeData {
  io::Table table;
};

/// Reads the tables that go with a precision matrix. Their nodes count from 1, and here from 0.
/// Each call throws InvalidInput with the file and line.
struct NodeReader {
  Index size;  ///< The number of nodes.
  Options options;
  std::vector<std::string> missing = {};  ///< The words of --missing.
  io::Share share = {};

  /// A value for each node, from a Matrix Market column or a table whose column may be headed
  /// `name`.
  [[nodiscard]] Buffer<double> values(const std::string& path, const std::string& name) const;

  /// Rows of node,value. A node may be repeated with the same value.
  [[nodiscard]] NodeData fixes(const std::string& path) const;

  /// Rows of node,value,sd, without those that have no value.
  [[nodiscard]] NodeData observations(const std::string& path) const;

  /// Rows of different nodes.
  [[nodiscard]] Buffer<Index> nodes(const std::string& path) const;

  /// values() and fixes() without the checks that need more than a share of the rows.
  [[nodiscard]] NodeTable value_rows(const io::TextFile& file, const std::string& name) const;
  [[nodiscard]] NodeTable fix_rows(const std::string& path) const;

  /// The complaint about a file that has `count` values.
  [[nodiscard]] std::string size_mismatch(Index count) const;
};

}  // namespace gmrf::cli
