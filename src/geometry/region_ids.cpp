#include "gmrf/geometry/region_ids.hpp"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <charconv>
#include <cmath>
#include <ranges>

#include "gmrf/support/errors.hpp"
#include "support/format.hpp"

namespace gmrf {
namespace {

std::string folded_id(std::string_view id) {
  return boost::to_lower_copy(std::string(id), std::locale::classic());
}

}  // namespace

RegionIds::RegionIds(const std::vector<std::string>& ids, std::string column)
    : column_(std::move(column)) {
  for (const auto [region, id] : std::views::enumerate(ids)) {
    if (const Index first = add(id); first != region)
      throw InvalidInput(formatted("regions {{}} and {{}} have one id, {}", id), {first, region});
  }
}

RegionIds RegionIds::counted(Index size, Index first, std::string column) {
  RegionIds ids({}, std::move(column));
  for (Index region = 0; region < size; ++region) ids.add(std::to_string(first + region));
  return ids;
}

Index RegionIds::add(std::string_view id) {
  Index region = size();
  if (const std::optional<Index> number = number_in(id)) {
    region = by_number_.try_emplace(*number, region).first->second;
  } else if (!id.empty()) {
    region = by_name_.try_emplace(std::string(id), region).first->second;
    Index& folded = by_folded_name_.try_emplace(folded_id(id), region).first->second;
    if (folded != region) folded = -1;
  }
  if (region == size()) ids_.emplace_back(id);
  return region;
}

Index RegionIds::find(std::string_view id) const {
  if (const std::optional<Index> number = number_in(id)) return find(*number);
  if (const auto found = by_name_.find(std::string(id)); found != by_name_.end())
    return found->second;
  const auto found = by_folded_name_.find(folded_id(id));
  return found == by_folded_name_.end() ? -1 : found->second;
}

Index RegionIds::find(Index number) const {
  const auto found = by_number_.find(number);
  return found == by_number_.end() ? -1 : found->second;
}

std::optional<Index> RegionIds::number_in(std::string_view id) {
  if (id.find_first_of("eE") != id.npos && id.find_first_of("+.") == id.npos) return {};
  if (id.starts_with('+')) id.remove_prefix(1);
  double value = NAN;
  const char* const end = id.data() + id.size();
  const bool is_exact =
      std::from_chars(id.data(), end, value).ptr == end && std::abs(value) < 0x1p53;
  return is_exact && value == std::floor(value) ? std::optional<Index>(value) : std::nullopt;
}

std::optional<Index> RegionIds::first_number() const {
  const Index first = by_number_.contains(0) ? 0 : 1;
  const auto is_inside = [&](Index number) { return number >= first && number < first + size(); };
  if (!by_name_.empty() || !std::ranges::all_of(std::views::keys(by_number_), is_inside)) return {};
  return first;
}

}  // namespace gmrf
