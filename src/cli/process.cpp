// What the program does to its whole process, and a library must not do to its host's.
// The sanitizers have their own allocator and their own start-up.
#if !defined(GMRF_SANITIZE_ADDRESS) && !defined(GMRF_SANITIZE_THREAD)

#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <exception>
#include <new>
#include <string_view>
#include <vector>

#include "gmrf/support/errors.hpp"
#include "support/budget.hpp"

/// Null unless the BLAS beneath CHOLMOD is OpenBLAS.
extern "C" [[gnu::weak]] int openblas_get_num_threads();

namespace {

/// As it is loaded, OpenBLAS starts a thread on every core. By default each spins for 2²⁸ cycles, a
/// tenth of a second, in the way of ours; with this setting they sleep after 2²⁰.
constexpr std::string_view blas_timeout = "OPENBLAS_THREAD_TIMEOUT=20";

/// Starts the program again with that setting, unless the user has made one. If that fails, this
/// process goes on. setenv() would not do: the C library has yet to take up the environment.
void restart_with_blas_timeout(int /*count*/, char** words, char** environment) {
  if (openblas_get_num_threads == nullptr) return;
  std::vector<const char*> settings{blas_timeout.data()};
  for (; *environment != nullptr; ++environment) {
    if (std::string_view(*environment).starts_with("OPENBLAS_THREAD_TIMEOUT=")) return;
    settings.push_back(*environment);
  }
  settings.push_back(nullptr);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): getauxval() returns the program's path so.
  const auto* program = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
  execve(program, words, const_cast<char**>(settings.data()));
}

/// ELF calls the functions of this section before it initialises any shared library.
[[gnu::used, gnu::section(".preinit_array")]] const auto before_libraries =
    &restart_with_blas_timeout;

}  // namespace

// Large vectors and strings obey --memory-limit as Buffers do. They are not charged, since the
// program's budget sees them in its resident memory.
void* operator new(std::size_t bytes) {
  try {
    if (bytes >= gmrf::least_charged_bytes && gmrf::MemoryBudget::current() != nullptr)
      gmrf::require_memory("the next step", static_cast<double>(bytes));
  } catch (const gmrf::MemoryLimitExceeded&) {
    std::throw_with_nested(std::bad_alloc());  // The only type that operator new may throw.
  }
  void* block = std::malloc(std::max<std::size_t>(bytes, 1));
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t /*bytes*/) noexcept { std::free(block); }

#endif
