#include "gmrf/solver/cholesky.hpp"

#include <limits>

#include "bindings/c/boundary.hpp"

using namespace gmrf;
using namespace gmrf::c;

struct gmrf_cholesky {
  Indexing indexing;
  SymmetricView pattern;  ///< Owns its indices, which count from 0.
  Cholesky factor;

  [[nodiscard]] Index size() const { return pattern.matrix.rows; }
};

namespace {

/// Entry (i, j) of a matrix in sorted columns, or NaN if there is none.
double entry_of(const SparseView& matrix, Index i, Index j) {
  Index first = matrix.starts[j];
  for (Index last = matrix.starts[j + 1]; first < last;) {
    const Index middle = (first + last) / 2;
    if (matrix.indices[middle] == i) return matrix.values[middle];
    if (matrix.indices[middle] < i) {
      first = middle + 1;
    } else {
      last = middle;
    }
  }
  return std::numeric_limits<double>::quiet_NaN();
}

}  // namespace

gmrf_status gmrf_cholesky_create(const gmrf_matrix* pattern, const gmrf_options* options,
                                 gmrf_cholesky** result) {
  return create(options, result, [&](Indexing indexing, const Options& settings) {
    SymmetricView view = pattern_of(pattern, indexing, "the pattern");
    for (IndexView* indices : {&view.matrix.starts, &view.matrix.indices}) {
      if (!indices->owner) *indices = copy_of(*indices);
    }
    return new gmrf_cholesky{indexing, view, Cholesky(Analysis(view, settings))};
  });
}

void gmrf_cholesky_free(gmrf_cholesky* cholesky) { delete cholesky; }

gmrf_status gmrf_cholesky_factor(gmrf_cholesky* cholesky, const double* values,
                                 const double* shift) {
  return with_handle(cholesky, [&](gmrf_cholesky& self) {
    SymmetricView precision = self.pattern;
    precision.matrix.values =
        required(values, "the array of values", precision.matrix.indices.size);
    self.factor.refactor(
        precision, shift != nullptr ? Shift(vector_of(shift, self.size(), "the shift")) : Shift());
  });
}

gmrf_status gmrf_cholesky_solve(const gmrf_cholesky* cholesky, int64_t columns,
                                double* right_hand_sides) {
  return with_handle(cholesky, [&](const gmrf_cholesky& self) {
    self.factor.solve_in_place(
        span_of(right_hand_sides, self.size(), columns, "the right-hand side"));
  });
}

gmrf_status gmrf_cholesky_log_determinant(const gmrf_cholesky* cholesky, double* result) {
  return with_handle(cholesky, [&](const gmrf_cholesky& self) {
    *required(result, "the result") = self.factor.log_determinant();
  });
}

gmrf_status gmrf_cholesky_inverse_diagonal(const gmrf_cholesky* cholesky, double* result) {
  return with_handle(cholesky, [&](const gmrf_cholesky& self) {
    self.factor.inverse_diagonal(span_of(result, self.size(), 1, "the result"));
  });
}

gmrf_status gmrf_cholesky_selected_inverse(const gmrf_cholesky* cholesky, double* result) {
  return with_handle(cholesky, [&](const gmrf_cholesky& self) {
    const SparseView& pattern = self.pattern.matrix;
    required(result, "the result", pattern.indices.size);
    // The inverse is symmetric, so the caller's layout does not matter.
    const SparseView inverse = self.factor.selected_inverse_view();
    for (Index j = 0; j < self.size(); ++j) {
      for (Index e = pattern.starts[j]; e < pattern.starts[j + 1]; ++e) {
        result[e] = entry_of(inverse, pattern.indices[e], j);
      }
    }
  });
}
