// Which columns of L are stored. In two dimensions the arithmetic is at the top of the tree, but
// the storage is spread over all its levels, so subtrees are cheap to drop and to factor again.
#pragma once

#include <vector>

#include "gmrf/support/options.hpp"
#include "solver/symbolic/structure.hpp"
#include "support/constants.hpp"

namespace gmrf {

/// What a factor should store. Its answers are the same to the bit.
enum class Keep {
  whole,
  what_fits,  ///< The whole, unless only its top fits the memory limit.
  top,        ///< For a factor that is read once: only its top, unless the whole is small.
};

struct StoragePlan {
  static constexpr Index kept = -1;

  struct Place {
    Index subtree = kept;  ///< The root branch of the dropped subtree that holds this branch.
    Index offset = 0;      ///< Of its columns, among the kept ones or among that subtree's.
  };

  std::vector<Place> places;  ///< Of each branch.
  Index kept_size = 0;        ///< In doubles, as is the next.
  Index largest_subtree = 0;

  [[nodiscard]] bool is_whole() const { return largest_subtree == 0; }
};

/// The plan that drops every subtree of at most `limit` doubles, unless it takes longer than
/// `seconds_each` for each of them to factor.
[[nodiscard]] StoragePlan plan_dropping(const Structure& structure, Index limit,
                                        double seconds_each = infinity);

/// @throws MemoryLimitExceeded if the job would not fit under any plan that `keep` allows.
[[nodiscard]] StoragePlan plan_storage(const Structure& structure, Keep keep,
                                       const Options& options);

}  // namespace gmrf
