// The forms bᵀΛ⁻¹b: the variances of linear combinations. Those inside the fill cost one selected
// inversion together. The rest take whichever is cheaper, solves or a factor with more fill.
#include <cmath>

#include "solver/numeric/covariance.hpp"
#include "solver/numeric/placed_forms.hpp"
#include "solver/numeric/sweep.hpp"
#include "sparse/algebra.hpp"

namespace gmrf {
namespace {

/// The batches of solves from which the cost of all is estimated.
constexpr Index sampled_batches = 4;
/// A node is a hub if at least one in this many of the columns outside the fill has it.
constexpr Index columns_per_hub = 32;
/// Columns with up to this many nodes are never set apart for their width.
constexpr Index narrow_column = 32;
/// Wider ones are judged in classes, each this many times as wide as the next.
constexpr Index width_ratio = 4;
/// The cost of one term of the product BBᵀ.
constexpr double cost_per_term = 300;
/// The bytes for each entry of BBᵀ, which is held by itself and again in the augmented matrix.
constexpr double bytes_per_link = 2 * (sizeof(double) + sizeof(Node));

/// The cost of making and analysing the pattern that links the nodes of each column.
double linking_cost(const SparseMatrix& columns) {
  double terms = 0;
  for (Node k = 0; k < columns.columns(); ++k)
    terms += std::pow(columns.pattern->column(k).size(), 2);
  return cost_per_term * terms + analysis_cost_per_entry * least_outer_product_entries(columns);
}

}  // namespace

double Inverse::cost_by_paths(const SparseMatrix& columns) const {
  const Index batches = (columns.columns() + sides_per_sweep - 1) / sides_per_sweep;
  const Index samples = std::min(batches, sampled_batches);
  double cost = 0;
  for (Index sample = 0; sample < samples; ++sample) {
    const Index first = sample * batches / samples * sides_per_sweep;
    const Index last = std::min<Index>(first + sides_per_sweep, columns.columns());
    Paths paths(structure_);
    for (Index k = first; k < last; ++k) {
      for (const Node i : columns.pattern->column(k))
        paths.add(structure_.supernode_at[structure_.position[i]]);
    }
    double entries = 0;
    for (Index s = 0; s < std::ssize(structure_.supernodes); ++s) {
      if (!paths.has_supernode(s)) continue;
      const Supernode& supernode = structure_.supernodes[s];
      entries += dense::Front::columns_size(supernode.pivots, supernode.boundary());
    }
    cost += solve_cost_per_entry * entries * (last - first) + path_setup_cost_per_node * size_;
  }
  return samples == 0 ? 0 : cost * batches / samples;
}

void Inverse::forms_by_paths(const SparseMatrix& columns, std::span<const Node> which,
                             std::span<double> result) const {
  for (Index first = 0; first < std::ssize(which); first += sides_per_sweep) {
    const Index count = std::min(sides_per_sweep, std::ssize(which) - first);
    const std::span<const Node> batch = which.subspan(first, count);
    const Buffer<double> block =
        factor_.inverse_form(select_columns(columns, batch, tasks_), tasks_);
    for (Index k = 0; k < count; ++k) result[batch[k]] = block[k * (count + 1)];
  }
}

Buffer<Node> Inverse::hubs_of(const SparseMatrix& outside, double budget) const {
  Buffer<Node> uses(size_, 0);
  for (const Node i : outside.pattern->indices) ++uses[i];
  Buffer<Node> hubs;
  for (Node i = 0; i < size_; ++i) {
    if (uses[i] * columns_per_hub >= outside.columns()) hubs.push_back(i);
  }
  const double cost = solve_cost_per_entry * nonzeros_ * dense::padded(std::ssize(hubs));
  return std::ssize(hubs) <= sides_per_sweep && cost < budget ? hubs : Buffer<Node>();
}

// With b = r + h, where h is on the hubs, bᵀΛ⁻¹b = rᵀΛ⁻¹r + (b + r)ᵀΛ⁻¹h.
void Inverse::forms_around(std::span<const Node> hubs, const SparseMatrix& columns,
                           std::span<double> result) const {
  const Buffer<Node> places = positions_in(hubs, size_);
  const SparseMatrix rest =
      build_columns(size_, columns.columns(), tasks_, [&](Node k, const auto& emit) {
        for_column(columns, k, [&](Node i, double value) {
          if (places[i] < 0) emit(i, value);
        });
      });
  forms(rest, result);
  const Columns solved({}, size_, std::ssize(hubs), tasks_);
  for (Index c = 0; c < solved.columns; ++c) solved(hubs[c], c) = 1;
  factor_.solve(solved, tasks_);
  tasks_.for_ranges(columns.columns(), columns_per_task, [&](Index begin, Index end) {
    for (Index k = begin; k < end; ++k) {
      for_column(columns, k, [&](Node i, double value) {
        if (places[i] < 0) return;
        const double* column = solved.column(places[i]);
        result[k] += value * (dot(columns, k, column) + dot(rest, k, column));
      });
    }
  });
}

Buffer<Node> Inverse::too_wide(const SparseMatrix& columns, std::span<const Node> outside) const {
  const auto width = [&](Node k) { return std::ssize(columns.pattern->column(k)); };
  const Index widest = width(std::ranges::max(outside, {}, width));
  for (Index most = widest; most > narrow_column; most /= width_ratio) {
    Buffer<Node> wide;
    std::ranges::copy_if(outside, std::back_inserter(wide), [&](Node k) {
      return width(k) <= most && width(k) > std::max(most / width_ratio, narrow_column);
    });
    if (wide.empty()) continue;
    const SparseMatrix chosen = select_columns(columns, wide, tasks_);
    if (cost_by_paths(chosen) < linking_cost(chosen)) return wide;
  }
  return {};
}

std::unique_ptr<Factor> Inverse::linking(const SparseMatrix& columns, double budget) const {
  if (refactoring_cost() + linking_cost(columns) > budget ||
      bytes_per_link * least_outer_product_entries(columns) > memory_left(options_))
    return nullptr;
  SparseMatrix links = multiply(columns, transpose(columns), tasks_);
  std::ranges::fill(links.values, 0.0);
  return augmented(std::move(links), budget);
}

void Inverse::forms(const SparseMatrix& columns, std::span<double> result) const {
  if (columns.values.empty()) return static_cast<void>(std::ranges::fill(result, 0.0));
  if (cost_by_paths(columns) <= flops_)
    return forms_by_paths(columns, first_nodes(columns.columns()), result);
  const PlacedForms placed(factor_, columns, tasks_);
  if (placed.outside().empty())
    return forms_by_paths(columns, placed.evaluate(result, tasks_), result);

  const SparseMatrix outside = select_columns(columns, placed.outside(), tasks_);
  const double solving = cost_by_paths(outside);
  if (const Buffer<Node> hubs = hubs_of(outside, solving); !hubs.empty())
    return forms_around(hubs, columns, result);
  if (const Buffer<Node> wide = too_wide(columns, placed.outside()); !wide.empty()) {
    const Buffer<Node> rest = left_out(positions_in(wide, columns.columns()));
    Buffer<double> values(rest.size());
    forms(select_columns(columns, rest, tasks_), values);
    for (std::size_t k = 0; k < rest.size(); ++k) result[rest[k]] = values[k];
    return forms_by_paths(columns, wide, result);
  }
  // The new factor has its own ordering, so columns inside the old fill must join its pattern too.
  const std::unique_ptr<Factor> wider = linking(placed.sorted(), solving);
  forms_by_paths(columns,
                 wider ? PlacedForms(*wider, columns, tasks_).evaluate(result, tasks_)
                       : placed.evaluate(result, tasks_),
                 result);
}

}  // namespace gmrf
