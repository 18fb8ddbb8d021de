#include "distributed/territory.hpp"

#include <algorithm>

namespace gmrf::distributed {
namespace {

/// A hub has more neighbours than both this number and this multiple of the mean.
constexpr double least_hub_degree = 200;
constexpr double hub_multiple = 10;

/// Any rows of `matrix`, ascending, as a matrix on this rank alone with global columns.
Handle<Mat> fetch_rows(Mat matrix, std::span<const PetscInt> rows) {
  Handle<IS> wanted;
  Handle<IS> everything;
  check(ISCreateGeneral(PETSC_COMM_SELF, static_cast<PetscInt>(rows.size()), rows.data(),
                        PETSC_COPY_VALUES, wanted.receive()));
  check(ISCreateStride(PETSC_COMM_SELF, column_count(matrix), 0, 1, everything.receive()));
  check(ISSetIdentity(everything));  // so that PETSc lists no columns
  const IS row_set = wanted;
  const IS column_set = everything;
  Mat* parts = nullptr;
  check(MatCreateSubMatrices(matrix, 1, &row_set, &column_set, MAT_INITIAL_MATRIX, &parts));
  Handle<Mat> result(parts[0]);
  check(MatDestroySubMatrices(1, &parts));
  return result;
}

}  // namespace

Territory::Territory(Mat matrix)
    : matrix_(matrix),
      ranks_(Ranks::of(matrix)),
      own_(own_rows(matrix)),
      hub_degree_(
          std::max(least_hub_degree, hub_multiple * entry_count(matrix) / row_count(matrix))) {
  append(matrix);
}

void Territory::append(Mat rows) {
  Buffer<PetscInt> layer;
  std::size_t entries = values_.size();
  for_each_row(rows, [&](const Row& row) {
    if (row.columns.size() > hub_degree_) return;
    entries += row.columns.size();
    for (const PetscInt column : row.columns) {
      if (!own_.contains(column) && ghost_numbers_.emplace(column, 0).second) {
        layer.push_back(column);
      }
    }
  });
  std::ranges::sort(layer);
  for (const PetscInt ghost : layer) {
    ghost_numbers_[ghost] = size();
    ghosts_.push_back(ghost);
  }
  if (entries > values_.capacity()) {
    // Room for the layers to come, which costs nothing until it is touched.
    neighbours_.reserve(2 * entries);
    values_.reserve(2 * entries);
  }
  for_each_row(rows, [&](const Row& row) {
    if (row.columns.size() <= hub_degree_) {
      for (const PetscInt column : row.columns) {
        neighbours_.push_back(own_.contains(column) ? static_cast<Node>(column - own_.first)
                                                    : ghost_numbers_[column]);
      }
      values_.insert(values_.end(), row.values, row.values + row.columns.size());
    }
    starts_.push_back(std::ssize(values_));
  });
  links_ = {};
}

void Territory::deepen(int steps) {
  for (; depth_ < steps; ++depth_) {
    const auto last_layer = std::span(ghosts_).subspan(starts_.size() - 1 - own());
    if (ranks_.any(!last_layer.empty())) append(fetch_rows(matrix_, last_layer));
  }
}

void Territory::fill_ghosts(Buffer<float>& values) {
  if (links_ == nullptr) links_ = links_to_owners(matrix_, ghosts_);
  values.resize(size());
  check(PetscSFBcastBegin(links_, MPI_FLOAT, values.data(), values.data() + own(), MPI_REPLACE));
  check(PetscSFBcastEnd(links_, MPI_FLOAT, values.data(), values.data() + own(), MPI_REPLACE));
}

}  // namespace gmrf::distributed
