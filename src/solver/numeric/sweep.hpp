// A pass over the supernodal tree. Factoring, solving and inverting differ only in what they do at
// each front; the order, the threads and the memory are arranged here.
#pragma once

#include <initializer_list>
#include <span>
#include <vector>

#include "solver/dense/kernels.hpp"
#include "solver/numeric/factor.hpp"
#include "solver/symbolic/structure.hpp"

namespace gmrf {

/// Always inlined, since GCC drops a call that does nothing but prefetch.
template <class T>
[[gnu::always_inline]] inline void prefetch_range(const T* first, Index count) {
  constexpr Index cache_line = 64;
  const auto* bytes = reinterpret_cast<const char*>(first);
  for (Index at = 0; at < count * Index{sizeof(T)} + cache_line / 2; at += cache_line) {
    __builtin_prefetch(bytes + at, 0, 2);
  }
}

/// The supernodes on the paths from some of them to the root.
class Paths {
 public:
  explicit Paths(const Structure& structure)
      : structure_(structure),
        supernodes_(structure.supernodes.size(), false),
        branches_(structure.branches.size(), false) {
    branches_.back() = true;
  }

  void add(Node first) {
    for (Node s = first; s >= 0 && !supernodes_[s]; s = structure_.supernodes[s].parent) {
      supernodes_[s] = true;
      branches_[structure_.supernodes[s].branch] = true;
    }
  }

  [[nodiscard]] bool has_supernode(Index s) const { return supernodes_[s]; }
  [[nodiscard]] bool has_branch(Index b) const { return branches_[b]; }

 private:
  const Structure& structure_;
  std::vector<bool> supernodes_;
  std::vector<bool> branches_;
};

/// What a sweep hands to the work on one front.
struct Visit {
  Node index;
  const Supernode& supernode;
  /// Its columns of L, with its slot as the update matrix. Going up, the slot is to be written and
  /// the children's are full; going down, the reverse.
  dense::Front front;
  std::span<const dense::Child> children;
  double* scratch;
  Tasks* team;  ///< Null unless the front is worth sharing among threads.
};

class Sweep {
 public:
  enum class Kind { factor, invert, solve };

  /// `sides` counts the right-hand sides of a solve. With `paths`, only those are visited.
  Sweep(const Factor& factor, Kind kind, Tasks& tasks, Index sides = 0,
        const Paths* paths = nullptr);

  /// The memory of a branch while it is being worked on.
  struct Room {
    const Branch& branch;
    double* columns;  ///< The branch's own.
    double* stack;
    double* scratch;
    dense::Child* children;
  };
  using BranchWork = FunctionRef<void(const Room&)>;

  /// work(visit) for each front of a branch, after its children.
  template <class Work>
  [[nodiscard]] auto upward(const Work& work) const {
    return [this, &work](const Room& room) {
      for (Node s = room.branch.begin; s < room.branch.end; ++s) visit<1>(s, room, work);
    };
  }

  /// work(visit) for each front of a branch, before its children.
  template <class Work>
  [[nodiscard]] auto downward(const Work& work) const {
    return [this, &work](const Room& room) {
      for (Node s = room.branch.end - 1; s >= room.branch.begin; --s) visit<-1>(s, room, work);
    };
  }

  struct Stage {
    Sweep& sweep;
    BranchWork work;
  };
  using Stages = std::initializer_list<Stage>;

  /// These two run sweeps of one factor, on the same paths, in one pass: each branch goes through
  /// all the stages while its columns are in cache. A subtree that the factor has dropped is
  /// factored again first.
  static void climb(Stages stages);
  static void descend(Stages stages);

  template <class Work>
  void up(const Work& work) {
    climb({{*this, upward(work)}});
  }

  template <class Work>
  void down(const Work& work) {
    descend({{*this, downward(work)}});
  }

  /// Goes up only the dropped subtree of branch `root`, whose columns are at `columns`.
  void climb_subtree(Index root, double* columns, BranchWork work);

 private:
  /// If `b` is kept, step(b, its columns). If it is the root of a dropped subtree, the same for
  /// each branch of that, in the order of `direction`.
  void with_columns(Index b, Index direction, FunctionRef<void(Index, double*)> step) const;
  void step_up(Index b, double* columns, BranchWork work);
  void step_down(Index b, double* columns, BranchWork work);
  void run_branch(Index b, double* columns, BranchWork work);
  void reserve_exports(Index b);
  [[nodiscard]] bool includes_branch(Index b) const {
    return paths_ == nullptr || paths_->has_branch(b);
  }

  [[nodiscard]] double* slot_of(Index s, const Room& room) const {
    const Supernode& supernode = structure_.supernodes[s];
    const bool on_stack = s >= room.branch.begin && supernode.parent < room.branch.end;
    return (on_stack ? room.stack : exports_.items()[supernode.branch].data()) +
           supernode.slot[slot_kind_] * slot_scale_;
  }

  /// Small fronts are read too irregularly for the hardware to see that L, the supernodes and their
  /// pieces are each one long stream, so every front asks for its share of what lies ahead.
  template <Index direction>
  [[gnu::always_inline]] void prefetch(Index s, const Room& room) const {
    constexpr Index doubles_ahead = 4096;
    constexpr Index supernodes_ahead = 64;
    const Supernode& supernode = structure_.supernodes[s];
    const Index size = dense::Front::columns_size(supernode.pivots, supernode.boundary());
    const Index window = std::min(size, doubles_ahead);
    const Index begin =
        supernode.columns + direction * doubles_ahead + (direction > 0 ? size - window : 0);
    const Index end = std::min(begin + window, room.branch.columns_end);
    if (begin >= room.branch.columns && begin < end)
      prefetch_range(room.columns + (begin - room.branch.columns), end - begin);
    const Index far = s + 2 * direction * supernodes_ahead;
    if (far < 0 || far >= std::ssize(structure_.supernodes)) return;
    prefetch_range(&structure_.supernodes[far], 1);
    const Supernode& near = structure_.supernodes[s + direction * supernodes_ahead];
    prefetch_range(&structure_.order[near.first], near.pivots);
    prefetch_range(near.map.pieces, near.map.piece_count);
    if (kind_ == Kind::solve && slot_scale_ == 1) return;
    prefetch_range(near.map.places, near.map.rows);
  }

  template <Index direction, class Work>
  void visit(Node s, const Room& room, const Work& work) const {
    if (paths_ != nullptr && !paths_->has_supernode(s)) return;
    const Supernode& supernode = structure_.supernodes[s];
    if (prefetches_) prefetch<direction>(s, room);
    std::size_t count = 0;
    for_each_child(structure_.supernodes, s, [&](Index child) {
      if (paths_ != nullptr && !paths_->has_supernode(child)) return;
      room.children[count++] = {slot_of(child, room), &structure_.supernodes[child].map};
    });
    const Index rows = supernode.pivots + supernode.boundary();
    work(Visit{s,
               supernode,
               dense::Front::over(supernode.pivots, supernode.boundary(),
                                  room.columns + (supernode.columns - room.branch.columns),
                                  slot_of(s, room)),
               {room.children, count},
               room.scratch,
               rows >= fewest_shared_rows_ ? &tasks_ : nullptr});
  }

  const Factor& factor_;
  const Structure& structure_;
  Workspace& workspace_;
  Tasks& tasks_;
  Kind kind_;
  const Paths* paths_;
  SlotKind slot_kind_;
  Index slot_scale_;
  Index fewest_shared_rows_;
  bool prefetches_;
  bool flushes_;
  Workspace::Array<Workspace::Block> exports_;
};

}  // namespace gmrf
