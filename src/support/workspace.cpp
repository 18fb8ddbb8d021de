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

Workspace::Chunk::Chunk(Index doubles) : size(doubles) {
  lent.reserve(usual_loans);
  storage = static_cast<double*>(allocate_uncharged(size * sizeof(double)));
}

Workspace::Chunk::~Chunk() {
  release_uncharged(storage, size * sizeof(double));
  refund_memory(charged * sizeof(double));
}

// The first gap that fits: low addresses are reused, and the end of a chunk may never be touched.
double* Workspace::acquire(Index size) {
  const std::lock_guard lock(mutex_);
  if (shares_chunks) size = (size + doubles_per_line - 1) / doubles_per_line * doubles_per_line;
  for (auto chunk = chunks_.begin();; ++chunk) {
    if (chunk == chunks_.end())
      chunk = chunks_.emplace(chunk, shares_chunks ? std::max(size, chunk_size_) : size);
    Index begin = 0;
    auto next = chunk->lent.begin();
    for (; next != chunk->lent.end() && next->begin - begin < size; ++next) begin = next->end;
    const Index end = begin + size;
    if (end > chunk->size) continue;
    if (end > chunk->charged) charge_memory((end - chunk->charged) * sizeof(double));
    chunk->charged = std::max(chunk->charged, end);
    chunk->lent.insert(next, {begin, end});
    return chunk->storage + begin;
  }
}

void Workspace::release(const double* data) noexcept {
  const std::lock_guard lock(mutex_);
  const auto chunk = std::ranges::find_if(chunks_, [&](const Chunk& each) {
    return !std::less()(data, each.storage) && std::less()(data, each.storage + each.size);
  });
  chunk->lent.erase(std::ranges::lower_bound(chunk->lent, data - chunk->storage, {}, &Loan::begin));
  if (!shares_chunks) chunks_.erase(chunk);
}

}  // namespace gmrf
