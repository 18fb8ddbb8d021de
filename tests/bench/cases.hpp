// The precision matrices that the benchmarks measure, by name.
#pragma once

#include <Eigen/SparseCore>
#include <string>
#include <vector>

namespace gmrf::bench {

using Matrix = Eigen::SparseMatrix<double>;

enum class Group {
  large,     ///< Six fields of 60,000 to 1,000,000 nodes.
  small,     ///< Fields of 100 to 10,000 nodes, and pose graphs.
  awkward,   ///< Graphs that mislead an ordering.
  singular,  ///< Graph Laplacians, with a constant null vector in each component.
};

/// The group's cases. Those that need a file of the data folder are left out when it is absent;
/// the environment variable GMRF_SHARED_DATA moves that folder.
[[nodiscard]] std::vector<std::string> case_names(Group group);

/// Both triangles of the case's matrix, compressed and sorted, the same in every run.
///
/// Generated cases take any size: "lattice-300" has a side of 300, "mesh-5000" has 5,000 nodes.
/// @throws std::invalid_argument if there is no such case.
[[nodiscard]] Matrix make_case(const std::string& name);

}  // namespace gmrf::bench
