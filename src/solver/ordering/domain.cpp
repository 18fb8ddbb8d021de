#include "solver/ordering/domain.hpp"

#include <algorithm>

#include "solver/ordering/bisection.hpp"
#include "solver/ordering/grain.hpp"
#include "solver/ordering/ordering.hpp"
#include "solver/suitesparse/symbolic.hpp"

namespace gmrf::ordering {
namespace {

/// A region is a leaf, one dense block, if it has at most this many rows or nodes over degree.
constexpr double leaf_rows = 12;
constexpr double leaf_nodes_per_neighbour = 0.6;
/// A region that its distances cannot cut is one block too, if it is at most this many leaves.
constexpr double uncut_leaves = 2;

/// A strip is a component at most this many rows wide, and this many times longer than wide.
constexpr double widest_strip = 32;
constexpr double strip_aspect = 8;
/// A component this narrow is a strip at any length: dissection would not factor it sooner.
constexpr double narrow_strip = 24;
/// A wider component is a strip too, up to this width, if that is only a few times its degree.
constexpr double widest_dense_strip = 64;
constexpr double dense_strip_neighbourhoods = 3;
/// A strip is cut into pieces of up to this many rows, so that threads share it. Each piece is
/// eliminated from one end to the other in blocks of this many rows.
constexpr double strip_piece_rows = 1024;
constexpr double strip_block_rows = 8;

/// With fewer neighbours than this a component is nearly a tree, whose levels are poor separators.
/// Minimum degree orders it instead, if it has enough rows to repay the call.
constexpr double tree_like_degree = 2.4;
constexpr double least_tree_rows = 100;

/// A copied subgraph, while its nodes are ordered into consecutive positions of the draft.
///
/// Its points are rearranged in place, as in a k-d tree, so a region is a range of them and keeps
/// that range of positions. A region that needs new distances becomes a domain of its own. Every
/// cut takes a tenth off a region at least, so the recursion is shallow.
class Domain {
 public:
  Domain(Subgraph subgraph, const Stakes& stakes, Draft& draft, Node offset, Tasks& tasks)
      : subgraph_(std::move(subgraph)),
        stakes_(stakes),
        draft_(draft),
        offset_(offset),
        tasks_(tasks),
        points_(subgraph_.names.size()),
        slots_(subgraph_.names.size()) {}

  void order(Node parent, Bisector& bisector) {
    const Buffer<Node>& starts = subgraph_.components;
    const auto order_components = [&](Index begin, Index end, Bisector& own) {
      for (auto start = std::ranges::lower_bound(starts, begin); *start < end; ++start) {
        order_component({subgraph_, start[0], start[1]}, parent, own);
      }
    };
    if (starts.size() == 2 || starts.back() <= nodes_per_task) {
      return order_components(0, starts.back(), bisector);
    }
    tasks_.for_ranges(starts.back(), nodes_per_task, [&](Index begin, Index end) {
      Bisector own;
      order_components(begin, end, own);
    });
  }

 private:
  struct Region {
    Node begin;
    Node end;
    Node parent;
    Outlook outlook;

    [[nodiscard]] Node size() const { return end - begin; }
  };

  [[nodiscard]] double leaf_nodes(double degree) const {
    return std::max({1.0, leaf_rows / stakes_.weight, leaf_nodes_per_neighbour * degree});
  }

  void order_component(const Component& component, Node parent, Bisector& bisector) {
    const Node size = component.size();
    const Node position = offset_ + component.begin;
    const double degree = component.mean_degree();
    if (size <= leaf_nodes(degree)) {
      return add_chain(component.begin, component.end, size, position, parent);
    }
    const Node width = component.width();
    const double rows = width * stakes_.weight;
    if (rows <= narrow_strip || (rows <= widest_strip && size >= strip_aspect * width * width) ||
        (rows <= widest_dense_strip && width <= dense_strip_neighbourhoods * degree)) {
      return order_strip(component.begin, component.end, position, parent);
    }
    if (degree < tree_like_degree && width > 2 && size * stakes_.weight >= least_tree_rows) {
      return order_by_degree(component, parent);
    }
    std::fill_n(slots_.begin() + component.begin, size, live);
    const Region region{component.begin, component.end, parent,
                        survey_outlook(component, width, stakes_, points_.data(), tasks_)};
    if (!dissect(region, bisector)) order_by_degree(component, parent);
  }

  /// Orders a region, unless it is too large for a leaf and its distances give no cut.
  bool dissect(Region region, Bisector& bisector) {
    const double leaf = leaf_nodes(region.outlook.degree);
    std::optional<Split> split;
    if (region.size() > leaf) {
      const std::span<Point> points = std::span(points_).subspan(region.begin, region.size());
      split = bisector.bisect(subgraph_.graph, points, slots_.data(), region.outlook, tasks_);
    }
    if (!split) {
      if (region.size() > uncut_leaves * leaf) return false;
      add_block(region.begin, region.end, region.parent);
      return true;
    }
    const Node top = region.end - split->separator;
    if (top < region.end) {
      add_block(top, region.end, region.parent);
      region.parent = offset_ + top;
    }
    const Region above{top - split->above, top, region.parent, region.outlook};
    region.end = above.begin;
    if (std::min(split->below, split->above) < nodes_per_task) {
      order_region(region, bisector);
      order_region(above, bisector);
    } else {
      tasks_.for_each(2, [&](Index side) {
        if (side == 0) return order_region(region, bisector);
        Bisector own;
        order_region(above, own);
      });
    }
    return true;
  }

  void order_region(const Region& region, Bisector& bisector) {
    if (dissect(region, bisector)) return;
    Domain(copy_of(region), stakes_, draft_, offset_ + region.begin, tasks_)
        .order(region.parent, bisector);
  }

  /// The region's subgraph, with the names that the draft uses.
  Subgraph copy_of(const Region& region) {
    Buffer<Node> nodes(region.size());
    for (Node k = 0; k < region.size(); ++k) nodes[k] = points_[region.begin + k].node;
    Subgraph part = extract(subgraph_.graph, nodes, slots_.data());
    for (Node& name : part.names) name = subgraph_.names[name];
    return part;
  }

  /// Nodes are numbered by depth, so the levels of a strip are ranges of them.
  void order_strip(Node begin, Node end, Node position, Node parent) {
    if ((end - begin) * stakes_.weight <= strip_piece_rows) {
      const auto step = static_cast<Node>(std::max(1.0, strip_block_rows / stakes_.weight));
      return add_chain(begin, end, step, position, parent);
    }
    const Node* depths = subgraph_.depths.data();
    const auto level =
        std::equal_range(depths + begin, depths + end, depths[begin + (end - begin) / 2]);
    const auto first = static_cast<Node>(level.first - depths);
    const auto last = static_cast<Node>(level.second - depths);
    const Node top = position + (end - begin) - (last - first);
    add_chain(first, last, last - first, top, parent);
    for_each_if(end - begin > nodes_per_pass, tasks_, 2, [&](Index side) {
      if (side == 0) return order_strip(begin, first, position, top);
      order_strip(last, end, position + (first - begin), top);
    });
  }

  void order_by_degree(const Component& component, Node parent) {
    const Pattern pattern = component.pattern();
    const EliminationTree tree = tree_of_ordering(pattern, amd_order(pattern), tasks_);
    const Node first = offset_ + component.begin;
    for (Node k = 0; k < component.size(); ++k) {
      draft_.order[first + k] = subgraph_.names[component.begin + tree.order[k]];
    }
    for (Node block = 0; block < tree.blocks(); ++block) {
      const Node above = tree.parents[block];
      draft_.add_block(first + tree.starts[block], first + tree.starts[block + 1],
                       above < 0 ? parent : first + tree.starts[above]);
    }
  }

  /// Consecutive nodes, in blocks of `step` of which each is the child of the next.
  void add_chain(Node begin, Node end, Node step, Node position, Node parent) {
    std::copy_n(subgraph_.names.begin() + begin, end - begin, draft_.order.begin() + position);
    const Node stop = position + (end - begin);
    for (; stop - position > step; position += step) {
      draft_.add_block(position, position + step, position + step);
    }
    draft_.add_block(position, stop, parent);
  }

  /// A range of points, as one block.
  void add_block(Node begin, Node end, Node parent) {
    for (Node k = begin; k < end; ++k) draft_.order[offset_ + k] = subgraph_.names[points_[k].node];
    draft_.add_block(offset_ + begin, offset_ + end, parent);
  }

  Subgraph subgraph_;
  Stakes stakes_;
  Draft& draft_;
  Node offset_;
  Tasks& tasks_;
  Buffer<Point> points_;
  Buffer<Node> slots_;
};

}  // namespace

void dissect_subgraph(Subgraph subgraph, const Stakes& stakes, Node parent, Draft& draft,
                      Tasks& tasks) {
  Bisector bisector;
  Domain(std::move(subgraph), stakes, draft, 0, tasks).order(parent, bisector);
}

}  // namespace gmrf::ordering
