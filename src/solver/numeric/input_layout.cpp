#include "solver/numeric/input_layout.hpp"

#include <atomic>
#include <cmath>
#include <cstring>
#include <limits>

#include "solver/dense/kernels.hpp"
#include "sparse/columns.hpp"
#include "sparse/import.hpp"
#include "sparse/symmetry.hpp"

namespace gmrf {
namespace {

constexpr Index items_per_task = 1 << 15;
constexpr Index bytes_per_task = 1 << 20;
/// Values further apart than this are not in cache together.
constexpr Index cached_values = 1 << 18;
constexpr std::uint32_t absent = std::numeric_limits<std::uint32_t>::max();

std::span<const std::byte> bytes_of(const IndexView& view) {
  return {static_cast<const std::byte*>(view.data),
          static_cast<std::size_t>(view.size * (view.wide ? 8 : 4))};
}

bool are_equal(std::span<const std::byte> first, std::span<const std::byte> second, Tasks& tasks) {
  if (first.size() != second.size()) return false;
  std::atomic<bool> equal{true};
  tasks.for_ranges(std::ssize(first), bytes_per_task, [&](Index begin, Index end) {
    if (std::memcmp(&first[begin], &second[begin], end - begin) != 0) equal = false;
  });
  return equal;
}

/// Where each entry of `pattern` is among the view's values, or nothing if the two do not match
/// one to one.
Buffer<std::uint32_t> find_origins(const SparseView& view, Triangle triangle,
                                   const Pattern& pattern, Tasks& tasks) {
  if (view.counts.size > 0 || view.indices.size >= absent) return {};
  Buffer<std::uint32_t> origins(pattern.entries(), absent);
  std::atomic<bool> matches{true};
  tasks.for_ranges(pattern.columns, columns_per_task, [&](Index begin, Index end) {
    for (auto j = static_cast<Node>(begin); j < end; ++j) {
      Index entry = pattern.starts[j] - 1;
      for (Index from = view.starts[j]; from < view.starts[j + 1]; ++from) {
        const auto i = static_cast<Node>(view.indices[from]);
        if (!is_in_triangle(i, j, triangle)) continue;
        ++entry;  // Where it is if the indices are sorted.
        if (entry == pattern.starts[j + 1] || pattern.indices[entry] != i)
          entry = pattern.find(i, j);
        if (entry < 0 || origins[entry] != absent) {
          matches = false;
          return;
        }
        origins[entry] = static_cast<std::uint32_t>(from);
        if (triangle != Triangle::whole) origins[pattern.find(j, i)] = origins[entry];
      }
    }
  });
  if (!matches || std::ranges::find(origins, absent) != origins.end()) return {};
  return origins;
}

}  // namespace

InputLayout::InputLayout(const SymmetricView& view, const Structure& structure, Tasks& tasks)
    : triangle_(triangle_as_stored(view)),
      wide_(view.matrix.indices.wide),
      rows_(view.matrix.rows),
      starts_(bytes_of(view.matrix.starts).begin(), bytes_of(view.matrix.starts).end()),
      indices_(bytes_of(view.matrix.indices).begin(), bytes_of(view.matrix.indices).end()) {
  const Pattern& pattern = *structure.pattern;
  Buffer<std::uint32_t> origins = find_origins(view.matrix, triangle_, pattern, tasks);
  if (origins.empty()) return;
  if (triangle_ == Triangle::whole) pair_twins(pattern, origins, tasks);
  diagonal_.resize(pattern.columns);
  for (Node j = 0; j < pattern.columns; ++j) diagonal_[j] = origins[pattern.find(j, j)];
  sources_.resize(structure.sources.size());
  tasks.for_ranges(std::ssize(sources_), items_per_task, [&](Index begin, Index end) {
    for (Index e = begin; e < end; ++e) sources_[e] = origins[structure.sources[e]];
  });
}

// Where two mirrored entries differ by rounding, the lower one is used, as import_symmetric() does.
void InputLayout::pair_twins(const Pattern& pattern, Buffer<std::uint32_t>& origins, Tasks& tasks) {
  twins_.resize((pattern.entries() - pattern.columns) / 2);
  std::atomic<Index> taken{0};
  std::atomic<Index> far{0};
  tasks.for_ranges(pattern.columns, columns_per_task, [&](Index begin, Index end) {
    std::vector<Twins> found;
    for (auto j = static_cast<Node>(begin); j < end; ++j) {
      for (Index e = pattern.starts[j + 1] - 1; pattern.indices[e] > j; --e) {
        std::uint32_t& upper = origins[pattern.find(j, pattern.indices[e])];
        found.push_back({origins[e], std::exchange(upper, origins[e])});
      }
    }
    std::ranges::copy(found, twins_.begin() + taken.fetch_add(std::ssize(found)));
    far += std::ranges::count_if(found, [](const Twins& twins) {
      return std::abs(Index{twins.upper} - Index{twins.lower}) > cached_values;
    });
  });
  are_twins_far_ = 2 * far > std::ssize(twins_);
}

bool InputLayout::describes(const SymmetricView& view, Tasks& tasks) const {
  const SparseView& matrix = view.matrix;
  return matrix.rows == rows_ && matrix.columns == rows_ && matrix.indices.wide == wide_ &&
         triangle_as_stored(view) == triangle_ && (matrix.counts.size == 0 || sources_.empty()) &&
         are_equal(bytes_of(matrix.starts), starts_, tasks) &&
         are_equal(bytes_of(matrix.indices), indices_, tasks);
}

bool InputLayout::can_read(const SparseView& view, Tasks& tasks) const {
  if (are_twins_far_ && is_exactly_symmetric(view, tasks)) return true;
  const double* values = view.values;
  std::atomic<bool> symmetric{true};
  tasks.for_ranges(std::ssize(twins_), items_per_task, [&](Index begin, Index end) {
    for (Index t = begin; t < end; ++t) {
      const double lower = values[twins_[t].lower];
      const double upper = values[twins_[t].upper];
      if (lower == upper) continue;
      if (!(std::abs(lower - upper) <= symmetry_tolerance * std::abs(lower))) symmetric = false;
    }
  });
  return symmetric && !sources_.empty();
}

bool InputLayout::is_finite(const double* values) const {
  return std::all_of(sources_.begin(), sources_.end() - dense::source_lookahead,
                     [&](std::uint32_t source) { return std::isfinite(values[source]); });
}

}  // namespace gmrf
