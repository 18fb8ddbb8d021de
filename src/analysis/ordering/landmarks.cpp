#include "analysis/ordering/landmarks.hpp"

#include <algorithm>
#include <limits>

#include "analysis/ordering/grain.hpp"
#include "analysis/ordering/shape.hpp"

namespace gmrf::ordering {
namespace {

constexpr Distance unreached = -1;
constexpr Node greatest_distance = std::numeric_limits<Distance>::max();
/// A far end with more nodes than this is a face.
constexpr Node most_corner_nodes = 4;

/// Landmarks come in two kinds. A *remote* node is far from all earlier landmarks, and opens a new
/// direction. The *far end* of a landmark is the whole set of nodes farthest from it: a corner of a
/// five-point lattice, but a face of a nine-point or space-time one, whose cuts are then flat.
class Survey {
 public:
  Survey(const Component& component, int landmarks)
      : component_(component), graph_(component.whole.graph), size_(component.size()) {
    distances_.resize(Index{landmarks} * size_);
    queues_.resize(Index{2} * size_);
    const Node* depths = component.whole.depths.data() + component.begin;
    for (Node i = 0; i < size_; ++i) {
      distances_[i] = static_cast<Distance>(std::min(depths[i], greatest_distance));
    }
    radii_[0] = distances_[size_ - 1];
    is_lattice_ = looks_like_lattice(graph_, component.begin, component.end);
  }

  /// Landmark `k` is the far end of `opposite`. Searches that run at once differ in `lane`.
  void add_far_end(int k, int opposite, int lane) {
    Node* queue = queues_.data() + Index{lane} * size_;
    const Distance* from = distances(opposite);
    Node count = 0;
    for (Node i = 0; i < size_; ++i) {
      if (from[i] == radii_[opposite]) queue[count++] = component_.begin + i;
    }
    widest_end_ = std::max(widest_end_, count);
    search(k, queue, count);
  }

  /// Landmark `k` is remote from the first `known`, and from the far end of the last of those.
  void add_remote(int k, int known, bool avoid_far_end, int lane) {
    Distance* nearest = distances(k);
    const Distance* last = distances(known - 1);
    const Distance radius = radii_[known - 1];
    for (Node i = 0; i < size_; ++i) {
      nearest[i] = avoid_far_end ? static_cast<Distance>(radius - last[i]) : radius;
    }
    for (int other = 0; other < known; ++other) {
      const Distance* from = distances(other);
      for (Node i = 0; i < size_; ++i) nearest[i] = std::min(nearest[i], from[i]);
    }
    Node* queue = queues_.data() + Index{lane} * size_;
    queue[0] = component_.begin + most_remote(nearest);
    search(k, queue, 1);
  }

  Box write(int landmarks, Point* points, Tasks& tasks) {
    tasks.for_ranges(size_, nodes_per_pass, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        Point point{{}, static_cast<Node>(component_.begin + i)};
        for (int k = 0; k < most_landmarks; ++k) {
          if (k < landmarks) point.distances[k] = distances(k)[i];
        }
        points[point.node] = point;
      }
    });
    return {is_lattice_ && widest_end_ <= most_corner_nodes, landmarks, {}, radii_};
  }

 private:
  Distance* distances(int k) { return distances_.data() + Index{k} * size_; }

  /// On a lattice, distance is divided by the squared degree. That finds the corners, whose level
  /// sets are the diagonal planes: the smallest separators there are.
  [[nodiscard]] Node most_remote(const Distance* nearest) const {
    Node best = 0;
    double best_distance = -1;
    double best_divisor = 1;
    for (Node i = 0; i < size_; ++i) {
      const double neighbours = is_lattice_ ? degree(graph_, component_.begin + i) : 1;
      if (nearest[i] * best_divisor <= best_distance * neighbours * neighbours) continue;
      best = i;
      best_distance = nearest[i];
      best_divisor = neighbours * neighbours;
    }
    return best;
  }

  /// Breadth first from the `tail` nodes that are in the queue.
  void search(int k, Node* queue, Node tail) {
    Distance* found = distances(k);
    const Index first = component_.begin;
    std::fill_n(found, size_, unreached);
    for (Node i = 0; i < tail; ++i) found[queue[i] - first] = 0;
    for (Node head = 0, depth = 1; tail < size_; ++depth) {
      const auto distance = static_cast<Distance>(std::min(depth, greatest_distance));
      for (const Node level_end = tail; head < level_end; ++head) {
        prefetch_ahead(graph_, queue, head, tail);
        for (const Node neighbour : graph_.column(queue[head])) {
          if (found[neighbour - first] != unreached) continue;
          found[neighbour - first] = distance;
          queue[tail++] = neighbour;
        }
      }
    }
    radii_[k] = found[queue[size_ - 1] - first];
  }

  const Component& component_;
  const Graph& graph_;
  Node size_;
  bool is_lattice_;
  Node widest_end_ = 0;
  Buffer<Distance> distances_;
  Buffer<Node> queues_;
  std::array<Distance, most_landmarks> radii_{};
};

}  // namespace

Box survey(const Component& component, int landmarks, Point* points, Tasks& tasks) {
  Survey state(component, landmarks);
  const bool parallel = component.entries() >= entries_per_task;
  for (const int k : {1, 3}) {
    for_each_if(parallel, tasks, k + 1 < landmarks ? 2 : 1, [&](Index lane) {
      if (lane == 0) return state.add_far_end(k, k - 1, 0);
      state.add_remote(k + 1, k, /*avoid_far_end=*/true, 1);
    });
  }
  if (landmarks > 5) state.add_remote(5, 5, /*avoid_far_end=*/false, 0);
  return state.write(landmarks, points, tasks);
}

}  // namespace gmrf::ordering
