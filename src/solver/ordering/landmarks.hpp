// Coordinates for a graph that has none: distances from a few far-apart places.
#pragma once

#include <array>
#include <cstdint>

#include "solver/ordering/subgraph.hpp"
#include "support/tasks.hpp"

namespace gmrf::ordering {

constexpr int most_landmarks = 6;

/// Edges on a shortest path, capped at the type's maximum.
using Distance = std::int16_t;

/// A node and its distances. Along an edge each distance changes by at most 1, so the nodes at any
/// one distance separate the nearer from the farther, in the graph and in every part of it.
struct alignas(16) Point {
  std::array<Distance, most_landmarks> distances;
  Node node;
};

/// Bounds on the distances of some points.
struct Box {
  bool is_lattice = false;  ///< Regular, and with corners for its far ends.
  int landmarks = 0;        ///< How many of the distances are in use.
  std::array<Distance, most_landmarks> lowest{};
  std::array<Distance, most_landmarks> highest{};
};

/// Writes points[node] for the component's nodes, with 4 or 6 landmarks.
Box survey(const Component& component, int landmarks, Point* points, Tasks& tasks);

}  // namespace gmrf::ordering
