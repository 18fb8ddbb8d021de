// What the files of this folder share. No other folder may include it.
#pragma once

#include <cholmod.h>

#include <cstdint>
#include <span>

#include "sparse/matrix.hpp"

namespace gmrf {

/// Owns a cholmod_common for the 64-bit interface, set to print nothing. For one thread at a time.
class CholmodSession {
 public:
  CholmodSession();
  ~CholmodSession();
  CholmodSession(const CholmodSession&) = delete;
  CholmodSession& operator=(const CholmodSession&) = delete;

  [[nodiscard]] cholmod_common* common() { return &common_; }

  /// Turns a failure of the last call into std::bad_alloc, or an Error that names `step`.
  void check(const char* step) const;

 private:
  cholmod_common common_{};
};

/// The upper triangle of Λ(order, order), in CHOLMOD's form.
class UpperTriangle {
 public:
  /// `values` may be null, for a pattern alone.
  UpperTriangle(const Pattern& pattern, const double* values, std::span<const Node> order);
  UpperTriangle(const UpperTriangle&) = delete;
  UpperTriangle& operator=(const UpperTriangle&) = delete;

  [[nodiscard]] cholmod_sparse* matrix() { return &matrix_; }

 private:
  Buffer<std::int64_t> starts_;
  Buffer<std::int64_t> rows_;
  Buffer<double> values_;
  cholmod_sparse matrix_{};
};

}  // namespace gmrf
