#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "gmrf/support/types.hpp"

namespace gmrf {

/// The base of every exception that the library throws, std::bad_alloc aside.
class GMRF_API Error : public std::runtime_error {
 public:
  /// Each "{}" in `text` stands for the next of `places`: a node, row or column counted from 0.
  explicit Error(const std::string& text, std::vector<Index> places = {});

  /// The message with places counted from `first`. what() counts from 0; files count from 1.
  [[nodiscard]] std::string message(Index first) const;

  /// The nodes, rows or columns that the message is about. It may print only the first few.
  [[nodiscard]] const std::vector<Index>& places() const { return places_; }

  /// The message with "{}" for each place.
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_;
  std::vector<Index> places_;
};

/// An argument breaks its contract: a wrong size, a node out of range, NaN, asymmetry.
class GMRF_API InvalidInput : public Error {
 public:
  using Error::Error;
};

/// A precision is singular or indefinite. places() are the nodes that move most along the
/// direction that is free or has negative curvature.
class GMRF_API NotPositiveDefinite : public Error {
 public:
  enum class Cause { singular, indefinite };

  NotPositiveDefinite(Cause cause, const std::string& text, std::vector<Index> nodes)
      : Error(text, std::move(nodes)), cause_(cause) {}

  [[nodiscard]] Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

/// A job was refused, before allocating, because it would not fit in Options::memory_limit.
class GMRF_API MemoryLimitExceeded : public Error {
 public:
  MemoryLimitExceeded(const std::string& job, double needed_bytes, double limit_bytes);

  [[nodiscard]] double needed_bytes() const { return needed_bytes_; }

 private:
  double needed_bytes_;
};

/// The progress callback returned false. The object that was called remains usable.
class GMRF_API Cancelled : public Error {
 public:
  Cancelled() : Error("cancelled") {}
};

}  // namespace gmrf
