// PETSc's vectors and matrices with exceptions, scopes and return values.
#pragma once

#include <petscmat.h>
#include <petscsf.h>

#include <cstdint>
#include <span>
#include <type_traits>

#include "distributed/ranks.hpp"
#include "gmrf/distributed/handle.hpp"
#include "support/memory.hpp"

namespace gmrf::distributed {

static_assert(std::is_same_v<PetscScalar, double>, "gmrf needs PETSc with real double scalars");

/// @throws std::runtime_error with PETSc's message, unless `code` means success.
void check(PetscErrorCode code);

/// The rows that a rank owns.
struct OwnedRows {
  PetscInt first = 0;
  PetscInt size = 0;

  [[nodiscard]] bool contains(PetscInt row) const { return row >= first && row - first < size; }
  bool operator==(const OwnedRows&) const = default;
};

[[nodiscard]] OwnedRows own_rows(Mat matrix);
[[nodiscard]] OwnedRows own_rows(Vec vector);
[[nodiscard]] OwnedRows own_columns(Mat matrix);
[[nodiscard]] PetscInt row_count(Mat matrix);
[[nodiscard]] PetscInt column_count(Mat matrix);
/// Over all ranks.
[[nodiscard]] double entry_count(Mat matrix);

/// This rank's part of `size` rows that are spread evenly.
[[nodiscard]] PetscInt even_share(const Ranks& ranks, PetscInt size);

/// This rank's entries of a vector, for the length of a scope.
template <class Value>
class Entries : public std::span<Value> {
 public:
  explicit Entries(Vec vector) : vector_(vector) {
    if constexpr (std::is_const_v<Value>) {
      check(VecGetArrayRead(vector, &array_));
    } else {
      check(VecGetArray(vector, &array_));
    }
    std::span<Value>::operator=(std::span<Value>(array_, own_rows(vector).size));
  }
  Entries(const Entries&) = delete;
  Entries& operator=(const Entries&) = delete;
  ~Entries() {
    if constexpr (std::is_const_v<Value>) {
      VecRestoreArrayRead(vector_, &array_);
    } else {
      VecRestoreArray(vector_, &array_);
    }
  }

 private:
  Vec vector_;
  Value* array_ = nullptr;
};

using Reading = Entries<const double>;
using Writing = Entries<double>;

/// A row of a matrix, in global numbers.
struct Row {
  PetscInt number;
  PetscInt local;  ///< Its place among this rank's rows.
  std::span<const PetscInt> columns;
  const double* values;
};

/// Visits this rank's rows in order.
void for_each_row(Mat matrix, FunctionRef<void(const Row&)> visit);

/// Zeros, laid out like the rows of `matrix`.
[[nodiscard]] Handle<Vec> zeros(Mat matrix);
[[nodiscard]] Handle<Vec> copy_of(Vec vector);
[[nodiscard]] Handle<Vec> diagonal_of(Mat matrix);
[[nodiscard]] Handle<Vec> times(Mat matrix, Vec vector);
[[nodiscard]] Handle<Vec> transpose_times(Mat matrix, Vec vector);
[[nodiscard]] double dot(Vec first, Vec second);

/// Standard normals keyed by global row, laid out like the rows of `matrix`.
[[nodiscard]] Handle<Vec> normals(Mat matrix, std::uint64_t key, Index stream = 0);

/// Entries of any rows, in global numbers. Repeated ones add up.
struct Coordinates {
  Buffer<PetscInt> rows;
  Buffer<PetscInt> columns;
  Buffer<double> values;

  void add(PetscInt row, PetscInt column, double value) {
    rows.push_back(row);
    columns.push_back(column);
    values.push_back(value);
  }
};

/// The matrix of all ranks' entries, of which this rank owns so many rows and columns.
[[nodiscard]] Handle<Mat> assemble(const Ranks& ranks, PetscInt rows, PetscInt columns,
                                   Coordinates entries);

[[nodiscard]] Handle<Mat> copy_of(Mat matrix);
[[nodiscard]] Handle<Mat> product(Mat left, Mat right);
[[nodiscard]] Handle<Mat> transpose_of(Mat matrix);
/// PᵀAP.
[[nodiscard]] Handle<Mat> projected(Mat matrix, Mat projection);
/// A + diag(d), whether or not A stores its diagonal.
[[nodiscard]] Handle<Mat> plus_diagonal(Mat matrix, Vec diagonal);

/// Links each of `rows`, in global numbers, to its place on the rank that owns it in `matrix`.
[[nodiscard]] Handle<PetscSF> links_to_owners(Mat matrix, std::span<const PetscInt> rows);

/// Combines each of `values`, one for each link, into its place in `result`.
void send_to_owners(PetscSF links, const double* values, MPI_Op operation, Vec result);

}  // namespace gmrf::distributed
