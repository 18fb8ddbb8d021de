#include "distributed/petsc.hpp"

#include <stdexcept>

#include "support/random.hpp"

namespace gmrf::distributed {
namespace {

template <class Object, class Ask>
OwnedRows range_from(Object object, Ask ask) {
  PetscInt first = 0;
  PetscInt end = 0;
  check(ask(object, &first, &end));
  return {first, end - first};
}

}  // namespace

void check(PetscErrorCode code) {
  if (code == 0) return;
  const char* kind = nullptr;
  char* detail = nullptr;
  PetscErrorMessage(code, &kind, &detail);
  const char* text = detail != nullptr && *detail != '\0' ? detail : kind;
  throw std::runtime_error(std::string("PETSc: ") + (text != nullptr ? text : "an unknown error"));
}

OwnedRows own_rows(Mat matrix) { return range_from(matrix, MatGetOwnershipRange); }
OwnedRows own_rows(Vec vector) { return range_from(vector, VecGetOwnershipRange); }
OwnedRows own_columns(Mat matrix) { return range_from(matrix, MatGetOwnershipRangeColumn); }

PetscInt row_count(Mat matrix) {
  PetscInt rows = 0;
  check(MatGetSize(matrix, &rows, nullptr));
  return rows;
}

PetscInt column_count(Mat matrix) {
  PetscInt columns = 0;
  check(MatGetSize(matrix, nullptr, &columns));
  return columns;
}

double entry_count(Mat matrix) {
  MatInfo info;
  check(MatGetInfo(matrix, MAT_GLOBAL_SUM, &info));
  return info.nz_used;
}

PetscInt even_share(const Ranks& ranks, PetscInt size) {
  PetscInt share = PETSC_DECIDE;
  check(PetscSplitOwnership(ranks, &share, &size));
  return share;
}

void for_each_row(Mat matrix, FunctionRef<void(const Row&)> visit) {
  const OwnedRows own = own_rows(matrix);
  for (PetscInt local = 0; local < own.size; ++local) {
    const PetscInt row = own.first + local;
    PetscInt count = 0;
    const PetscInt* columns = nullptr;
    const double* values = nullptr;
    check(MatGetRow(matrix, row, &count, &columns, &values));
    try {
      visit({row, local, {columns, columns + count}, values});
    } catch (...) {
      MatRestoreRow(matrix, row, &count, &columns, &values);
      throw;
    }
    check(MatRestoreRow(matrix, row, &count, &columns, &values));
  }
}

Handle<Vec> zeros(Mat matrix) {
  Handle<Vec> result;
  check(MatCreateVecs(matrix, nullptr, result.receive()));
  return result;
}

Handle<Vec> copy_of(Vec vector) {
  Handle<Vec> result;
  check(VecDuplicate(vector, result.receive()));
  check(VecCopy(vector, result));
  return result;
}

Handle<Vec> diagonal_of(Mat matrix) {
  Handle<Vec> result = zeros(matrix);
  check(MatGetDiagonal(matrix, result));
  return result;
}

Handle<Vec> times(Mat matrix, Vec vector) {
  Handle<Vec> result = zeros(matrix);
  check(MatMult(matrix, vector, result));
  return result;
}

Handle<Vec> transpose_times(Mat matrix, Vec vector) {
  Handle<Vec> result;
  check(MatCreateVecs(matrix, result.receive(), nullptr));
  check(MatMultTranspose(matrix, vector, result));
  return result;
}

double dot(Vec first, Vec second) {
  double result = 0;
  check(VecDot(first, second, &result));
  return result;
}

Handle<Vec> normals(Mat matrix, std::uint64_t key, Index stream) {
  Handle<Vec> result = zeros(matrix);
  fill_normals(key, stream, own_rows(matrix).first, Writing(result));
  return result;
}

Handle<Mat> assemble(const Ranks& ranks, PetscInt rows, PetscInt columns, Coordinates entries) {
  Handle<Mat> matrix;
  check(MatCreate(ranks, matrix.receive()));
  check(MatSetSizes(matrix, rows, columns, PETSC_DETERMINE, PETSC_DETERMINE));
  check(MatSetType(matrix, MATAIJ));
  check(MatSetPreallocationCOO(matrix, std::ssize(entries.values), entries.rows.data(),
                               entries.columns.data()));
  check(MatSetValuesCOO(matrix, entries.values.data(), ADD_VALUES));
  entries = {};
  return copy_of(matrix);  // The copy is without the maps for assembling again.
}

Handle<Mat> copy_of(Mat matrix) {
  Handle<Mat> result;
  check(MatDuplicate(matrix, MAT_COPY_VALUES, result.receive()));
  return result;
}

Handle<Mat> product(Mat left, Mat right) {
  Handle<Mat> result;
  check(MatMatMult(left, right, MAT_INITIAL_MATRIX, PETSC_DEFAULT, result.receive()));
  check(MatProductClear(result));
  return result;
}

Handle<Mat> transpose_of(Mat matrix) {
  Handle<Mat> result;
  check(MatTranspose(matrix, MAT_INITIAL_MATRIX, result.receive()));
  return result;
}

Handle<Mat> projected(Mat matrix, Mat projection) {
  Handle<Mat> result;
  check(MatPtAP(matrix, projection, MAT_INITIAL_MATRIX, 1.0, result.receive()));
  check(MatProductClear(result));
  return result;
}

Handle<Mat> plus_diagonal(Mat matrix, Vec diagonal) {
  const OwnedRows own = own_rows(matrix);
  Coordinates entries;
  const Reading values(diagonal);
  for (PetscInt i = 0; i < own.size; ++i) entries.add(own.first + i, own.first + i, values[i]);
  Handle<Mat> sum = assemble(Ranks::of(matrix), own.size, own.size, std::move(entries));
  check(MatAXPY(sum, 1, matrix, DIFFERENT_NONZERO_PATTERN));
  return sum;
}

Handle<PetscSF> links_to_owners(Mat matrix, std::span<const PetscInt> rows) {
  PetscLayout layout = nullptr;
  check(MatGetLayouts(matrix, &layout, nullptr));
  Handle<PetscSF> links;
  check(PetscSFCreate(Ranks::of(matrix), links.receive()));
  check(PetscSFSetGraphLayout(links, layout, static_cast<PetscInt>(rows.size()), nullptr,
                              PETSC_COPY_VALUES, rows.data()));
  return links;
}

void send_to_owners(PetscSF links, const double* values, MPI_Op operation, Vec result) {
  const Writing places(result);
  check(PetscSFReduceBegin(links, MPIU_REAL, values, places.data(), operation));
  check(PetscSFReduceEnd(links, MPIU_REAL, values, places.data(), operation));
}

}  // namespace gmrf::distributed
