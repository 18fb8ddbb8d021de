#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "io/input_file.hpp"

namespace gmrf::io {

/// A neighbour list in INLA's or the GAL format. Both give the number of regions, and then for each
/// its id, the number of its neighbours and their ids.
///
/// Ids that run from 0 or from 1 without a gap number the regions. Any others, such as codes and
/// names, leave the regions in the order of the file.
class GraphFile {
 public:
  /// @throws InvalidInput at the line of the fault, also for a link that is listed only one way.
  explicit GraphFile(const TextFile& file);

  [[nodiscard]] Index size() const { return std::ssize(neighbours_); }
  [[nodiscard]] const std::vector<std::vector<Index>>& neighbours() const { return neighbours_; }

  /// The region with this id, or −1. Whole numbers match by value, so 01001 is 1001.
  /// Letter case matters only between names that differ in nothing else.
  [[nodiscard]] Index find(std::string_view id) const;

  /// Whether the ids are 0, 1, …, size() − 1.
  [[nodiscard]] bool counts_from_zero() const { return counts_from_zero_; }

 private:
  void number_by_ids();

  std::unordered_map<std::string, Index> regions_;
  std::unordered_map<std::string, Index> regions_in_lower_case_;  ///< −1 where several share one.
  std::vector<std::vector<Index>> neighbours_;
  bool counts_from_zero_ = false;
};

}  // namespace gmrf::io
