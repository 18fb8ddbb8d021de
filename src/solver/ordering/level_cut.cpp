#include "solver/ordering/level_cut.hpp"

#include <algorithm>

#include "solver/ordering/grain.hpp"

namespace gmrf::ordering {
namespace {

void count_levels(std::span<const Point> points, LevelCut& cut) {
  const Direction direction = cut.direction;
  const Index lowest = cut.lowest;
  Node* counts = cut.counts.data();
  for (const Point& point : points) ++counts[direction.level(point) - lowest];
  while (cut.counts.back() == 0) cut.counts = cut.counts.first(cut.counts.size() - 1);
  for (; cut.counts.front() == 0; ++cut.lowest) cut.counts = cut.counts.subspan(1);
}

void choose_level(Node size, LevelCut& cut) {
  double best_score = infinity;
  Index best = 0;
  Node best_below = 0;
  Node below = 0;
  for (Index k = 0; k < std::ssize(cut.counts); ++k) {
    const double score = Split{below, cut.counts[k], size - below - cut.counts[k]}.score();
    best = score < best_score ? k : best;
    best_below = score < best_score ? below : best_below;
    best_score = std::min(score, best_score);
    below += cut.counts[k];
  }
  cut.level = cut.lowest + static_cast<int>(best);
  cut.split = {best_below, cut.counts[best], size - best_below - cut.counts[best]};
  cut.score = best_score;
}

}  // namespace

std::span<LevelCut> LevelCutter::cuts(std::span<const Point> points, Box& box,
                                      bool with_differences, Tasks& tasks) {
  std::array<int, std::tuple_size_v<decltype(cuts_)> + 1> starts;
  starts[0] = 0;
  int count = 0;
  const auto add = [&](Direction direction, int lowest, int highest) {
    cuts_[count].direction = direction;
    cuts_[count].lowest = lowest;
    starts[count + 1] = starts[count] + highest - lowest + 1;
    ++count;
  };
  for (int i = 0; i < box.landmarks; ++i) add({i, i}, box.lowest[i], box.highest[i]);
  for (int i = 0; with_differences && i < box.landmarks; ++i) {
    for (int j = 0; j < i; ++j) {
      add({i, j}, (box.lowest[i] - box.highest[j]) >> 1, (box.highest[i] - box.lowest[j]) >> 1);
    }
  }
  if (std::ssize(counts_) < starts[count]) counts_.resize(starts[count]);
  std::fill_n(counts_.begin(), starts[count], 0);

  for_each_if(std::ssize(points) >= nodes_per_pass, tasks, count, [&](Index k) {
    cuts_[k].counts = {counts_.data() + starts[k], counts_.data() + starts[k + 1]};
    count_levels(points, cuts_[k]);
    choose_level(static_cast<Node>(points.size()), cuts_[k]);
  });
  for (int i = 0; i < box.landmarks; ++i) {
    box.lowest[i] = static_cast<Distance>(cuts_[i].lowest);
    box.highest[i] = static_cast<Distance>(cuts_[i].lowest + std::ssize(cuts_[i].counts) - 1);
  }
  const std::span<LevelCut> found(cuts_.data(), count);
  std::swap(found[0], *std::ranges::min_element(found, {}, &LevelCut::score));
  return found;
}

}  // namespace gmrf::ordering
