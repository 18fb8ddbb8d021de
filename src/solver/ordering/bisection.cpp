#include "solver/ordering/bisection.hpp"

#include <algorithm>
#include <cmath>

#include "solver/ordering/grain.hpp"

// A *stake* is a separator's time, in nanoseconds, for each unit of the work that would improve it.

namespace gmrf::ordering {
namespace {

/// A survey gets six landmarks, not four, if the component may have three dimensions: if its
/// (widest level)² exceeds this for each node and pair of that node's neighbours,
constexpr double solid_width = 0.15;
/// if its first node, with more than this share of the mean degree, is no corner (four landmarks
/// on a cylinder may all lie on one mirror plane),
constexpr double corner_degree_share = 0.62;
/// or at this stake for each entry.
constexpr double six_landmarks_stake = 3000;

/// A region is surveyed anew at this stake for each entry,
constexpr double new_survey_stake = 70;
/// or if its cut is this many times less slender than an earlier one,
constexpr double poor_cut_ratio = 2.5;
/// but never if it has fewer nodes than this.
constexpr double least_surveyed_nodes = 50;
/// Slenderness for each neighbour that a good cut of a square lattice has. Strips have less.
constexpr double square_slenderness = 0.167;

/// Differences of distances give straight cuts through the middle of what was surveyed. They are
/// tried while a region is this share of it, and at this stake for each node.
constexpr double differences_share = 0.2;
constexpr double differences_stake = 500;

/// What refinement is assumed to leave of a level, until one has been refined.
constexpr double assumed_shrinkage = 0.7;
/// On a lattice, a refinement that leaves more than this shows that level cuts are already minimal.
constexpr double futile_shrinkage = 0.98;
/// The thinnest band is cut if the saving expected exceeds this for each of its entries.
constexpr double thin_band_stake = 5;
/// Beyond that, a band has as many entries as keep the refined separator's stake at this.
constexpr double wide_band_stake = 25;
/// The time for each entry of a band grows in proportion to its levels beyond this many.
constexpr double cheap_band_levels = 2;
/// A band holds at most this share of its region, and about this many levels.
constexpr double widest_band_share = 0.45;
constexpr double most_band_levels = 24;
/// One more direction is refined each time that the stake grows by this factor,
constexpr double candidate_ratio = 2.5;
/// but none whose level cut is this much worse than the best.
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
