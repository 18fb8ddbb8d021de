#include "solver/ordering/band_cut.hpp"

#include <algorithm>
#include <limits>

namespace gmrf::ordering {
namespace {

constexpr Node unmatched = -1;
constexpr Node unreachable = std::numeric_limits<Node>::max() - 1;

/// A band leaves this share of its region on either side.
constexpr double least_side_share = 0.12;
/// Labels are made exact after this many pushes for each node.
constexpr double pushes_between_relabels = 0.75;

}  // namespace

Band band_around(const LevelCut& cut, double nodes) {
  Band band{cut.direction, cut.level, cut.level, cut.split};
  Split& split = band.split;
  const double least_side =
      std::max(1.0, least_side_share * (split.below + split.separator + split.above));
  while (split.separator < nodes || band.low == band.high) {
    const Node next_below = split.below > 0 ? cut.counts[band.low - 1 - cut.lowest] : 0;
    const Node next_above = split.above > 0 ? cut.counts[band.high + 1 - cut.lowest] : 0;
    const bool can_fall = split.below - next_below >= least_side;
    const bool can_rise = split.above - next_above >= least_side;
    if (!can_fall && !can_rise) break;
    const int lean = (band.high - cut.level) - (cut.level - band.low);
    if (can_fall && (!can_rise || lean > 0 || (lean == 0 && split.below > split.above))) {
      --band.low;
      split = {split.below - next_below, split.separator + next_below, split.above};
    } else {
      ++band.high;
      split = {split.below, split.separator + next_above, split.above - next_above};
    }
  }
  return band;
}

void BandCutter::load(const Graph& graph, std::span<const Point> region, const Band& band,
                      Node* slots) {
  band_ = band;
  size_ = band.split.separator;
  // Of several minimum cuts, the one nearest the sinks is found, so they go on the larger side.
  sinks_above_ = band.split.above >= band.split.below;
  nodes_.resize(size_ + 1);
  roles_.resize(size_ + 1);
  const int sink_level = sinks_above_ ? band.high : band.low;
  const Band local = band;
  Node count = 0;
  for (const Point& point : region) {
    const int level = local.direction.level(point);
    nodes_[count] = point.node;
    roles_[count] = level == sink_level ? Role::sink : Role::source;
    count += local.holds(level) ? 1 : 0;
  }
  Index capacity = size_ + 1;
  for (Node i = 0; i < size_; ++i) {
    slots[nodes_[i]] = i;
    capacity += degree(graph, nodes_[i]);
  }

  starts_.resize(size_ + 1);
  neighbours_.clear();
  neighbours_.resize(capacity);
  Node* kept = neighbours_.data();
  Index entries = 0;
  for (Node i = 0; i < size_; ++i) {
    prefetch_ahead(graph, nodes_.data(), i, size_);
    starts_[i] = entries;
    bool touches_a_side = false;
    for (const Node neighbour : graph.column(nodes_[i])) {
      const Node slot = slots[neighbour];
      kept[entries] = slot;
      entries += slot >= 0 ? 1 : 0;
      touches_a_side |= slot == live;
    }
    roles_[i] = touches_a_side ? roles_[i] : Role::inner;
  }
  starts_[size_] = entries;
  for (Node i = 0; i < size_; ++i) slots[nodes_[i]] = live;
}

/// Makes the labels exact, by a search backwards from the free entrances.
void BandCutter::relabel() {
  Node* queue = queue_.data();
  Node* labels = labels_.data();
  std::uint8_t* reached = exit_reached_.data();
  Node tail = 0;
  for (Node node = 0; node < size_; ++node) {
    const bool is_sink = roles_[node] == Role::sink;
    const bool is_free = is_sink && exit_of_[node] == unmatched;
    reached[node] = is_sink ? 1 : 0;
    labels[node] = is_free ? 0 : unreachable;
    queue[tail] = node;
    tail += is_free ? 1 : 0;
  }
  for (Node head = 0; head < tail; ++head) {
    const Node label = labels[queue[head]] + 1;
    for (const Node exit : neighbours(queue[head])) {
      if (reached[exit] != 0) continue;
      reached[exit] = 1;
      const Node entrance = entrance_of_[exit];
      if (entrance == unmatched) continue;
      labels[entrance] = label;
      queue[tail++] = entrance;
    }
  }
}

/// Each active exit takes its lowest entrance, and the exit that it displaces becomes active.
/// Returns the number of pushes.
Index BandCutter::push_all() {
  Index pushes = 0;
  std::size_t still_active = 0;
  for (const Node exit : active_) {
    // Label and entrance share a word, so that the two lowest are found without a branch.
    std::int64_t lowest = std::int64_t{unreachable} << 32;
    std::int64_t second = lowest;
    for (const Node entrance : neighbours(exit)) {
      const std::int64_t key = std::int64_t{labels_[entrance]} << 32 | entrance;
      second = std::min(second, std::max(lowest, key));
      lowest = std::min(lowest, key);
    }
    if (lowest >> 32 == unreachable) continue;
    ++pushes;
    const auto entrance = static_cast<Node>(lowest);
    const Node displaced = exit_of_[entrance];
    exit_of_[entrance] = exit;
    entrance_of_[exit] = entrance;
    labels_[entrance] = std::min(static_cast<Node>(second >> 32) + 1, unreachable);
    if (displaced == unmatched) continue;
    entrance_of_[displaced] = unmatched;
    active_[still_active++] = displaced;
  }
  active_.resize(still_active);
  return pushes;
}

void BandCutter::cut() {
  for (Buffer<Node>* array : {&entrance_of_, &exit_of_, &labels_, &queue_})
    array->resize(size_ + 1);
  exit_reached_.resize(size_);
  active_.clear();
  for (Node node = 0; node < size_; ++node) {
    entrance_of_[node] = exit_of_[node] = roles_[node] == Role::inner ? node : unmatched;
    if (roles_[node] == Role::source) active_.push_back(node);
  }
  relabel();
  while (!active_.empty()) {
    Index pushes = 0;
    while (!active_.empty() && pushes <= pushes_between_relabels * size_) pushes += push_all();
    if (pushes > 0) relabel();
  }

  // The cut is the nodes whose exit still leads to a sink but whose entrance does not.
  const Side sink_side = sinks_above_ ? Side::above : Side::below;
  const Side source_side = sinks_above_ ? Side::below : Side::above;
  Split split{band_.split.below, 0, band_.split.above};
  sides_.resize(size_);
  for (Node node = 0; node < size_; ++node) {
    const Side unless_sink_side = exit_reached_[node] != 0 ? Side::separator : source_side;
    const Side side = labels_[node] != unreachable ? sink_side : unless_sink_side;
    sides_[node] = side;
    split.below += side == Side::below ? 1 : 0;
    split.separator += side == Side::separator ? 1 : 0;
    split.above += side == Side::above ? 1 : 0;
  }
  split_ = split;
}

}  // namespace gmrf::ordering
