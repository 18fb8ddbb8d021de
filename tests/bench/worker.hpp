// What the benchmark's programs share. Each does one task on one matrix, in a process of its own,
// and prints a figure a line for the driver.
#pragma once

#include <array>
#include <chrono>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace gmrf::bench {

/// A square matrix in sorted compressed columns.
struct Columns {
  std::vector<int> starts{0};
  std::vector<int> rows;
  std::vector<double> values;

  [[nodiscard]] int size() const { return static_cast<int>(starts.size()) - 1; }
  [[nodiscard]] Columns lower() const;
  [[nodiscard]] Columns upper() const;
};

struct Request {
  Columns matrix;  ///< Both triangles.
  std::vector<double> right_hand_side;
  std::string ordering;
  std::string order_file;  ///< Where an elimination order is to be saved, or was.
  int threads = 0;         ///< 0 for every core.
  std::string variant;
};

using Task = void (*)(const Request&);

/// A program's main(): runs the task that the command line names.
int run_task(int argc, char** argv, const std::map<std::string, Task>& tasks);

void save_matrix(const Columns& matrix, const std::string& file);
void save_order(std::span<const int> order, const std::string& file);
[[nodiscard]] std::vector<int> load_order(const std::string& file);

/// Of a figure that is printed more than once, the driver keeps the least.
void print(const std::string& name, double value);
void print_note(const std::string& text);

// Figures named check_… must agree between all programs.

/// bᵀx, for the solution x of the request's system.
void check_solution(const Request& request, const double* solution);
/// xᵀΛx / zᵀz, which is 1 for a sample x of mean 0 made from the noise z, in any ordering.
void check_sample(const Request& request, const double* noise, const double* sample);

constexpr int sample_count = 100;
/// Peers draw their samples this many at a time. Narrower batches are slower.
inline constexpr std::array sample_widths{50, 100};

/// Values spread over (−1, 1), the same in every program.
[[nodiscard]] std::vector<double> noise(std::size_t count);

class Stopwatch {
 public:
  /// The seconds since construction or the last lap.
  double lap();

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Seconds for which a step is repeated on a large case.
constexpr double long_budget = 0.6;

/// The fastest run of `step`, which is repeated until `budget` seconds have passed.
[[nodiscard]] double best_seconds(double budget, const std::function<void()>& step);

/// The same for a small case: at least three runs, since the first finds every cache cold.
[[nodiscard]] double best_of_many(const std::function<void()>& step);

/// Prints "peak": the operations a second of product(n, A, B, C), which adds ABᵀ to C.
void measure_peak(const std::function<void(int, const double*, const double*, double*)>& product);

/// How far resident data has risen since construction: neither the input nor program code counts.
class MemoryGauge {
 public:
  MemoryGauge();
  [[nodiscard]] double peak_bytes() const;
  [[nodiscard]] double start_bytes() const { return start_; }

 private:
  double start_;
};

[[nodiscard]] int core_count();

}  // namespace gmrf::bench
