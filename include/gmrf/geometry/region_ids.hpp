#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "gmrf/support/types.hpp"

namespace gmrf {

/// What the regions of a graph are called: numbers, codes or names, by which a table's rows find
/// them. Whole numbers match by value, so 01001 is 1001. Letter case matters only between names
/// that differ in nothing else.
///
/// An empty id marks a region that a list of links leaves out, because it has no neighbour.
class GMRF_API RegionIds {
 public:
  /// ids[i] is that of region i. `column` is the column of a table that holds them, if it is known.
  /// @throws InvalidInput if an id is given twice.
  explicit RegionIds(const std::vector<std::string>& ids = {}, std::string column = {});

  /// The ids first, first + 1, …
  [[nodiscard]] static RegionIds counted(Index size, Index first, std::string column = {});

  /// The region with exactly this id. It is added at the end if the id is new or empty.
  Index add(std::string_view id);

  /// The region with this id, or −1.
  [[nodiscard]] Index find(std::string_view id) const;
  [[nodiscard]] Index find(Index number) const;

  /// The whole number that an id stands for. R writes 100000 as 1e+05, but 1E5 is a code.
  [[nodiscard]] static std::optional<Index> number_in(std::string_view id);

  /// 0 if the ids lie between 0 and size() − 1 and include 0, or else 1 if they lie between 1 and
  /// size(). Nothing for any other codes or names.
  [[nodiscard]] std::optional<Index> first_number() const;

  [[nodiscard]] Index size() const { return std::ssize(ids_); }
  [[nodiscard]] const std::vector<std::string>& list() const { return ids_; }
  [[nodiscard]] const std::string& column() const { return column_; }

  /// Whether the regions' order means something, so that row i of a table may be region i.
  [[nodiscard]] bool is_ordered() const { return is_ordered_; }
  void forget_order() { is_ordered_ = false; }

 private:
  std::vector<std::string> ids_;
  std::string column_;
  bool is_ordered_ = true;
  std::unordered_map<Index, Index> by_number_;
  std::unordered_map<std::string, Index> by_name_;
  std::unordered_map<std::string, Index> by_folded_name_;  ///< −1 where several share one.
};

}  // namespace gmrf
