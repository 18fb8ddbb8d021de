#include "sparse/components.hpp"

#include <atomic>
#include <numeric>

#include "sparse/algebra.hpp"

namespace gmrf {

Partition::Partition(Buffer<Node> labels, Node parts) : Partition(std::ssize(labels)) {
  if (parts == 1) return;
  labels_ = std::move(labels);
  starts_.assign(parts + 2, 0);
  for (const Node label : labels_) ++starts_[label + 2];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  if (std::ranges::is_sorted(labels_)) {
    starts_.erase(starts_.begin());
    return;
  }
  items_.resize(labels_.size());
  for (Node i = 0; i < std::ssize(labels_); ++i) items_[starts_[labels_[i] + 1]++] = i;
  starts_.pop_back();
}

DisjointSets::DisjointSets(Index size) : parents_(first_nodes(size)) {}

// A node's parent only ever moves to another of its ancestors, so stale reads do no harm.
Node DisjointSets::root(Node node) {
  const auto parent_of = [&](Node child) {
    return std::atomic_ref(parents_[child]).load(std::memory_order_relaxed);
  };
  for (Node parent = parent_of(node); parent != node; parent = parent_of(node)) {
    const Node grandparent = parent_of(parent);
    if (grandparent == parent) return parent;
    std::atomic_ref(parents_[node]).store(grandparent, std::memory_order_relaxed);
    node = grandparent;
  }
  return node;
}

void DisjointSets::join(Node first, Node second) {
  for (;;) {
    first = root(first);
    second = root(second);
    if (first == second) return;
    if (first < second) std::swap(first, second);
    Node expected = first;
    if (std::atomic_ref(parents_[first]).compare_exchange_weak(expected, second)) return;
  }
}

Partition DisjointSets::partition() && {
  Node parts = 0;
  for (Node i = 0; i < std::ssize(parents_); ++i) {
    parents_[i] = parents_[i] == i ? parts++ : parents_[parents_[i]];
  }
  return {std::move(parents_), parts};
}

SparseMatrix indicator_columns(const Partition& partition, Tasks& tasks) {
  const Node parts = partition.parts();
  return build_columns(partition.start(parts), parts, tasks, [&](Node part, const auto& emit) {
    for (Index k = partition.start(part); k < partition.start(part + 1); ++k)
      emit(partition.item(k), 1.0);
  });
}

Partition connected_components(const SparseMatrix& matrix, Tasks& tasks) {
  const Pattern& pattern = *matrix.pattern;
  DisjointSets sets(matrix.rows());
  tasks.for_ranges(matrix.columns(), rows_per_task, [&](Index begin, Index end) {
    for (auto j = static_cast<Node>(begin); j < end; ++j) {
      for (Index e = pattern.starts[j]; pattern.indices[e] < j; ++e) {
        if (matrix.values[e] != 0) sets.join(j, pattern.indices[e]);
      }
    }
  });
  return std::move(sets).partition();
}

}  // namespace gmrf
