// The graphs beneath the benchmark's cases.
#pragma once

#include <filesystem>
#include <utility>
#include <vector>

namespace gmrf::bench {

/// Undirected. An edge may be listed more than once, and then counts as many times.
struct Graph {
  int nodes = 0;
  std::vector<std::pair<int, int>> edges;
};

/// A lattice with these sides, the first varying fastest. `wrap` joins opposite faces.
[[nodiscard]] Graph grid(const std::vector<int>& sides, bool wrap = false);

/// The Delaunay graph of uniform points in a square, numbered in the order they were drawn.
[[nodiscard]] Graph delaunay(int nodes);

/// A random walk on a square lattice, with a loop closure wherever it returns to a place.
[[nodiscard]] Graph robot_path(int poses);

/// Separate lattices whose two sides are drawn from 1 … `most_side`.
[[nodiscard]] Graph islands(int count, int most_side);

[[nodiscard]] Graph shuffled(Graph graph);

/// Adds edges between nodes chosen at random.
[[nodiscard]] Graph with_long_edges(Graph graph, int count);

/// Adds `levels` nodes, and joins each of the first `observed` nodes to one of them at random.
[[nodiscard]] Graph with_effect(Graph graph, int observed, int levels);

/// The entries of a Matrix Market pattern file.
[[nodiscard]] Graph read_pattern(const std::filesystem::path& file);

/// The EDGE lines of a g2o file.
[[nodiscard]] Graph read_pose_graph(const std::filesystem::path& file);

/// An R-INLA graph file that counts from 1.
[[nodiscard]] Graph read_neighbours(const std::filesystem::path& file);

}  // namespace gmrf::bench
