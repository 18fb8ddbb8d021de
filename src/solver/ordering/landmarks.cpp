#include "solver/ordering/landmarks.hpp"

#include <algorithm>
#include <limits>

#include "solver/ordering/grain.hpp"
#include "solver/ordering/shape.hpp"

namespace gmrf::ordering {
namespace {

constexpr Distance unreached = std::numeric_limits<Distance>::max();
constexpr Node greatest_distance = unreached - 1;
/// A far end with more nodes than this is a face.
constexpr Node most_corner_nodes = 4;

/// Landmarks come in two kinds. A *remote* node is far from all earlier landmarks, and opens a new
/// direction. The *far end* of a landmark is the whole set of nodes farthest from it: a corner of a
/// five-point lattice, but a face of a nine-point or space-time one, whose cuts are then flat.
///
/// Landmark 0 is the component's first node. 1 and 3 are the far ends of 0 and 2, and the others
/// are remote. One far end and one remote node may be added at the same time.
class Survey {
 public:
  Survey(const Component& component, int landmarks)
      : first_(component.begin),
        size_(component.size()),
        graph_(component.whole.graph),
        is_lattice_(looks_like_lattice(graph_, component.begin, component.end)),
        distances_(Index{landmarks} * size_),
        queues_(2 * Index{size_}) {
    const Node* depths = component.whole.depths.data() + first_;
    std::transform(depths, depths + size_, distances(0), [](Node depth) {
      return static_cast<Distance>(std::min(depth, greatest_distance));
    });
    radii_[0] = distances(0)[size_ - 1];
  }

  /// Adds the far end of landmark k − 1, unless it would have the same levels.
  void add_far_end(int k) {
    Node* queue = queues_.data() + size_;
    const Distance* from = distances(k - 1);
    const Distance radius = radii_[k - 1];
    Node count = 0;
    for (Node i = 0; i < size_; ++i) {
      if (from[i] == radius) queue[count++] = first_ + i;
    }
    widest_end_ = std::max(widest_end_, count);
    if (has_dead_end(from, radius)) measure_distances(k, queue, count);
  }

  /// Adds a node that is remote from the first `known` landmarks and from their far ends.
  void add_remote(int k, int known) {
    Distance* nearest = distances(k);
    const Node size = size_;
    std::fill_n(nearest, size, unreached);
    for (int other = 0; other < known; ++other) {
      if (radii_[other] == 0) continue;
      // No node is nearer to a far end than the radius less its own distance.
      const bool has_far_end = other % 2 == 1 || (other + 1 < known && radii_[other + 1] > 0);
      const Distance end = has_far_end ? unreached : radii_[other];
      const Distance* from = distances(other);
      for (Node i = 0; i < size; ++i) {
        nearest[i] = std::min(std::min(nearest[i], from[i]), static_cast<Distance>(end - from[i]));
      }
    }
    queues_[0] = first_ + most_remote(nearest);
    measure_distances(k, queues_.data(), 1);
  }

  Box write(Point* points, Tasks& tasks) {
    Box box{.is_lattice = is_lattice_ && widest_end_ <= most_corner_nodes};
    std::array<const Distance*, most_landmarks> sources{};
    sources.fill(distances(0));
    for (int k = 0; k < most_landmarks; ++k) {
      if (radii_[k] == 0) continue;
      sources[box.landmarks] = distances(k);
      box.highest[box.landmarks++] = radii_[k];
    }
    tasks.for_ranges(size_, nodes_per_pass, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        Point& point = points[first_ + i];
        for (int k = 0; k < most_landmarks; ++k) point.distances[k] = sources[k][i];
        point.node = static_cast<Node>(first_ + i);
      }
    });
    return box;
  }

 private:
  Distance* distances(int k) { return distances_.data() + Index{k} * size_; }

  /// Whether some node short of the far end has no farther neighbour. If none has, as from a corner
  /// of a box, the distance from the far end is just the radius less this distance.
  [[nodiscard]] bool has_dead_end(const Distance* from, Distance radius) const {
    for (Node i = 0; i < size_; ++i) {
      const std::span<const Node> column = graph_.column(first_ + i);
      const auto is_farther = [&](Node other) { return from[other - first_] > from[i]; };
      if (from[i] < radius && std::ranges::none_of(column, is_farther)) return true;
    }
    return false;
  }

  /// On a lattice, distance is divided by the squared degree. That finds the corners, whose level
  /// sets are the diagonal planes: the smallest separators there are.
  [[nodiscard]] Node most_remote(const Distance* nearest) const {
    Node best = 0;
    float best_score = -1;
    for (Node i = 0; i < size_; ++i) {
      const auto neighbours = static_cast<float>(is_lattice_ ? degree(graph_, first_ + i) : 1);
      if (static_cast<float>(nearest[i]) <= best_score * neighbours * neighbours) continue;
      best = i;
      best_score = static_cast<float>(nearest[i]) / (neighbours * neighbours);
    }
    return best;
  }

  /// Breadth first from the `tail` nodes that are in the queue.
  void measure_distances(int k, Node* queue, Node tail) {
    Distance* found = distances(k);
    const Index first = first_;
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

  Node first_;
  Node size_;
  const Graph& graph_;
  bool is_lattice_;
  Node widest_end_ = 0;
  Buffer<Distance> distances_;
  Buffer<Node> queues_;
  std::array<Distance, most_landmarks> radii_{};  ///< 0 for a landmark that is not in use.
};

}  // namespace

Box survey(const Component& component, int landmarks, Point* points, Tasks& tasks) {
  Survey state(component, landmarks);
  const bool parallel = component.entries() >= entries_per_task;
  for (const int k : {1, 3}) {
    for_each_if(parallel, tasks, k + 1 < landmarks ? 2 : 1, [&](Index kind) {
      if (kind == 0) return state.add_far_end(k);
      state.add_remote(k + 1, k);
    });
  }
  if (landmarks > 5) state.add_remote(5, 5);
  return state.write(points, tasks);
}

}  // namespace gmrf::ordering
