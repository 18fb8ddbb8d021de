#include "worker.hpp"

#include <sched.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <fstream>
#include <limits>
#include <numeric>
#include <random>
#include <utility>

namespace gmrf::bench {
namespace {

// A file is a series of arrays, each after its 64-bit length.

template <class T>
void write_array(std::ostream& output, std::span<const T> array) {
  const auto size = static_cast<std::int64_t>(array.size());
  output.write(reinterpret_cast<const char*>(&size), sizeof size);
  output.write(reinterpret_cast<const char*>(array.data()), size * sizeof(T));
  if (!output.flush()) throw std::runtime_error("cannot write an array");
}

template <class T>
std::vector<T> read_array(std::istream& input) {
  std::int64_t size = 0;
  input.read(reinterpret_cast<char*>(&size), sizeof size);
  std::vector<T> array(size);
  input.read(reinterpret_cast<char*>(array.data()), size * sizeof(T));
  if (!input) throw std::runtime_error("a saved array is missing or cut short");
  return array;
}

Columns load_matrix(const std::string& file) {
  std::ifstream input(file, std::ios::binary);
  return {read_array<int>(input), read_array<int>(input), read_array<double>(input)};
}

std::vector<double> load_values(const std::string& file) {
  std::ifstream input(file, std::ios::binary);
  return read_array<double>(input);
}

template <class Keep>
Columns filtered(const Columns& matrix, Keep keep) {
  Columns part;
  part.starts.reserve(matrix.starts.size());
  part.rows.reserve(matrix.rows.size());
  part.values.reserve(matrix.values.size());
  for (int column = 0; column < matrix.size(); ++column) {
    for (int e = matrix.starts[column]; e < matrix.starts[column + 1]; ++e) {
      if (!keep(matrix.rows[e], column)) continue;
      part.rows.push_back(matrix.rows[e]);
      part.values.push_back(matrix.values[e]);
    }
    part.starts.push_back(static_cast<int>(part.rows.size()));
  }
  return part;
}

double status_bytes(const std::string& key) {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(key)) return 1024 * std::stod(line.substr(key.size()));
  }
  throw std::runtime_error("/proc/self/status has no " + key);
}

}  // namespace

Columns Columns::lower() const { return filtered(*this, std::greater_equal<>()); }
Columns Columns::upper() const { return filtered(*this, std::less_equal<>()); }

int run_task(int argc, char** argv, const std::map<std::string, Task>& tasks) {
  Request request;
  std::string task;
  std::string matrix_file;
  std::string values_file;
  CLI::App program("One measurement of the benchmark; tests/bench/run makes them all.");
  program.add_option("task", task)->required()->check(CLI::IsMember(tasks));
  program.add_option("--matrix", matrix_file, "Written by bench_cases")->check(CLI::ExistingFile);
  program.add_option("--values", values_file, "The right-hand side")->check(CLI::ExistingFile);
  program.add_option("--ordering", request.ordering);
  program.add_option("--order-file", request.order_file);
  program.add_option("--threads", request.threads);
  program.add_option("--variant", request.variant);
  CLI11_PARSE(program, argc, argv);
  try {
    if (!matrix_file.empty()) request.matrix = load_matrix(matrix_file);
    request.right_hand_side =
        values_file.empty() ? noise(request.matrix.size()) : load_values(values_file);
    tasks.at(task)(request);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
  return 0;
}

void save_matrix(const Columns& matrix, const std::string& file) {
  std::ofstream output(file, std::ios::binary);
  write_array<int>(output, matrix.starts);
  write_array<int>(output, matrix.rows);
  write_array<double>(output, matrix.values);
}

void save_order(std::span<const int> order, const std::string& file) {
  std::ofstream output(file, std::ios::binary);
  write_array(output, order);
}

std::vector<int> load_order(const std::string& file) {
  std::ifstream input(file, std::ios::binary);
  return read_array<int>(input);
}

void print(const std::string& name, double value) {
  std::printf("%s %.17g\n", name.c_str(), value);
}

void print_note(const std::string& text) { std::printf("# %s\n", text.c_str()); }

void check_solution(const Request& request, const double* solution) {
  const std::vector<double>& given = request.right_hand_side;
  print("check_solution", std::inner_product(given.begin(), given.end(), solution, 0.0));
}

void check_sample(const Request& request, const double* noise, const double* sample) {
  const Columns& matrix = request.matrix;
  double energy = 0;
  for (int column = 0; column < matrix.size(); ++column) {
    for (int e = matrix.starts[column]; e < matrix.starts[column + 1]; ++e) {
      energy += sample[matrix.rows[e]] * matrix.values[e] * sample[column];
    }
  }
  print("check_sample", energy / std::inner_product(noise, noise + matrix.size(), noise, 0.0));
}

std::vector<double> noise(std::size_t count) {
  std::minstd_rand engine;
  std::vector<double> values(count);
  for (double& value : values) value = 2.0 / std::minstd_rand::modulus * engine() - 1;
  return values;
}

double Stopwatch::lap() {
  const auto now = std::chrono::steady_clock::now();
  return std::chrono::duration<double>(now - std::exchange(start_, now)).count();
}

double best_seconds(double budget, const std::function<void()>& step) {
  double best = std::numeric_limits<double>::infinity();
  Stopwatch watch;
  while (budget > 0) {
    step();
    const double seconds = watch.lap();
    best = std::min(best, seconds);
    budget -= seconds;
  }
  return best;
}

double best_of_many(const std::function<void()>& step) {
  constexpr double budget = 0.008;
  return std::min(
      {best_seconds(budget, step), best_seconds(budget, step), best_seconds(budget, step)});
}

void measure_peak(const std::function<void(int, const double*, const double*, double*)>& product) {
  constexpr int side = 3000;
  const std::vector<double> left = noise(side * side);
  const std::vector<double> right(left.rbegin(), left.rend());
  std::vector<double> sum(left.size());
  const auto step = [&] { product(side, left.data(), right.data(), sum.data()); };
  print("peak", 2.0 * side * side * side / best_seconds(3 * long_budget, step));
}

MemoryGauge::MemoryGauge() : start_(status_bytes("RssAnon:")) {}

double MemoryGauge::peak_bytes() const {
  return status_bytes("VmHWM:") - status_bytes("RssFile:") - start_;
}

int core_count() {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  return CPU_COUNT(&allowed);
}

}  // namespace gmrf::bench
