#include "support/workspace.hpp"

#include <algorithm>
#include <functional>

namespace gmrf {

constexpr Index doubles_per_line = 8;
/// More blocks than are usually out at once, so that the list of them need not grow.
constexpr std::size_t usual_loans = 512;
/// AddressSanitizer would see neither an overrun within a chunk nor the use of a returned block,
/// so there each block is a chunk of its own.
#ifdef GMRF_SANITIZE_ADDRESS
constexpr bool shares_chunks = false;
#else
constexpr bool shares_chunks = true;
#endif

Workspace::Block::Block(Workspace& workspace, Index size)
    : workspace_(&workspace), data_(size > 0 ? workspace.acquire(size) : nullptr) {}

// The first gap that fits: low addresses are reused, and the end of a chunk may never be touched.
double* Workspace::acquire(Index size) {
  const std::lock_guard lock(mutex_);
  if (!shares_chunks) return chunks_.emplace_back(Chunk{Buffer<double>(size), {}}).storage.data();
  size = (size + doubles_per_line - 1) / doubles_per_line * doubles_per_line;
  for (Chunk& chunk : chunks_) {
    Index begin = 0;
    auto next = chunk.lent.begin();
    for (; next != chunk.lent.end() && next->begin - begin < size; ++next) begin = next->end;
    if (begin + size > std::ssize(chunk.storage)) continue;
    chunk.lent.insert(next, {begin, begin + size});
    return chunk.storage.data() + begin;
  }
  chunks_.push_back({Buffer<double>(std::max(size, chunk_size_)), {{0, size}}});
  chunks_.back().lent.reserve(usual_loans);
  return chunks_.back().storage.data();
}

void Workspace::release(const double* data) noexcept {
  const std::lock_guard lock(mutex_);
  if (!shares_chunks) {
    std::erase_if(chunks_, [&](const Chunk& chunk) { return chunk.storage.data() == data; });
    return;
  }
  for (Chunk& chunk : chunks_) {
    const double* first = chunk.storage.data();
    if (std::less()(data, first) || !std::less()(data, first + chunk.storage.size())) continue;
    chunk.lent.erase(
        std::partition_point(chunk.lent.begin(), chunk.lent.end(),
                             [&](const Range& range) { return range.begin < data - first; }));
    return;
  }
}

}  // namespace gmrf
