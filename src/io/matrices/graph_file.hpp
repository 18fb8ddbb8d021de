#pragma once

#include <string>
#include <vector>

#include "gmrf/geometry/graph.hpp"
#include "gmrf/support/options.hpp"
#include "io/input_file.hpp"

namespace gmrf::io {

struct GraphFile {
  Graph graph;  ///< With its ids.
  /// The graph's notes, and those on how the file was read.
  std::vector<std::string> notes;
};

/// Reads neighbour lists in INLA's or the GAL format, links in the GWT format, or weights in Matrix
/// Market format.
///
/// Ids that count from 0 or from 1 give the regions their order. Any others, such as codes and
/// names, leave the regions in the order of the file.
/// @throws InvalidInput at the line of the fault.
[[nodiscard]] GraphFile read_graph(const TextFile& file, const Options& options);

}  // namespace gmrf::io
