// Which region of a graph each row of a table is about.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gmrf/geometry/graph.hpp"

namespace gmrf {

/// A column that may hold regions' ids, as text. An empty cell has no id.
struct IdColumn {
  std::string name;
  std::vector<std::string_view> cells;
};

struct JoinRequest {
  Index rows = 0;
  std::vector<IdColumn> columns = {};
  /// The name of the column of ids; or "row", if row i is region i; or empty, to find out.
  std::string id = {};
  /// How the user gives `id`, for messages that suggest one.
  std::string id_option = "id=";
};

struct RegionJoin {
  std::vector<Index> regions;  ///< Of each row.
  std::string column = {};     ///< That which was used. It is empty if the rows' order was.
  std::vector<std::string> notes = {};
};

/// Without an `id`, the first of these rules that applies decides:
///
/// 1. The column that the graph's ids name is used.
/// 2. If the ids are codes or names, a column that holds them all, and nothing else, is used.
/// 3. If a column holds most of the ids out of order, and none holds them in order, the table is
///    refused. Numbers from 1 to n might be ranks, and anything else is an id column with faults.
/// 4. Row i is region i.
///
/// As in R-INLA, ids from 1 to n may go with a graph that counts from 0, and the other way round.
/// @throws InvalidInput, with the row as its place if one is at fault.
[[nodiscard]] GMRF_API RegionJoin join_regions(const Graph& graph, const JoinRequest& request);

}  // namespace gmrf
