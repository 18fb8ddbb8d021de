#include "distributed/system.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gmrf::distributed {
namespace {

/// Nodes are moved between ranks if more than this share of the entries join different ranks, as
/// with shuffled numbers or slabs a few nodes thick. Halos would otherwise outweigh the ranks.
constexpr double most_crossing_entries = 0.1;

/// They are also moved if the fixes leave one rank this many times its share of the free nodes.
constexpr double most_imbalance = 1.5;

/// With fewer free nodes for each rank, their placement does not matter.
constexpr double least_nodes_to_move = 500;

Handle<Mat> whole_precision(const Definition& field) {
  Handle<Mat> precision = plus_diagonal(field.prior, field.weights);
  for (const Handle<Mat>& design : field.designs) {
    check(MatAXPY(precision, 1, product(transpose_of(design), design), DIFFERENT_NONZERO_PATTERN));
  }
  return precision;
}

/// Leaves each free node on its rank.
Handle<Mat> select_free_nodes(const Definition& field) {
  const Ranks ranks = Ranks::of(field.prior);
  const OwnedRows own = own_rows(field.prior);
  const Reading fixes(field.fixes);
  const Index count = std::ranges::count_if(fixes, [](double value) { return std::isnan(value); });
  const std::vector<Index> counts = ranks.gather(count);
  auto next = static_cast<PetscInt>(std::reduce(counts.begin(), counts.begin() + ranks.rank()));
  Coordinates entries;
  for (PetscInt i = 0; i < own.size; ++i) {
    if (std::isnan(fixes[i])) entries.add(own.first + i, next++, 1);
  }
  return assemble(ranks, own.size, static_cast<PetscInt>(count), std::move(entries));
}

bool is_badly_spread(Mat matrix) {
  const Ranks ranks = Ranks::of(matrix);
  const double share = static_cast<double>(row_count(matrix)) / ranks.count();
  if (ranks.count() == 1 || share < least_nodes_to_move) return false;
  const OwnedRows own = own_rows(matrix);
  double crossing = 0;
  for_each_row(matrix, [&](const Row& row) {
    crossing += std::ranges::count_if(row.columns, [&](PetscInt j) { return !own.contains(j); });
  });
  const bool is_tangled = ranks.sum(crossing) > most_crossing_entries * entry_count(matrix);
  return ranks.maximum(own.size) > most_imbalance * share || is_tangled;
}

/// The permutation that gives each rank one part of the graph.
Handle<Mat> partition(Mat matrix, const std::string& prefix) {
  const Ranks ranks = Ranks::of(matrix);
  Handle<MatPartitioning> partitioning;
  check(MatPartitioningCreate(ranks, partitioning.receive()));
  check(PetscObjectSetOptionsPrefix(partitioning.base(), prefix.c_str()));
  check(MatPartitioningSetAdjacency(partitioning, matrix));
  check(MatPartitioningSetFromOptions(partitioning));
  Handle<IS> destinations;
  Handle<IS> numbering;
  check(MatPartitioningApply(partitioning, destinations.receive()));
  check(ISPartitioningToNumbering(destinations, numbering.receive()));
  std::vector<PetscInt> counts(ranks.count());
  check(ISPartitioningCount(destinations, ranks.count(), counts.data()));

  const OwnedRows own = own_rows(matrix);
  const PetscInt* numbers = nullptr;
  check(ISGetIndices(numbering, &numbers));
  Coordinates entries;
  for (PetscInt i = 0; i < own.size; ++i) entries.add(own.first + i, numbers[i], 1);
  check(ISRestoreIndices(numbering, &numbers));
  return assemble(ranks, own.size, counts[ranks.rank()], std::move(entries));
}

/// linear − Λδ, where δ is fixes − centre at the fixed nodes and 0 elsewhere.
Handle<Vec> linear_given_fixes(const Definition& field, Mat precision) {
  const Handle<Vec> shift = copy_of(field.centre);
  check(VecAXPY(shift, -1, field.fixes));
  std::ranges::replace_if(Writing(shift), [](double value) { return std::isnan(value); }, 0.0);
  Handle<Vec> linear = times(precision, shift);
  check(VecAXPY(linear, 1, field.linear));
  return linear;
}

}  // namespace

System build_system(const Definition& field) {
  System system{select_free_nodes(field), whole_precision(field), {}};
  const Handle<Vec> linear = linear_given_fixes(field, system.matrix);
  if (column_count(system.placement) < row_count(system.placement)) {
    system.matrix = projected(system.matrix, system.placement);
  }
  if (is_badly_spread(system.matrix)) {
    const Handle<Mat> move = partition(system.matrix, field.settings.prefix);
    system.matrix = projected(system.matrix, move);
    system.placement = product(system.placement, move);
  }
  system.linear = transpose_times(system.placement, linear);
  return system;
}

}  // namespace gmrf::distributed
