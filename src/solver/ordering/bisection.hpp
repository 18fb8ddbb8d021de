// Cutting one region in two.
#pragma once

#include <optional>
#include <vector>

#include "solver/ordering/band_cut.hpp"
#include "solver/ordering/stakes.hpp"

namespace gmrf::ordering {

/// What a region knows from its survey and from the cuts above it.
struct Outlook {
  Box box;
  Stakes stakes;
  double degree = 0;  ///< The mean.
  Node surveyed = 0;  ///< How many nodes the survey covered.
  /// The least of (nodes in a level cut)² / (nodes in its region) so far. While the distances still
  /// point in different directions, this is steady in two dimensions and falls in more.
  double slenderness = 0;
  /// The last separator's size over that of the level that it started from. 1 ends refinement.
  double shrinkage = 0;
};

/// The outlook of a component of the given width(), whose points it writes.
[[nodiscard]] Outlook survey_outlook(const Component& component, Node width, const Stakes& stakes,
                                     Point* points, Tasks& tasks);

/// Keeps its memory from one region to the next.
class Bisector {
 public:
  /// Rearranges a region of `graph` into one side, the other and the separator, whose slots become
  /// removed, and updates `outlook` for the sides.
  ///
  /// Returns nothing, and moves nothing, if no cut is balanced or a new survey would pay.
  std::optional<Split> bisect(const Graph& graph, std::span<Point> region, Node* slots,
                              Outlook& outlook, Tasks& tasks);

 private:
  const BandCutter* refine(const Graph& graph, std::span<const Point> region, Node* slots,
                           std::span<LevelCut> cuts, Outlook& outlook, Tasks& tasks);
  void rearrange(std::span<Point> region, const Band& band, const Side* sides, Node* slots);

  LevelCutter levels_;
  std::vector<BandCutter> bands_;
  Buffer<Point> separator_;
};

}  // namespace gmrf::ordering
