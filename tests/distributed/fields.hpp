// Small fields that every rank holds whole, as the exact path's input and spread over the ranks.
#pragma once

#include <Eigen/SparseCore>
#include <boost/test/unit_test.hpp>

#include "distributed/petsc.hpp"
#include "gmrf/distributed/field.hpp"
#include "gmrf/field/field.hpp"

namespace gmrf::testing {

using Matrix = Eigen::SparseMatrix<double>;
using Vector = Eigen::VectorXd;

[[nodiscard]] distributed::Ranks world();

/// Sets one of PETSc's options for a scope.
struct PetscOption {
  PetscOption(const char* option, const char* value) : name(option) {
    PetscOptionsSetValue(nullptr, name, value);
  }
  ~PetscOption() { PetscOptionsClearValue(nullptr, name); }
  const char* name;
};

/// The graph Laplacian of a lattice with free edges, plus `shift` on the diagonal.
[[nodiscard]] Matrix lattice(int side, int dimensions, double shift);
[[nodiscard]] Matrix gram(const Matrix& root);
[[nodiscard]] Vector random_normals(Index size, std::uint64_t seed);

/// Every `step`-th node, from `first` to below `size`.
[[nodiscard]] std::vector<Index> every(Index step, Index size, Index first = 0);

[[nodiscard]] Handle<Mat> spread(const Matrix& matrix, MPI_Comm ranks = PETSC_COMM_WORLD);
[[nodiscard]] Handle<Vec> spread(const Vector& vector, MPI_Comm ranks = PETSC_COMM_WORLD);
[[nodiscard]] Vector gathered(Vec vector);

/// This rank's part of a list, dealt out like cards, so that most nodes belong to other ranks.
template <class List>
[[nodiscard]] auto dealt(const List& list) {
  std::vector<typename List::value_type> part;
  for (Index k = world().rank(); k < std::ssize(list); k += world().count()) {
    part.push_back(list[k]);
  }
  return part;
}

/// The largest difference over the largest expected value.
[[nodiscard]] double relative_difference(const Vector& actual, const Vector& expected);

}  // namespace gmrf::testing
