#pragma once

#include <memory>

#include "gmrf/sparse/views.hpp"
#include "gmrf/support/options.hpp"

namespace gmrf {

struct Structure;

/// What can be known about a Cholesky factorisation from the pattern alone: the ordering, the
/// factor's structure and its cost. Immutable, cheap to copy and safe to share between threads.
class GMRF_API Analysis {
 public:
  /// Values are not read: a stored zero is part of the pattern, and so is the whole diagonal.
  /// @throws InvalidInput if the matrix is not square or an index is out of range.
  explicit Analysis(const SymmetricView& pattern, const Options& options = {},
                    const Progress& progress = {});

  /// The same with the caller's ordering: order[k] is the k-th node to be eliminated.
  /// @throws InvalidInput if `order` does not list every node once.
  Analysis(const SymmetricView& pattern, const NodeSpan& order, const Options& options = {},
           const Progress& progress = {});

  /// For the library's own use.
  Analysis(std::shared_ptr<const Structure> structure, const Options& options);

  [[nodiscard]] Index size() const;
  /// The entries of L on and below the diagonal, with the zeros that its dense blocks hold.
  [[nodiscard]] Index factor_nonzeros() const;
  /// The floating-point operations of one factorisation. All variances take twice as many.
  [[nodiscard]] double flops() const;
  /// The bytes that a factorisation, a solve and all variances will hold at their peak.
  [[nodiscard]] double peak_memory() const;
  [[nodiscard]] const Options& options() const { return options_; }

  /// For the library's own use.
  [[nodiscard]] const std::shared_ptr<const Structure>& structure() const { return structure_; }

 private:
  std::shared_ptr<const Structure> structure_;
  Options options_;
};

}  // namespace gmrf
