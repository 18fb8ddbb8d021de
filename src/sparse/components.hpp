#pragma once

#include <span>

#include "sparse/matrix.hpp"
#include "support/tasks.hpp"

namespace gmrf {

/// A division of the items 0, 1, … into numbered parts.
class Partition {
 public:
  /// One part of `size` items, which takes no memory.
  explicit Partition(Index size = 0) : starts_{0, size} {}

  /// Item i is in part labels[i].
  Partition(Buffer<Node> labels, Node parts);

  [[nodiscard]] Node parts() const { return static_cast<Node>(starts_.size() - 1); }
  [[nodiscard]] Node part_of(Index item) const { return labels_.empty() ? 0 : labels_[item]; }
  [[nodiscard]] Index size(Index part) const { return starts_[part + 1] - starts_[part]; }

  /// Parts are listed one after another, each in ascending order: where `part` begins in that list,
  /// and the list's item at `place`.
  [[nodiscard]] Index start(Index part) const { return starts_[part]; }
  [[nodiscard]] Node item(Index place) const {
    return items_.empty() ? static_cast<Node>(place) : items_[place];
  }

 private:
  Buffer<Index> starts_;
  Buffer<Node> labels_;
  Buffer<Node> items_;
};

/// Sets of nodes that many threads may join at once.
class DisjointSets {
 public:
  explicit DisjointSets(Index size);

  void join(Node first, Node second);

  /// The sets, numbered in the order of their first nodes.
  [[nodiscard]] Partition partition() &&;

 private:
  Node root(Node node);

  Buffer<Node> parents_;  ///< No parent is larger than its child.
};

/// A column for each part, with ones in the rows of its items.
[[nodiscard]] SparseMatrix indicator_columns(const Partition& partition, Tasks& tasks);

/// The connected components of a symmetric matrix's nonzeros.
[[nodiscard]] Partition connected_components(const SparseMatrix& matrix, Tasks& tasks);

}  // namespace gmrf
