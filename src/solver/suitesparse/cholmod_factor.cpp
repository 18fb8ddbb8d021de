#include "solver/suitesparse/cholmod_factor.hpp"

#include <cmath>
#include <memory>
#include <thread>

#include "solver/suitesparse/session.hpp"
#include "support/forks.hpp"

namespace gmrf {
namespace {

/// Visits the columns of either kind of factor as they are stored, zeros included.
void visit_stored(const cholmod_factor& factor, ColumnVisitor visit) {
  const auto integers = [](const void* array) { return static_cast<const std::int64_t*>(array); };
  const auto* values = static_cast<const double*>(factor.x);
  if (factor.is_super == 0) {
    for (Node j = 0; j < static_cast<Node>(factor.n); ++j) {
      const std::int64_t start = integers(factor.p)[j];
      const std::int64_t* rows = integers(factor.i) + start;
      visit(j, {rows, rows + integers(factor.nz)[j]}, values + start);
    }
    return;
  }
  for (std::size_t s = 0; s < factor.nsuper; ++s) {
    const std::int64_t first = integers(factor.super)[s];
    const std::int64_t* rows = integers(factor.s) + integers(factor.pi)[s];
    const std::int64_t height = integers(factor.pi)[s + 1] - integers(factor.pi)[s];
    for (std::int64_t k = 0; first + k < integers(factor.super)[s + 1]; ++k) {
      visit(static_cast<Node>(first + k), {rows + k, rows + height},
            values + integers(factor.px)[s] + k * height + k);
    }
  }
}

/// CHOLMOD notices a negative pivot but lets NaN through.
bool has_sound_pivots(const cholmod_factor& factor) {
  if (factor.minor < factor.n) return false;
  bool sound = true;
  visit_stored(factor, [&](Node, std::span<const std::int64_t>, const double* values) {
    sound = sound && values[0] > 0 && std::isfinite(values[0]);
  });
  return sound;
}

void visit_nonzeros(const cholmod_factor& factor, ColumnVisitor visit) {
  Buffer<std::int64_t> kept_rows(factor.n);
  Buffer<double> kept_values(factor.n);
  visit_stored(factor, [&](Node column, std::span<const std::int64_t> rows, const double* values) {
    std::size_t count = 0;
    for (std::size_t k = 0; k < rows.size(); ++k) {
      kept_rows[count] = rows[k];
      kept_values[count] = values[k];
      count += values[k] != 0 ? 1 : 0;
    }
    visit(column, {kept_rows.data(), count}, kept_values.data());
  });
}

}  // namespace

bool cholmod_factorise(const Pattern& pattern, const double* values, std::span<const Node> order,
                       [[maybe_unused]] int threads, ColumnVisitor visit) {
  if (order.empty()) return true;
  CholmodSession session;
  cholmod_common* common = session.common();
  common->nmethods = 1;
  common->method[0].ordering = CHOLMOD_NATURAL;
  common->postorder = 0;
  common->supernodal = CHOLMOD_AUTO;
  common->final_ll = 1;
  common->quick_return_if_not_posdef = 1;
#if CHOLMOD_MAIN_VERSION >= 4
  common->nthreads_max = threads;
#endif

  UpperTriangle triangle(pattern, values, order);
  const auto release = [common](cholmod_factor* factor) { cholmod_l_free_factor(&factor, common); };
  const std::unique_ptr<cholmod_factor, decltype(release)> factor(
      cholmod_l_analyze(triangle.matrix(), common), release);
  session.check("the symbolic factorisation");
  // A simplicial factor stores a row index with each value.
  const double words = factor->is_super != 0 ? factor->xsize + factor->maxcsize : 2 * common->lnz;
  require_memory("CHOLMOD's factorisation", sizeof(double) * (words + pattern.entries()));
  // GNU OpenMP keeps a team of workers for each thread that uses it, and waits for them for ever
  // after a fork. A new thread has no such team, and leaves none behind.
  std::thread([&] {
    const ForkGuard guard;  // The BLAS has locks and threads of its own.
    cholmod_l_factorize(triangle.matrix(), factor.get(), common);
  }).join();
  session.check("the factorisation");
  if (common->status == CHOLMOD_NOT_POSDEF || !has_sound_pivots(*factor)) return false;
  visit_nonzeros(*factor, visit);
  return true;
}

}  // namespace gmrf
