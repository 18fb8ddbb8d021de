#include "support/subnormals.hpp"

#include <cstdint>
#include <optional>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace gmrf {
namespace {

using Mode = std::uint64_t;

#if defined(__x86_64__)
constexpr Mode flush_bits = 0x8040;  // MXCSR's flush-to-zero and denormals-are-zero.
Mode read_mode() { return _mm_getcsr(); }
void write_mode(Mode mode) { _mm_setcsr(static_cast<unsigned>(mode)); }
#elif defined(__aarch64__)
constexpr Mode flush_bits = Mode{1} << 24;  // FPCR.FZ.
Mode read_mode() {
  Mode mode = 0;
  __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}
void write_mode(Mode mode) { __asm__ volatile("msr fpcr, %0" : : "r"(mode)); }
#else
constexpr Mode flush_bits = 0;
Mode read_mode() { return 0; }
void write_mode(Mode /*mode*/) {}
#endif

/// The mode to go back to, while this thread flushes.
thread_local std::optional<Mode> host_mode;

void start_flushing() { write_mode(host_mode.emplace(read_mode()) | flush_bits); }

void stop_flushing() {
  if (host_mode) write_mode(*host_mode);
  host_mode.reset();
}

}  // namespace

FlushScope::FlushScope() { start_flushing(); }

FlushScope::~FlushScope() { stop_flushing(); }

void for_each_in_same_mode(Tasks& tasks, Index count, FunctionRef<void(Index)> body) {
  if (!host_mode) return tasks.for_each(count, body);
  stop_flushing();
  tasks.for_each(count, [&](Index i) {
    const FlushScope scope;
    body(i);
  });
  start_flushing();
}

}  // namespace gmrf
