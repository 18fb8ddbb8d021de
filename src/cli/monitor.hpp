#pragma once

#include <array>
#include <chrono>
#include <string>
#include <string_view>

#include "gmrf/support/options.hpp"

namespace gmrf::cli {

/// The stages of a run: the library's phases, between reading and writing.
enum class Stage { read, analyse, factor, solve, variances, write };

constexpr std::array<std::string_view, 6> stage_names{"read",  "analyse",   "factor",
                                                      "solve", "variances", "write"};

/// Charges every moment of a run to one stage, and shows long work on a terminal.
class Monitor {
 public:
  /// Starts in Stage::read.
  Monitor();
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;
  ~Monitor();

  /// Stage::write removes the progress line, as the output may go to the same terminal.
  void enter(Stage stage);

  /// For the library, which then sets the stage.
  [[nodiscard]] const Progress& progress() const { return progress_; }

  /// Shows how a search for parameters is going. Returns true, as a FitProgress does to go on.
  bool show_fit(int evaluations, double log_likelihood);

  /// The time so far in each stage, in the order of stage_names.
  [[nodiscard]] std::array<double, stage_names.size()> seconds();

 private:
  using Clock = std::chrono::steady_clock;

  void show(double fraction);
  void draw(const std::string& line);
  void hide();

  Progress progress_;
  Stage stage_ = Stage::read;
  Clock::time_point started_ = Clock::now();
  Clock::time_point entered_ = started_;
  std::array<double, stage_names.size()> seconds_{};
  bool is_terminal_;
  bool is_showing_ = false;
};

}  // namespace gmrf::cli
