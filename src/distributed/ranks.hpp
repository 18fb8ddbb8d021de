// What the ranks of a communicator do as one.
#pragma once

#include <petscmat.h>

#include <vector>

#include "gmrf/support/errors.hpp"
#include "support/function_ref.hpp"

namespace gmrf::distributed {

class Ranks {
 public:
  explicit Ranks(MPI_Comm communicator);

  /// Those that share `matrix`.
  [[nodiscard]] static Ranks of(Mat matrix) {
    return Ranks(PetscObjectComm(reinterpret_cast<PetscObject>(matrix)));
  }

  operator MPI_Comm() const { return communicator_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int count() const { return count_; }

  [[nodiscard]] double sum(double value) const { return reduce(value, MPI_SUM); }
  [[nodiscard]] double maximum(double value) const { return reduce(value, MPI_MAX); }
  [[nodiscard]] double minimum(double value) const { return reduce(value, MPI_MIN); }
  [[nodiscard]] bool any(bool value) const { return maximum(value ? 1 : 0) > 0; }

  /// Every rank's value, in order.
  [[nodiscard]] std::vector<Index> gather(Index value) const;

  /// Runs `work`, which must not communicate. If it throws on any rank, every rank throws the
  /// exception of the first: InvalidInput as such, and any other as an Error.
  void together(FunctionRef<void()> work) const;

 private:
  [[nodiscard]] double reduce(double value, MPI_Op operation) const;

  MPI_Comm communicator_;
  int rank_ = 0;
  int count_ = 1;
};

}  // namespace gmrf::distributed
