#include "field/plan.hpp"

#include <cmath>

#include "field/anchors.hpp"
#include "sparse/algebra.hpp"
#include "sparse/digits.hpp"
#include "sparse/echelon.hpp"

namespace gmrf {
namespace {

/// A pivot or row sum below this fraction of its diagonal entry gets a pin. Without one,
/// constraints would have to cancel a variance so much larger than the answer.
constexpr double weak_fraction = 1e-5;
/// If the corrections need no more dense columns than this, hubs are not looked for.
constexpr Index narrow_width = 16;
/// A hub has this many times the mean number of neighbours.
constexpr double hub_degree_factor = 10;
/// A constraint over more components than this may be left until the local ones are done.
constexpr std::size_t few_components = 8;
/// How many pins a group may have beyond one for each constraint, in search of free directions.
constexpr Index most_searching_pins = 256;

/// The diagonal of Λ, which is also the weight of a pin where it is positive.
class Diagonal {
 public:
  explicit Diagonal(const SparseMatrix& precision) : precision_(precision) {}

  double operator[](Node node) const { return diagonal_entry(precision_, node); }

  Pin pin(Node node) {
    if ((*this)[node] > 0) return {node, (*this)[node]};
    for (Node j = 0; typical_ <= 0 && j < precision_.rows(); ++j) typical_ = (*this)[j];
    if (typical_ <= 0) typical_ = 1;
    return {node, typical_};
  }

 private:
  const SparseMatrix& precision_;
  double typical_ = 0;
};

/// Pins for the known null space: the gauge pins, and others for what the constraints determine.
void pin_null_space(Plan& plan, const Definition& definition, Tasks& tasks) {
  const NullSpace& known = *definition.null_space;
  Diagonal diagonal(*definition.precision);
  Buffer<double> stiffness(definition.free_size());
  for (Node j = 0; j < definition.free_size(); ++j) stiffness[j] = std::sqrt(std::abs(diagonal[j]));
  const auto narrowed = [&](SparseMatrix normals) {
    return orthogonal_part(known.basis, std::move(normals), known.tolerance, tasks);
  };
  const bool is_constrained = definition.independent_constraints() > 0;
  Echelon gauge =
      echelon_form(is_constrained ? narrowed(definition.constraints->basis) : known.basis,
                   known.tolerance, stiffness);
  for (const Node node : gauge.pivots) plan.alterations.gauge_pins.push_back(diagonal.pin(node));
  plan.gauge = std::move(gauge.reduced);
  if (!is_constrained) return;
  const SparseMatrix rest = narrowed(unit_columns(definition.free_size(), gauge.pivots));
  const Echelon others = echelon_form(rest, known.tolerance, stiffness);
  for (const Node node : others.pivots) plan.alterations.pins.push_back(diagonal.pin(node));
}

/// Pins each component whose rows all sum to nearly zero, as a graph Laplacian's do, unless it has
/// a pin. That saves the factorisation that would have found it.
void pin_level_components(Plan& plan, const SparseMatrix& matrix, const Partition& components,
                          Tasks& tasks) {
  Buffer<double> stiffness(matrix.rows());  // −1 where the row's sum is not small.
  const double weak_sum = std::max(weak_fraction, 2 * StoredDigits(matrix).relative_error());
  tasks.for_ranges(matrix.rows(), rows_per_task, [&](Index begin, Index end) {
    for (Index j = begin; j < end; ++j) {
      double sum = 0;
      double own = 0;
      for_column(matrix, j, [&](Node i, double value) {
        sum += value;
        own = i == j ? value : own;
      });
      stiffness[j] = std::abs(sum) <= weak_sum * own ? own : -1;
    }
  });
  for (const Pin pin : plan.alterations.gauge_pins) stiffness[pin.node] = -1;
  for (const Pin pin : plan.alterations.pins) stiffness[pin.node] = -1;
  Diagonal diagonal(matrix);
  for (Node part = 0; part < components.parts(); ++part) {
    Node stiffest = -1;
    Index k = components.start(part);
    for (double most = -1; k < components.start(part + 1); ++k) {
      const Node node = components.item(k);
      if (stiffness[node] < 0) break;
      if (stiffness[node] > most) most = stiffness[stiffest = node];
    }
    if (k == components.start(part + 1) && stiffest >= 0) {
      plan.alterations.pins.push_back(diagonal.pin(stiffest));
    }
  }
}

/// Sorts the constraints into local and global ones, and joins the components that local ones span.
Partition join_components(Plan& plan, const Definition& definition, Partition components,
                          bool allows_global) {
  DisjointSets sets(components.parts());
  bool has_joined = false;
  std::vector<Node> spanned;
  for (Node row = 0; row < definition.independent_constraints(); ++row) {
    const std::span<const Node> nodes = definition.constraints->basis.pattern->column(row);
    spanned.assign(1, components.part_of(nodes.front()));
    for (std::size_t k = 1; k < nodes.size() && components.parts() > 1; ++k) {
      if (components.part_of(nodes[k]) != spanned.back())
        spanned.push_back(components.part_of(nodes[k]));
    }
    std::ranges::sort(spanned);
    spanned.erase(std::unique(spanned.begin(), spanned.end()), spanned.end());
    if (allows_global && spanned.size() > few_components) {
      plan.global_constraints.push_back(row);
      continue;
    }
    plan.local_constraints.push_back(row);
    for (const Node part : spanned) sets.join(part, spanned.front());
    has_joined |= spanned.size() > 1;
  }
  if (!has_joined) return components;
  const Partition joined = std::move(sets).partition();
  Buffer<Node> labels(definition.free_size());
  for (Node i = 0; i < definition.free_size(); ++i)
    labels[i] = joined.part_of(components.part_of(i));
  return {std::move(labels), joined.parts()};
}

void form_groups(Plan& plan, const Definition& definition, bool allows_global, Tasks& tasks) {
  const Alterations cut{plan.alterations.hubs, {}, {}};
  const SparseMatrix without_hubs =
      cut.empty() ? SparseMatrix{} : cut.applied_to(*definition.precision, tasks);
  const SparseMatrix& matrix = cut.empty() ? *definition.precision : without_hubs;
  Partition components = connected_components(matrix, tasks);
  pin_level_components(plan, matrix, components, tasks);
  plan.groups = std::make_shared<const Partition>(
      join_components(plan, definition, std::move(components), allows_global));
}

/// For each group, its pins plus `per_constraint` times its local constraints.
Buffer<Index> local_counts(const Plan& plan, const Definition& definition, Index per_constraint) {
  Buffer<Index> counts(plan.groups->parts() + 1, 0);
  for (const Pin pin : plan.alterations.pins) ++counts[plan.groups->part_of(pin.node)];
  for (const Node row : plan.local_constraints) {
    counts[plan.groups->part_of(definition.constraints->basis.pattern->column(row).front())] +=
        per_constraint;
  }
  return counts;
}

Index total_width(const Plan& plan, const Definition& definition) {
  return std::ranges::max(local_counts(plan, definition, 1)) + std::ssize(plan.global_constraints) +
         2 * std::ssize(plan.alterations.hubs);
}

Buffer<Node> find_hubs(const SparseMatrix& precision) {
  const Pattern& graph = *precision.pattern;
  const double least = hub_degree_factor * graph.entries() / graph.columns;
  Buffer<Node> hubs;
  for (Node j = 0; j < graph.columns; ++j) {
    if (graph.column(j).size() > least && precision.at(j, j) > 0) hubs.push_back(j);
  }
  return hubs;
}

}  // namespace

SparseMatrix Alterations::applied_to(const SparseMatrix& precision, Tasks& tasks) const {
  SparseMatrix altered = duplicate(precision, tasks);
  const Pattern& pattern = *altered.pattern;
  for (const Node hub : hubs) {
    for (Index e = pattern.starts[hub]; e < pattern.starts[hub + 1]; ++e) {
      const Node other = pattern.indices[e];
      if (other != hub) altered.values[e] = altered.values[pattern.find(hub, other)] = 0;
    }
  }
  for (const auto* list : {&gauge_pins, &pins}) {
    for (const auto [node, weight] : *list) altered.values[pattern.find(node, node)] += weight;
  }
  return altered;
}

Plan make_plan(const Definition& definition, Tasks& tasks) {
  Plan plan;
  plan.gauge = no_columns(definition.free_size());
  if (definition.null_space) pin_null_space(plan, definition, tasks);
  Anchors anchors = find_anchors(definition, tasks);
  plan.alterations.pins = merge_pins(std::move(anchors.pins), plan.alterations.pins);
  plan.offset = anchors.offset;
  Plan layered = plan;
  form_groups(plan, definition, false, tasks);
  if (total_width(plan, definition) <= narrow_width) return plan;

  layered.alterations.hubs = find_hubs(*definition.precision);
  form_groups(layered, definition, true, tasks);
  return total_width(layered, definition) < total_width(plan, definition) ? std::move(layered)
                                                                          : std::move(plan);
}

bool pin_weak_pivots(Plan& plan, const Definition& definition, std::span<const double> pivots) {
  const Diagonal diagonal(*definition.precision);
  Buffer<Node> weak;
  for (Node j = 0; j < definition.free_size(); ++j) {
    if (pivots[j] <= weak_fraction * diagonal[j]) weak.push_back(j);
  }
  std::ranges::stable_sort(weak, {},
                           [&](Node j) { return pivots[j] > 0 ? pivots[j] / diagonal[j] : 0; });
  return pin_nodes(plan, definition, weak);
}

bool pin_nodes(Plan& plan, const Definition& definition, std::span<const Node> nodes) {
  if (nodes.empty()) return false;
  std::vector<Pin>& pins = plan.alterations.pins;
  const std::size_t before = pins.size();
  std::vector<bool> is_pinned(definition.free_size());
  for (const Pin pin : pins) is_pinned[pin.node] = true;
  Buffer<Index> surplus = local_counts(plan, definition, -1);
  Diagonal diagonal(*definition.precision);
  for (const Node node : nodes) {
    Index& count = surplus[plan.groups->part_of(node)];
    if (is_pinned[node] || count >= most_searching_pins) continue;
    pins.push_back(diagonal.pin(node));
    ++count;
  }
  return pins.size() > before;
}

}  // namespace gmrf
