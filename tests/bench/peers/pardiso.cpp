// MKL's PARDISO as a peer. It has no selected inverse.
//
// MKL keeps its AVX-512 kernels for Intel's processors, whatever MKL_ENABLE_INSTRUCTIONS or
// MKL_CBWR say; the rate of its matrix product shows what that costs elsewhere.
#include <array>
#include <stdexcept>

#include "worker.hpp"

// MKL's interface with 32-bit integers, declared here so that this file compiles without MKL.
extern "C" {
void pardiso(void* handle, const int* most_factors, const int* factor, const int* type,
             const int* phase, const int* size, const void* values, const int* starts,
             const int* indices, int* permutation, const int* columns, int* settings,
             const int* verbosity, void* given, void* solution, int* error);
void dgemm(const char*, const char*, const int*, const int*, const int*, const double*,
           const double*, const int*, const double*, const int*, const double*, double*,
           const int*);
void MKL_Get_Version_String(char* text, int length);
}

namespace gmrf::bench {
namespace {

/// Places in PARDISO's `iparm`. Of those left at 0, one turns iterative refinement off and one
/// makes solves parallel.
enum Setting { no_defaults = 0, ordering = 1, two_level = 23, from_zero = 34 };
enum Step { release = -1, analyse = 11, factor = 22, solve = 33, backward = 333 };

class Solver {
 public:
  explicit Solver(const Request& request) : upper_rows_(request.matrix.lower()) {
    constexpr int parallel_dissection = 3;
    settings_[no_defaults] = 1;
    settings_[ordering] = parallel_dissection;
    settings_[two_level] = request.variant == "two-level" ? 1 : 0;
    settings_[from_zero] = 1;
    run(analyse);
    run(factor);
  }

  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;
  ~Solver() { call(release, nullptr, nullptr, 1); }

  void run(int step, double* given = nullptr, double* result = nullptr, int columns = 1) {
    const int error = call(step, given, result, columns);
    if (error != 0) throw std::runtime_error("PARDISO's error is " + std::to_string(error));
  }

 private:
  int call(int step, double* given, double* result, int columns) {
    const int one = 1;
    const int positive_definite = 2;
    const int silent = 0;
    const int size = upper_rows_.size();
    int error = 0;
    pardiso(static_cast<void*>(handle_.data()), &one, &one, &positive_definite, &step, &size,
            upper_rows_.values.data(), upper_rows_.starts.data(), upper_rows_.rows.data(), nullptr,
            &columns, settings_.data(), &silent, given, result, &error);
    return error;
  }

  Columns upper_rows_;
  std::array<void*, 64> handle_{};
  std::array<int, 64> settings_{};
};

void phases(const Request& request) {
  Solver solver(request);
  print("refactor", best_seconds(long_budget, [&] { solver.run(factor); }));

  const std::size_t size = request.matrix.size();
  std::vector<double> given = noise(size * sample_count);
  std::vector<double> result(given.size());
  print("solve",
        best_seconds(long_budget / 2, [&] { solver.run(solve, given.data(), result.data()); }));
  check_solution(request, result.data());

  for (const int width : sample_widths) {
    print("samples", best_seconds(long_budget, [&] {
            for (int first = 0; first < sample_count; first += width) {
              solver.run(backward, &given[first * size], &result[first * size], width);
            }
          }));
  }
  check_sample(request, given.data(), result.data());
}

void describe(const Request& /*request*/) {
  std::array<char, 256> version{};
  MKL_Get_Version_String(version.data(), version.size() - 1);
  print_note(std::string("PARDISO of ") + version.data());
  measure_peak([](int n, const double* left, const double* right, double* sum) {
    const double one = 1;
    dgemm("N", "T", &n, &n, &n, &one, left, &n, right, &n, &one, sum, &n);
  });
}

}  // namespace
}  // namespace gmrf::bench

int main(int argc, char** argv) {
  using namespace gmrf::bench;
  return run_task(argc, argv, {{"phases", phases}, {"describe", describe}});
}
