#include "fields.hpp"

#include "common/random_fields.hpp"
#include "support/random.hpp"

namespace gmrf::testing {
namespace {

using namespace distributed;

struct Petsc {
  Petsc() { check(PetscInitializeNoArguments()); }
  ~Petsc() { PetscFinalize(); }
};

}  // namespace

BOOST_TEST_GLOBAL_FIXTURE(Petsc);

Ranks world() { return Ranks(PETSC_COMM_WORLD); }

Matrix lattice(int side, int dimensions, double shift) {
  return laplacian(grid_graph(side, dimensions > 1 ? side : 1, dimensions > 2 ? side : 1), 1,
                   shift);
}

Matrix gram(const Matrix& root) { return root.transpose() * root; }

Vector random_normals(Index size, std::uint64_t seed) {
  Vector values(size);
  fill_normals(seed, 0, 0, {values.data(), values.data() + size});
  return values;
}

std::vector<Index> every(Index step, Index size, Index first) {
  std::vector<Index> nodes;
  for (Index node = first; node < size; node += step) nodes.push_back(node);
  return nodes;
}

Handle<Mat> spread(const Matrix& matrix, MPI_Comm ranks) {
  const Ranks group(ranks);
  Coordinates entries;
  for (int j = group.rank(); j < matrix.cols(); j += group.count()) {
    for (Matrix::InnerIterator entry(matrix, j); entry; ++entry) {
      entries.add(entry.index(), j, entry.value());
    }
  }
  return assemble(group, even_share(group, matrix.rows()), even_share(group, matrix.cols()),
                  std::move(entries));
}

Handle<Vec> spread(const Vector& vector, MPI_Comm ranks) {
  Handle<Vec> result;
  check(VecCreateMPI(ranks, PETSC_DECIDE, vector.size(), result.receive()));
  const OwnedRows own = own_rows(result);
  std::copy_n(vector.data() + own.first, own.size, Writing(result).begin());
  return result;
}

Vector gathered(Vec vector) {
  Handle<VecScatter> scatter;
  Handle<Vec> whole;
  check(VecScatterCreateToAll(vector, scatter.receive(), whole.receive()));
  check(VecScatterBegin(scatter, vector, whole, INSERT_VALUES, SCATTER_FORWARD));
  check(VecScatterEnd(scatter, vector, whole, INSERT_VALUES, SCATTER_FORWARD));
  const Reading values(whole);
  return Eigen::Map<const Vector>(values.data(), std::ssize(values));
}

double relative_difference(const Vector& actual, const Vector& expected) {
  return (actual - expected).cwiseAbs().maxCoeff<Eigen::PropagateNaN>() /
         expected.cwiseAbs().maxCoeff();
}

}  // namespace gmrf::testing
