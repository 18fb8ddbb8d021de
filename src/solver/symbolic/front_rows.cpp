#include "solver/symbolic/front_rows.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <utility>

#include "solver/dense/kernels.hpp"

namespace gmrf {
namespace {

/// Sorts distinct values. A few are placed by counting the smaller ones, which has no branches.
void sort_distinct(std::span<Node> values) {
  constexpr std::size_t few = 48;
  if (values.size() > few) return std::sort(values.begin(), values.end());
  std::array<Node, few> unsorted;
  std::ranges::copy(values, unsorted.begin());
  for (std::size_t i = 0; i < values.size(); ++i) {
    Node rank = 0;
    for (std::size_t j = 0; j < values.size(); ++j) rank += unsorted[j] < unsorted[i] ? 1 : 0;
    values[rank] = unsorted[i];
  }
}

/// Merges sorted `fresh` into the `count` sorted values at `rows`, from the end.
void merge_into(Node* rows, Index count, std::span<const Node> fresh) {
  Index left = std::ssize(fresh);
  while (left > 0 && count > 0) {
    const Node old_row = rows[count - 1];
    const Node new_row = fresh[left - 1];
    rows[count + left - 1] = std::max(old_row, new_row);
    const Index took_old = old_row > new_row ? 1 : 0;
    count -= took_old;
    left -= 1 - took_old;
  }
  std::copy_n(fresh.begin(), left, rows);
}

template <class T>
void grow(Buffer<T>& buffer, Index size) {
  constexpr Index least_size = 512;  // Spares a tiny field all reallocation.
  if (std::ssize(buffer) < size) buffer.resize(std::max(2 * size, least_size));
}

/// Works through branches, one at a time.
class RowFinder {
 public:
  explicit RowFinder(Structure& structure) : structure_(structure), marks_(structure.size(), 0) {}

  void process(const Branch& branch, const Buffer<Index>& first_pieces,
               std::atomic<Index>& entries_taken) {
    entry_count_ = 0;
    for (Node s = branch.begin; s < branch.end; ++s) {
      Supernode& supernode = structure_.supernodes[s];
      const std::span<Entry> entries = collect_entries(supernode);
      find_rows(s, entries);
      locate(supernode, entries);
      for_each_child(structure_.supernodes, s, [&](Index child) {
        map_child(structure_.supernodes[child], supernode, first_pieces[child]);
      });
    }
    const Index first = entries_taken.fetch_add(entry_count_);
    for (Index e = 0; e < entry_count_; ++e) {
      structure_.sources[first + e] = entries_[e].source;
      structure_.targets[first + e] = entries_[e].target;
    }
    for (Node s = branch.begin; s < branch.end; ++s) structure_.supernodes[s].first_entry += first;
  }

 private:
  struct Entry {
    std::uint32_t source;
    std::uint32_t target;  ///< At first, only the column's part of it.
    Node row;
  };

  /// The matrix's entries on and below the diagonal in a supernode's columns.
  std::span<Entry> collect_entries(Supernode& supernode) {
    constexpr Node lookahead = 12;
    const Pattern& pattern = *structure_.pattern;
    const Node* order = structure_.order.data();
    const Node* position = structure_.position.data();
    const Index first = entry_count_;
    Index count = first;
    for (Node j = 0, at = supernode.first; j < supernode.pivots; ++j, ++at) {
      if (at + 2 * lookahead < pattern.columns) {
        __builtin_prefetch(&pattern.starts[order[at + 2 * lookahead]]);
        __builtin_prefetch(&pattern.indices[pattern.starts[order[at + lookahead]]]);
      }
      const Index begin = pattern.starts[order[at]];
      const Index end = pattern.starts[order[at] + 1];
      grow(entries_, count + end - begin);
      Entry* entries = entries_.data();
      for (Index e = begin; e < end; ++e) {
        const Node row = position[pattern.indices[e]];
        entries[count] = {static_cast<std::uint32_t>(e),
                          static_cast<std::uint32_t>(dense::tile * j), row};
        count += row >= at ? 1 : 0;
      }
    }
    entry_count_ = count;
    supernode.first_entry = first;
    supernode.entry_count = static_cast<std::uint32_t>(count - first);
    return std::span(entries_).subspan(first, count - first);
  }

  /// The boundary is the union of the children's and of the entries' rows, less the pivots.
  void find_rows(Node s, std::span<const Entry> entries) {
    Supernode& supernode = structure_.supernodes[s];
    const Node seen = -1 - s;
    Node* marks = marks_.data();
    std::fill_n(marks + supernode.first, supernode.pivots, seen);
    grow(fresh_, supernode.boundary() + 1);
    Node* fresh = fresh_.data();
    Node* rows = structure_.rows.data() + supernode.first_row;
    Index count = 0;
    const auto unseen = [&](const auto& items, const auto& row_of) {
      Index found = 0;
      for (const auto& item : items) {
        const Node row = fresh[found] = row_of(item);
        found += std::exchange(marks[row], seen) != seen ? 1 : 0;
      }
      return std::span(fresh, found);
    };
    const auto add = [&](std::span<const Node> sorted) {
      merge_into(rows, count, sorted);
      count += std::ssize(sorted);
    };
    for_each_child(structure_.supernodes, s, [&](Index child) {
      add(unseen(structure_.boundary_of(structure_.supernodes[child]), std::identity()));
    });
    const std::span<Node> own = unseen(entries, [](const Entry& entry) { return entry.row; });
    sort_distinct(own);
    add(own);
    supernode.map.rows = static_cast<Node>(count);
    for (Node i = 0; i < supernode.pivots; ++i) marks[supernode.first + i] = i;
    for (Node i = 0; i < count; ++i) marks[rows[i]] = i;
  }

  void locate(const Supernode& supernode, std::span<Entry> entries) {
    const Node end = supernode.first + supernode.pivots;
    const std::array parts{dense::Panels::triangle(nullptr),
                           dense::Panels::rectangle(nullptr, supernode.pivots)};
    const std::array<Index, 2> starts{0, dense::triangle_size(supernode.pivots)};
    for (Entry& entry : entries) {
      const std::size_t part = entry.row < end ? 0 : 1;
      entry.target +=
          static_cast<std::uint32_t>(starts[part] + parts[part].offset(marks_[entry.row], 0));
    }
  }

  void map_child(Supernode& child, const Supernode& parent, Index first_piece) {
    const std::span<const Node> rows = structure_.boundary_of(child);
    const std::span<Node> places(structure_.places.data() + child.first_row, rows.size());
    const Node end = parent.first + parent.pivots;
    Node pivot_rows = 0;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      places[i] = marks_[rows[i]];
      pivot_rows += rows[i] < end ? 1 : 0;
    }
    child.map = dense::make_row_map(places, pivot_rows, structure_.pieces.data() + first_piece);
  }

  Structure& structure_;
  /// By position: −1 − s once supernode s has seen the row, and then its place in that front.
  Buffer<Node> marks_;
  Buffer<Node> fresh_;
  Buffer<Entry> entries_;
  Index entry_count_ = 0;
};

/// Gives each supernode room for its rows and pieces. @return where the pieces begin.
Buffer<Index> reserve_rows(Structure& structure) {
  Buffer<Index> first_pieces(structure.supernodes.size());
  Index rows = 0;
  Index pieces = 0;
  for (std::size_t s = 0; s < first_pieces.size(); ++s) {
    Supernode& supernode = structure.supernodes[s];
    supernode.first_row = std::exchange(rows, rows + supernode.boundary());
    first_pieces[s] = pieces;
    if (supernode.parent < 0) continue;
    const Supernode& parent = structure.supernodes[supernode.parent];
    pieces += dense::most_pieces(supernode.boundary(), parent.pivots, parent.boundary());
  }
  structure.rows.resize(rows);
  structure.places.resize(rows);
  structure.pieces.resize(pieces);
  return first_pieces;
}

}  // namespace

void find_front_rows(Structure& structure, Tasks& tasks) {
  const Buffer<Index> first_pieces = reserve_rows(structure);
  const Index triangle = (structure.pattern->entries() + structure.size()) / 2;
  structure.sources.resize(triangle + dense::source_lookahead);
  structure.targets.resize(triangle);

  std::atomic<Index> entries_taken{0};
  std::mutex mutex;
  std::vector<std::unique_ptr<RowFinder>> idle;
  std::vector<Index> counters(structure.branches.size());
  tasks.climb(structure.branch_parents, counters, [&](Index b) {
    std::unique_ptr<RowFinder> finder;
    if (const std::lock_guard lock(mutex); !idle.empty()) {
      finder = std::move(idle.back());
      idle.pop_back();
    }
    if (!finder) finder = std::make_unique<RowFinder>(structure);
    finder->process(structure.branches[b], first_pieces, entries_taken);
    const std::lock_guard lock(mutex);
    idle.push_back(std::move(finder));
  });
  std::fill(structure.sources.begin() + entries_taken, structure.sources.end(), 0);
}

}  // namespace gmrf
