#include "support/memory.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "gmrf/support/errors.hpp"

namespace gmrf {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t huge_page = std::size_t{2} << 20;

std::size_t round_up(std::size_t value, std::size_t unit) {
  return (value + unit - 1) / unit * unit;
}

/// The tightest memory limit of this process's cgroup and those above it, in either hierarchy.
double cgroup_limit(double limit) {
  std::ifstream memberships("/proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":memory:") == std::string::npos) continue;
    const std::filesystem::path root = unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    for (std::filesystem::path group = line.substr(line.find(":/") + 2);;
         group = group.parent_path()) {
      std::ifstream file(root / group / (unified ? "memory.max" : "memory.limit_in_bytes"));
      if (double bytes = 0; file >> bytes) limit = std::min(limit, bytes);
      if (!group.has_relative_path()) break;
    }
  }
  return limit;
}

double machine_memory() {
  double limit = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGE_SIZE);
  if (rlimit address_space{}; getrlimit(RLIMIT_AS, &address_space) == 0) {
    limit = std::min(limit, static_cast<double>(address_space.rlim_cur));
  }
  return cgroup_limit(limit);
}

}  // namespace

void prefer_huge_pages([[maybe_unused]] void* block, [[maybe_unused]] std::size_t bytes) noexcept {
#ifdef MADV_HUGEPAGE
  const auto address = reinterpret_cast<std::uintptr_t>(block);
  const std::size_t skipped = round_up(address, huge_page) - address;
  if (bytes < skipped + huge_page) return;
  madvise(static_cast<char*>(block) + skipped, (bytes - skipped) / huge_page * huge_page,
          MADV_HUGEPAGE);
#endif
}

#ifdef GMRF_SANITIZE_ADDRESS

// Exact blocks from the sanitizer's heap show an overrun. All ones are NaN, or an index of −1,
// which shows a read before the first write.
void* allocate_bytes(std::size_t bytes) {
  return std::memset(::operator new(bytes, std::align_val_t{cache_line}), 0xFF, bytes);
}

void release_bytes(void* block, std::size_t /*bytes*/) noexcept {
  ::operator delete(block, std::align_val_t{cache_line});
}

#else

void* allocate_bytes(std::size_t bytes) {
  if (bytes < huge_page) {
    // malloc is several times faster than aligned_alloc. The byte before the block says how far
    // it lies from what malloc gave.
    auto* raw = static_cast<unsigned char*>(std::malloc(bytes + cache_line));
    if (raw == nullptr) throw std::bad_alloc();
    const std::size_t shift = cache_line - reinterpret_cast<std::uintptr_t>(raw) % cache_line;
    raw[shift - 1] = static_cast<unsigned char>(shift);
    return raw + shift;
  }
  const std::size_t size = round_up(bytes, huge_page);
  void* mapped =
      mmap(nullptr, size + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  const auto address = reinterpret_cast<std::uintptr_t>(mapped);
  const std::size_t skipped = round_up(address, huge_page) - address;
  char* block = static_cast<char*>(mapped) + skipped;
  if (skipped > 0) munmap(mapped, skipped);
  munmap(block + size, huge_page - skipped);
  prefer_huge_pages(block, size);
  return block;
}

void release_bytes(void* block, std::size_t bytes) noexcept {
  if (bytes < huge_page) {
    auto* start = static_cast<unsigned char*>(block);
    std::free(start - start[-1]);
  } else {
    munmap(block, round_up(bytes, huge_page));
  }
}

#endif

double memory_limit(const Options& options) {
  if (options.memory_limit > 0) return static_cast<double>(options.memory_limit);
  static const double machine = machine_memory();
  return machine;
}

void require_memory(const std::string& job, double bytes, const Options& options) {
  const double limit = memory_limit(options);
  if (bytes > limit) throw MemoryLimitExceeded(job, bytes, limit);
}

}  // namespace gmrf
