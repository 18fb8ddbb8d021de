// CHOLMOD as a peer. Each task tries the settings that can change within a process.
#include <cholmod.h>
#include <dlfcn.h>

#include <set>
#include <stdexcept>

#include "worker.hpp"

namespace gmrf::bench {
namespace {

/// A function of whichever BLAS CHOLMOD has loaded, or null.
template <class Function>
Function* blas_function(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

/// Runs `measure` with one BLAS thread, then with every core: small blocks are faster with one.
void for_each_thread_count(const std::function<void()>& measure) {
  auto* const set_threads = blas_function<void(int)>("openblas_set_num_threads");
  if (set_threads == nullptr) return measure();
  for (const int threads : std::set{1, core_count()}) {
    set_threads(threads);
    measure();
  }
}

class Solver {
 public:
  /// `method` is CHOLMOD_SIMPLICIAL or CHOLMOD_SUPERNODAL. Each is given the triangle that it
  /// permutes in one pass.
  Solver(const Request& request, int method)
      : triangle_(method == CHOLMOD_SUPERNODAL ? request.matrix.upper() : request.matrix.lower()) {
    cholmod_start(&common_);
    common_.supernodal = method;
    common_.nmethods = 1;
    common_.method[0].ordering = request.ordering == "metis" ? CHOLMOD_METIS : CHOLMOD_AMD;
#if CHOLMOD_MAIN_VERSION >= 5
    common_.nthreads_max = 1;  // Its OpenMP loops would compete with the BLAS's threads.
#endif
    matrix_.nrow = matrix_.ncol = triangle_.size();
    matrix_.nzmax = triangle_.rows.size();
    matrix_.p = triangle_.starts.data();
    matrix_.i = triangle_.rows.data();
    matrix_.x = triangle_.values.data();
    matrix_.stype = method == CHOLMOD_SUPERNODAL ? 1 : -1;
    matrix_.xtype = CHOLMOD_REAL;
    matrix_.sorted = matrix_.packed = 1;
  }

  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;

  ~Solver() {
    for (cholmod_dense** dense : {&permuted_, &solution_, &scratch_, &more_scratch_}) {
      cholmod_free_dense(dense, &common_);
    }
    cholmod_free_factor(&factor_, &common_);
    cholmod_finish(&common_);
  }

  void analyse() {
    cholmod_free_factor(&factor_, &common_);
    factor_ = cholmod_analyze(&matrix_, &common_);
    require_success();
  }

  void analyse(std::vector<int> order) {
    common_.method[0].ordering = CHOLMOD_GIVEN;
    factor_ = cholmod_analyze_p(&matrix_, order.data(), nullptr, 0, &common_);
    require_success();
  }

  void factor() {
    cholmod_factorize(&matrix_, factor_, &common_);
    require_success();
  }

  /// Releases the numbers, so that the next factorisation is a first one again.
  void forget_values() {
    if (factor_->xtype != CHOLMOD_PATTERN) convert(CHOLMOD_PATTERN, true);
  }

  void make_simplicial() { convert(CHOLMOD_REAL, false); }

  const double* solve(const std::vector<double>& right_hand_side) {
    return apply(CHOLMOD_A, right_hand_side.data(), 1, solution_);
  }

  /// PᵀL⁻ᵀZ.
  const double* sample(const double* noise, int columns) {
    return apply(CHOLMOD_Pt, apply(CHOLMOD_Lt, noise, columns, permuted_), columns, solution_);
  }

  [[nodiscard]] double flops() const { return common_.fl; }
  [[nodiscard]] std::span<const int> order() const {
    return {static_cast<const int*>(factor_->Perm), factor_->n};
  }

 private:
  void require_success() const {
    if (common_.status == CHOLMOD_OK) return;
    throw std::runtime_error("CHOLMOD's status is " + std::to_string(common_.status));
  }

  void convert(int type, bool supernodal) {
    cholmod_change_factor(type, 1, supernodal ? 1 : 0, 1, 1, factor_, &common_);
    require_success();
  }

  const double* apply(int system, const double* values, int columns, cholmod_dense*& result) {
    cholmod_dense given{};
    given.nrow = given.d = matrix_.nrow;
    given.ncol = columns;
    given.nzmax = given.nrow * columns;
    given.x = const_cast<double*>(values);
    given.xtype = CHOLMOD_REAL;
    cholmod_solve2(system, factor_, &given, nullptr, &result, nullptr, &scratch_, &more_scratch_,
                   &common_);
    require_success();
    return static_cast<const double*>(result->x);
  }

  Columns triangle_;
  cholmod_common common_{};
  cholmod_sparse matrix_{};
  cholmod_factor* factor_ = nullptr;
  cholmod_dense* permuted_ = nullptr;
  cholmod_dense* solution_ = nullptr;
  cholmod_dense* scratch_ = nullptr;
  cholmod_dense* more_scratch_ = nullptr;
};

/// The yardstick: analyse, factor and solve once. Saves the order.
void job(const Request& request) {
  Solver solver(request, CHOLMOD_SUPERNODAL);
  const MemoryGauge memory;
  Stopwatch watch;
  solver.analyse();
  const double analyse = watch.lap();
  for_each_thread_count([&] {
    solver.forget_values();
    watch.lap();
    solver.factor();
    const double factor = watch.lap();
    print("memory", memory.peak_bytes());
    watch.lap();
    const double* solution = solver.solve(request.right_hand_side);
    const double solve = watch.lap();
    print("job", analyse + factor + solve);
    print("factor", factor);
    print("solve", solve);
    check_solution(request, solution);
  });
  print("analyse", analyse);
  save_order(solver.order(), request.order_file);

  const int middle = request.matrix.size() / 2;
  std::vector<double> unit(request.matrix.size());
  unit[middle] = 1;
  print("check_variance", solver.solve(unit)[middle]);
}

/// Samples are drawn `width` at a time, into storage that is reused.
void time_samples(const Request& request, Solver& solver, const std::vector<double>& given,
                  int width) {
  const std::size_t size = request.matrix.size();
  const double* last = nullptr;
  print("samples", best_seconds(long_budget, [&] {
          for (int first = 0; first < sample_count; first += width) {
            last = solver.sample(&given[first * size], width);
          }
        }));
  check_sample(request, &given[(sample_count - width) * size], last);
}

/// The steps that follow an analysis, in the saved order.
void phases(const Request& request) {
  Solver solver(request, CHOLMOD_SUPERNODAL);
  solver.analyse(load_order(request.order_file));
  solver.factor();
  const auto solve = [&] { solver.solve(request.right_hand_side); };
  const std::vector<double> given = noise(request.right_hand_side.size() * sample_count);
  for_each_thread_count([&] {
    print("refactor", best_seconds(long_budget, [&] { solver.factor(); }));
    print("solve", best_seconds(long_budget / 2, solve));
    for (const int width : sample_widths) time_samples(request, solver, given, width);
  });
  solver.make_simplicial();
  print("solve", best_seconds(long_budget / 2, solve));
  check_solution(request, solver.solve(request.right_hand_side));
}

/// Saves the order.
void small(const Request& request) {
  for (const int method : {CHOLMOD_SIMPLICIAL, CHOLMOD_SUPERNODAL}) {
    Solver solver(request, method);
    for_each_thread_count([&] {
      print("first", best_of_many([&] {
              solver.analyse();
              solver.factor();
            }));
      print("repeat", best_of_many([&] {
              solver.factor();
              solver.solve(request.right_hand_side);
            }));
    });
    check_solution(request, solver.solve(request.right_hand_side));
    save_order(solver.order(), request.order_file);
  }
}

/// The operations that the saved order needs, with none spent on the zeros of dense blocks.
void count(const Request& request) {
  Solver solver(request, CHOLMOD_SIMPLICIAL);
  solver.analyse(load_order(request.order_file));
  print("true_flops", solver.flops());
}

void describe(const Request& /*request*/) {
  auto* const configuration = blas_function<const char*()>("openblas_get_config");
  print_note("CHOLMOD of SuiteSparse " + std::to_string(SUITESPARSE_MAIN_VERSION) + "." +
             std::to_string(SUITESPARSE_SUB_VERSION) + ", on " +
             (configuration != nullptr ? configuration() : "a BLAS that is not OpenBLAS"));
  using Product = void(const char*, const char*, const int*, const int*, const int*, const double*,
                       const double*, const int*, const double*, const int*, const double*, double*,
                       const int*);
  measure_peak([](int n, const double* left, const double* right, double* sum) {
    const double one = 1;
    blas_function<Product>("dgemm_")("N", "T", &n, &n, &n, &one, left, &n, right, &n, &one, sum,
                                     &n);
  });
}

}  // namespace
}  // namespace gmrf::bench

int main(int argc, char** argv) {
  using namespace gmrf::bench;
  return run_task(argc, argv,
                  {{"job", job},
                   {"phases", phases},
                   {"small", small},
                   {"count", count},
                   {"describe", describe}});
}
