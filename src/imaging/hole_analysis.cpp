#include "imaging/hole_analysis.hpp"

#include <bit>
#include "support/format.hpp"

namespace gmrf {
namespace {

/// Analysing holes in this share of the pixels takes a few times as long as decoding a picture.
constexpr double most_early_share = 0.05;

Neighbours reach_of(InpaintPrior kind) {
  const int steps = kind == InpaintPrior::membrane ? 1 : kind == InpaintPrior::thin_plate ? 2 : 4;
  Neighbours reach = 0;
  for (int dy = -2; dy <= 2; ++dy) {
    for (int dx = -2; dx <= 2; ++dx) {
      if (std::abs(dx) + std::abs(dy) <= steps) reach |= 1U << neighbour_bit(dx, dy);
    }
  }
  return reach;
}

std::shared_ptr<const Pattern> make_pattern(const Holes& holes, Neighbours reach, Tasks& tasks) {
  const auto nodes = static_cast<Node>(holes.size());
  Pattern pattern{nodes, nodes, Buffer<Index>(nodes + 1), {}};
  pattern.starts[0] = 0;
  for (Node node = 0; node < nodes; ++node) {
    pattern.starts[node + 1] = pattern.starts[node] + std::popcount(holes.neighbours(node) & reach);
  }
  pattern.indices.resize(pattern.entries());
  tasks.for_ranges(nodes, rows_per_task, [&](Index begin, Index end) {
    Node* entry = &pattern.indices[pattern.starts[begin]];
    for (Index node = begin; node < end; ++node) {
      const Index y = holes.pixels()[node] / holes.width();
      const Index x = holes.pixels()[node] % holes.width();
      for (int dy = -2; dy <= 2; ++dy) {
        const Neighbours row = ((1U << square_side) - 1) << neighbour_bit(-2, dy);
        Neighbours rest = holes.neighbours(node) & row;
        for (Node other = holes.node_from(x - 2, y + dy); rest != 0; rest &= rest - 1, ++other) {
          if ((reach >> std::countr_zero(rest) & 1) != 0) *entry++ = other;
        }
      }
    }
  });
  return std::make_shared<const Pattern>(std::move(pattern));
}

}  // namespace

HoleAnalysis::HoleAnalysis(Holes unknown, InpaintPrior kind, const Options& options, Tasks& tasks)
    : holes(std::move(unknown)), prior(kind), reach(reach_of(kind)) {
  require_memory(formatted("filling {} pixels", holes.size()),
                 1.0 * sizeof(Node) * std::popcount(reach) * holes.size(), options);
  Options planned = options;
  if (kind == InpaintPrior::adaptive) planned.expected_factorisations = 1 + adaptive_rounds;
  structure = analyse(make_pattern(holes, reach, tasks), planned, tasks);
}

std::optional<HoleAnalysis> analyse_early(const Mask& marked, Index height, Index width,
                                          const InpaintSettings& settings, const Options& options) {
  if (settings.noise > 0 || count_marked(marked) > most_early_share * marked.size()) return {};
  Tasks tasks(options);
  return HoleAnalysis({height, width, marked, tasks}, settings.prior, options, tasks);
}

}  // namespace gmrf
