#include "solver/ordering/bisection.hpp"

#include <algorithm>
#include <cmath>

#include "solver/ordering/grain.hpp"

// A cut starts as a level set of a region's distances from its landmarks. It can be improved by
// measuring new distances (a survey), or by a minimum cut in a band of levels (refinement). Either
// is done only if the separator will cost enough later on: a constant named *_stake is the least
// Stakes::separator_time(), in nanoseconds, for each matrix entry that the improvement must read.

namespace gmrf::ordering {
namespace {

// A survey takes six landmarks instead of four if any of these three thresholds is passed.
/// (Widest level)² / (nodes · degree²): above this, the component may have three dimensions.
constexpr double solid_width = 0.15;
/// The first node's degree over the mean: above this it is no corner, so the component may be a
/// cylinder, on which four landmarks can all lie in one mirror plane.
constexpr double corner_degree_share = 0.62;
constexpr double six_landmarks_stake = 3000;

constexpr double new_survey_stake = 70;
/// A region is also surveyed anew if its cut's slenderness has grown by this factor.
constexpr double poor_cut_ratio = 2.5;
/// Smaller regions keep their distances.
constexpr double least_surveyed_nodes = 50;
/// Slenderness over degree for a good cut of a square lattice. Strips have less.
constexpr double square_slenderness = 0.167;

/// The difference of two distances gives a straight cut through the middle of a surveyed region,
/// so it is tried only in parts that hold at least this share of that region.
constexpr double differences_share = 0.2;
constexpr double differences_stake = 500;  ///< For each node.

/// The refined separator's size over the level's, as assumed until one has been refined.
constexpr double assumed_shrinkage = 0.7;
/// On a lattice, a refinement that leaves more than this shows that level cuts are already minimal.
constexpr double futile_shrinkage = 0.98;
/// For refining in a band of two levels; this one counts only the time expected to be saved.
constexpr double thin_band_stake = 5;
/// A band is widened until the separator's time for each of the band's entries falls to this.
constexpr double wide_band_stake = 25;
/// Beyond this many levels, cutting a band takes time in proportion to entries times levels.
constexpr double cheap_band_levels = 2;
/// A band holds at most this share of its region, and about this many levels.
constexpr double widest_band_share = 0.45;
constexpr double most_band_levels = 24;
/// One more direction is refined each time that the affordable work grows by this factor.
constexpr double candidate_ratio = 2.5;
/// A direction is not refined if its level cut is this many times worse than the best.
constexpr double candidate_slack = 3;

bool needs_new_survey(const Outlook& outlook, double size, double separator) {
  if (size == outlook.surveyed || size < least_surveyed_nodes) return false;
  if (separator * separator > poor_cut_ratio * outlook.slenderness * size) return true;
  return outlook.shrinkage < 1 &&
         outlook.stakes.separator_time(separator) > new_survey_stake * (outlook.degree + 1) * size;
}

/// How to spend on refinement: the nodes in each band, and how many directions get one.
struct Effort {
  double nodes;
  Index candidates;
};

Effort effort_for(const Outlook& outlook, double size, double level) {
  const double affordable = outlook.stakes.separator_time(outlook.shrinkage * level) /
                            (wide_band_stake * (outlook.degree + 1));
  const double cheap = cheap_band_levels * level;
  const double nodes = std::min({affordable, std::sqrt(affordable * cheap),
                                 widest_band_share * size, most_band_levels * level});
  const double spare = affordable / (nodes * std::max(1.0, nodes / cheap));
  if (outlook.box.is_lattice || spare < candidate_ratio) return {nodes, 1};
  return {nodes, 1 + static_cast<Index>(std::log(spare) / std::log(candidate_ratio))};
}

bool differences_pay(const Outlook& outlook, double size) {
  return !outlook.box.is_lattice && size >= differences_share * outlook.surveyed &&
         outlook.stakes.separator_time(std::sqrt(outlook.slenderness * size)) >
             differences_stake * size;
}

}  // namespace

Outlook survey_outlook(const Component& component, Node width, const Stakes& stakes, Point* points,
                       Tasks& tasks) {
  const double degree = component.mean_degree();
  const double slenderness = static_cast<double>(width) * width / component.size();
  const bool six =
      slenderness > solid_width * degree * degree ||
      ordering::degree(component.whole.graph, component.begin) > corner_degree_share * degree ||
      stakes.separator_time(width) > six_landmarks_stake * component.entries();
  return {.box = survey(component, six ? 6 : 4, points, tasks),
          .stakes = stakes,
          .degree = degree,
          .surveyed = component.size(),
          .slenderness = slenderness,
          .shrinkage = assumed_shrinkage};
}

std::optional<Split> Bisector::bisect(const Graph& graph, std::span<Point> region, Node* slots,
                                      Outlook& outlook, Tasks& tasks) {
  const auto size = static_cast<double>(region.size());
  const std::span<LevelCut> cuts =
      levels_.cuts(region, outlook.box, differences_pay(outlook, size), tasks);
  const double separator = cuts[0].split.separator;
  if (!cuts[0].split.is_balanced() || needs_new_survey(outlook, size, separator)) {
    return std::nullopt;
  }
  outlook.slenderness = std::max(std::min(outlook.slenderness, separator * separator / size),
                                 square_slenderness * outlook.degree);

  if (const BandCutter* refined = refine(graph, region, slots, cuts, outlook, tasks)) {
    rearrange(region, refined->band(), refined->sides().data(), slots);
    return refined->split();
  }
  const LevelCut& cut = cuts[0];
  rearrange(region, {cut.direction, cut.level, cut.level, cut.split}, nullptr, slots);
  return cut.split;
}

/// Cuts as many and as wide bands as the stakes justify. Null if none beats the best level cut.
const BandCutter* Bisector::refine(const Graph& graph, std::span<const Point> region, Node* slots,
                                   std::span<LevelCut> cuts, Outlook& outlook, Tasks& tasks) {
  if (outlook.shrinkage == 1) return nullptr;
  const double level = cuts[0].split.separator;
  const double entries_per_node = outlook.degree + 1;
  const double refined_time = outlook.stakes.separator_time(outlook.shrinkage * level);
  const double saving = outlook.stakes.separator_time(level) - refined_time;
  if (saving <= thin_band_stake * entries_per_node * 2 * level) return nullptr;

  const Effort effort = effort_for(outlook, static_cast<double>(region.size()), level);
  const Index candidates = std::min(effort.candidates, std::ssize(cuts));
  if (candidates > 1) std::ranges::stable_sort(cuts, {}, &LevelCut::score);
  if (std::ssize(bands_) < candidates) bands_.resize(candidates);
  Index loaded = 0;
  for (const LevelCut& cut : cuts.first(candidates)) {
    if (cut.score > candidate_slack * cuts[0].score) break;
    const Band band = band_around(cut, effort.nodes);
    if (band.low < band.high) bands_[loaded++].load(graph, region, band, slots);
  }
  if (loaded == 0) return nullptr;
  for_each_if(effort.nodes * entries_per_node >= entries_per_task, tasks, loaded,
              [&](Index k) { bands_[k].cut(); });

  const auto score = [](const BandCutter& band) { return band.split().score(); };
  const BandCutter& best =
      *std::ranges::min_element(bands_.begin(), bands_.begin() + loaded, {}, score);
  const double shrinkage = score(best) / cuts[0].score;
  if (outlook.box.is_lattice && shrinkage > futile_shrinkage) {
    outlook.shrinkage = 1;
  } else if (shrinkage < 1) {
    outlook.shrinkage = shrinkage;
  }
  return shrinkage < 1 ? &best : nullptr;
}

/// Without `sides`, the whole band is the separator.
void Bisector::rearrange(std::span<Point> region, const Band& band, const Side* sides,
                         Node* slots) {
  if (std::ssize(separator_) < band.split.separator) separator_.resize(band.split.separator);
  const Band local = band;
  Point* separator = separator_.data();
  Point* below_end = region.data();
  Point* above_end = region.data();
  for (const Point point : region) {
    const int level = local.direction.level(point);
    bool is_below = level < local.low;
    if (local.holds(level)) {
      const Side side = sides != nullptr ? *sides++ : Side::separator;
      if (side == Side::separator) {
        *separator++ = point;
        slots[point.node] = removed;
        continue;
      }
      is_below = side == Side::below;
    }
    // The first point above moves to the end. The new point takes its place if it is below, and
    // otherwise the end. A branch here could not be predicted.
    *above_end = *below_end;
    above_end[(below_end - above_end) * static_cast<Index>(is_below)] = point;
    ++above_end;
    below_end += static_cast<Index>(is_below);
  }
  std::copy(separator_.data(), separator, above_end);
}

}  // namespace gmrf::ordering
