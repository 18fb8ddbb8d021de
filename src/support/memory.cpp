#include "support/memory.hpp"

#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>

namespace gmrf {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t huge_page = std::size_t{2} << 20;

std::size_t round_up(std::size_t value, std::size_t unit) {
  return (value + unit - 1) / unit * unit;
}

std::size_t footprint(std::size_t bytes) {
  return bytes < huge_page ? bytes : round_up(bytes, huge_page);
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
void* allocate_uncharged(std::size_t bytes) {
  return std::memset(::operator new(bytes, std::align_val_t{cache_line}), 0xFF, bytes);
}

void release_uncharged(void* block, std::size_t /*bytes*/) noexcept {
  ::operator delete(block, std::align_val_t{cache_line});
}

#else

void* allocate_uncharged(std::size_t bytes) {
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

void release_uncharged(void* block, std::size_t bytes) noexcept {
  if (bytes < huge_page) {
    auto* start = static_cast<unsigned char*>(block);
    std::free(start - start[-1]);
  } else {
    munmap(block, round_up(bytes, huge_page));
  }
}

#endif

void* allocate_bytes(std::size_t bytes) {
  if (bytes >= least_charged_bytes) charge_memory(footprint(bytes));
  return allocate_uncharged(bytes);
}

void release_bytes(void* block, std::size_t bytes) noexcept {
  if (bytes >= least_charged_bytes) refund_memory(footprint(bytes));
  release_uncharged(block, bytes);
}

}  // namespace gmrf
