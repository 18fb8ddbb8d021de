#pragma once

#include <span>
#include <unordered_map>

#include "distributed/petsc.hpp"
#include "sparse/matrix.hpp"

namespace gmrf::distributed {

/// A rank's rows of a symmetric matrix, and those of other ranks within some steps of them.
///
/// Nodes have local numbers: the rank's own first, then the ghosts layer by layer. The last layer
/// has no rows. Nor has a hub, a node with so many neighbours that a halo must not pass through it.
class Territory {
 public:
  /// Collective, as are deepen() and fill_ghosts().
  explicit Territory(Mat matrix);

  /// Fetches the rows within `steps` of the rank's own.
  void deepen(int steps);

  /// Extends a value for each own node by those of the ghosts.
  void fill_ghosts(Buffer<float>& values);

  [[nodiscard]] const Ranks& ranks() const { return ranks_; }
  [[nodiscard]] Node own() const { return static_cast<Node>(own_.size); }
  [[nodiscard]] Node size() const { return own() + static_cast<Node>(ghosts_.size()); }

  /// These three are for nodes whose rows have been fetched. A node is its own neighbour.
  [[nodiscard]] bool is_hub(Node node) const { return starts_[node] == starts_[node + 1]; }
  [[nodiscard]] std::span<const Node> neighbours(Node node) const {
    return {neighbours_.data() + starts_[node], neighbours_.data() + starts_[node + 1]};
  }
  [[nodiscard]] const double* values(Node node) const { return values_.data() + starts_[node]; }

 private:
  void append(Mat rows);

  Mat matrix_;
  Ranks ranks_;
  OwnedRows own_;
  double hub_degree_;
  int depth_ = 0;
  Buffer<Index> starts_ = Buffer<Index>(1, 0);
  Buffer<Node> neighbours_;
  Buffer<double> values_;
  Buffer<PetscInt> ghosts_;  ///< Their global numbers.
  std::unordered_map<PetscInt, Node> ghost_numbers_;
  Handle<PetscSF> links_;  ///< Null until it is needed at this depth.
};

}  // namespace gmrf::distributed
