// Looking up each entry's mirror misses the cache if nodes are numbered at random. So entries are
// hashed as they come, and those above the diagonal must cancel those below, which for a matrix
// that is not symmetric has a chance of 2⁻⁶⁴.
#include "sparse/symmetry.hpp"

#include <atomic>
#include <bit>

#include "sparse/columns.hpp"
#include "support/scramble.hpp"

namespace gmrf {
namespace {

/// A large odd number, which spreads a place over all 64 bits.
constexpr std::uint64_t place_spread = 0x9E3779B97F4A7C15;

template <class Integer>
bool hashes_cancel(const SparseView& matrix, const Integer* indices, Tasks& tasks) {
  std::atomic<std::uint64_t> balance{0};
  std::atomic<Index> diagonals{0};
  tasks.for_ranges(matrix.columns, columns_per_task, [&](Index begin, Index end) {
    std::uint64_t sum = 0;
    Index own = 0;
    for (Index j = begin; j < end; ++j) {
      for (Index e = matrix.starts[j], last = matrix.starts[j + 1]; e < last; ++e) {
        const Index i = indices[e];
        const Index side = static_cast<Index>(i > j) - static_cast<Index>(i < j);
        const auto place = static_cast<std::uint64_t>(i + j) << 32 | std::min(i, j);
        sum +=
            side * scramble(place * place_spread + std::bit_cast<std::uint64_t>(matrix.values[e]));
        own += static_cast<Index>(i == j);
      }
    }
    balance += sum;
    diagonals += own;
  });
  return balance == 0 && diagonals == matrix.columns;
}

}  // namespace

bool is_exactly_symmetric(const SparseView& matrix, Tasks& tasks) {
  const void* indices = matrix.indices.data;
  return matrix.indices.wide
             ? hashes_cancel(matrix, static_cast<const std::int64_t*>(indices), tasks)
             : hashes_cancel(matrix, static_cast<const std::int32_t*>(indices), tasks);
}

}  // namespace gmrf
