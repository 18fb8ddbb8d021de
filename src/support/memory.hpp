// Large arrays.
#pragma once

#include <cstddef>
#include <new>
#include <string>
#include <vector>

#include "support/budget.hpp"

namespace gmrf {

/// Uninitialised bytes that start on a cache line. Large blocks get huge pages where the system
/// offers them, since first touching small ones costs more than most passes over the data.
/// @throws MemoryLimitExceeded if they do not fit in the thread's MemoryBudget.
[[nodiscard]] void* allocate_bytes(std::size_t bytes);
void release_bytes(void* block, std::size_t bytes) noexcept;

/// The same for a reserve that may stay unused, whose owner charges the part that it touches.
[[nodiscard]] void* allocate_uncharged(std::size_t bytes);
void release_uncharged(void* block, std::size_t bytes) noexcept;

/// Asks for huge pages behind a caller's array that is about to be written for the first time.
void prefer_huge_pages(void* block, std::size_t bytes) noexcept;

template <class T>
struct BufferAllocator {
  using value_type = T;

  BufferAllocator() = default;
  template <class Other>
  BufferAllocator(const BufferAllocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_bytes(count * sizeof(T))); }
  void deallocate(T* block, std::size_t count) { release_bytes(block, count * sizeof(T)); }
  template <class Element>
  void construct(Element* place) {
    ::new (static_cast<void*>(place)) Element;
  }
  bool operator==(const BufferAllocator&) const = default;
};

/// A vector for bulk data. Buffer<double>(n) is uninitialised; Buffer<double>(n, 0.0) is zero.
template <class T>
using Buffer = std::vector<T, BufferAllocator<T>>;

}  // namespace gmrf
