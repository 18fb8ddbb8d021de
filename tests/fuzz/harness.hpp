// What each parser's harness provides. fuzzer.cpp or replay.cpp makes a program of it.
#pragma once

#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "gmrf/support/errors.hpp"
#include "gmrf/support/options.hpp"

namespace gmrf::fuzz {

/// Small valid inputs, which between them use every part of the format.
[[nodiscard]] std::vector<std::string> seeds();

/// Parses `bytes`, and checks what the parser's callers rely on. @throws Error to refuse them.
void read(std::string_view bytes);

/// The limit is far below libFuzzer's, so an allocation that was not checked against it shows.
constexpr Options options{.threads = 1, .memory_limit = 4'000'000};

inline void expect(bool holds) {
  if (!holds) std::abort();
}

/// Any exception but the library's own ends the program, as a finding.
inline bool is_accepted(std::string_view bytes) {
  try {
    read(bytes);
    return true;
  } catch (const Error& error) {
    expect(!error.message(1).empty());
    return false;
  }
}

}  // namespace gmrf::fuzz
