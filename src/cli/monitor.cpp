#include "cli/monitor.hpp"

#include <unistd.h>

#include <cstdio>
#include <string>
#include <utility>

#include "support/format.hpp"

namespace gmrf::cli {
namespace {

/// A run that is over sooner shows nothing.
constexpr std::chrono::milliseconds patience{400};

constexpr int bar_width = 30;

Stage stage_of(Phase phase) {
  switch (phase) {
    case Phase::analyse:
      return Stage::analyse;
    case Phase::factor:
      return Stage::factor;
    case Phase::variances:
      return Stage::variances;
    case Phase::solve:
      break;
  }
  return Stage::solve;
}

}  // namespace

Monitor::Monitor() : is_terminal_(isatty(STDERR_FILENO) != 0) {
  progress_ = [this](Phase phase, double fraction) {
    enter(stage_of(phase));
    if (is_terminal_ && entered_ - started_ > patience) show(fraction);
    return true;
  };
}

Monitor::~Monitor() { hide(); }

void Monitor::enter(Stage stage) {
  const Clock::time_point now = Clock::now();
  seconds_[std::to_underlying(stage_)] += std::chrono::duration<double>(now - entered_).count();
  entered_ = now;
  stage_ = stage;
  if (stage == Stage::write) hide();
}

std::array<double, stage_names.size()> Monitor::seconds() {
  enter(stage_);
  return seconds_;
}

void Monitor::show(double fraction) {
  const std::string bar(static_cast<std::size_t>(fraction * bar_width), '#');
  draw(formatted("\r{:9} [{:{}}] {:3.0f}%", stage_names[std::to_underlying(stage_)], bar, bar_width,
                 100 * fraction));
}

bool Monitor::show_fit(int evaluations, double log_likelihood) {
  if (!is_terminal_ || Clock::now() - started_ < patience) return true;
  draw(formatted("\rfitting: evaluation {}, log-likelihood {:.2f}\033[K", evaluations,
                 log_likelihood));
  return true;
}

void Monitor::draw(const std::string& line) {
  std::fputs(line.c_str(), stderr);
  is_showing_ = true;
}

void Monitor::hide() {
  if (is_showing_) std::fputs("\r\033[K", stderr);
  is_showing_ = false;
}

}  // namespace gmrf::cli
