#include "gmrf/formula/join.hpp"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <ranges>

#include "gmrf/support/errors.hpp"
#include "support/format.hpp"

namespace gmrf {
namespace {

/// A column may be the ids if it holds more than this share of them. For numbers from 1 to n the
/// share is higher, since n random numbers in that range hold 63% of them.
constexpr double share_of_codes = 0.5;
constexpr double share_of_numbers = 0.8;

/// A column, read as ids.
struct IdMatch {
  const IdColumn* column;
  std::vector<Index> regions;  ///< −1 where the cell is no id.
  Index shift = 0;             ///< What was added to the column's numbers.
  Index found = 0;             ///< How many of the graph's known ids it holds.

  [[nodiscard]] bool is_complete() const { return !std::ranges::contains(regions, -1); }
};

class Joiner {
 public:
  Joiner(const RegionIds& ids, const JoinRequest& request)
      : ids_(ids), request_(request), first_(ids.first_number()) {
    for (const auto [region, id] : std::views::enumerate(ids.list())) {
      if (id.empty()) unnamed_.push_back(region);
    }
  }

  [[nodiscard]] RegionJoin by_request() const {
    const IdColumn* column = column_called(request_.id);
    if (request_.id != "row") {
      if (column != nullptr) return by_column(match(*column));
      throw InvalidInput(formatted("there is no column \"{}\"", request_.id));
    }
    if (column == nullptr) return by_order();
    const IdMatch rival = match(*column);
    if (request_.rows != ids_.size()) return by_column(rival);
    if (!rival.is_complete() || is_in_order(rival)) return by_order();
    throw InvalidInput(formatted("{}row could mean the rows' order or the column \"{}\"; rename it",
                                 request_.id_option, column->name));
  }

  [[nodiscard]] RegionJoin by_rule() const {
    if (const IdColumn* column = column_called(ids_.column())) {
      // Some programs name a column, but number the regions in its order instead of using its ids.
      const IdMatch named = match(*column);
      const bool fits_order = named.found > 0 ? is_in_order(named) : first_.has_value();
      if (named.is_complete() || !fits_order) return by_column(named);
    }
    std::vector<IdMatch> matches;
    const double least =
        (first_ ? share_of_numbers : share_of_codes) * static_cast<double>(known());
    for (const IdColumn& column : request_.columns) {
      if (IdMatch each = match(column); static_cast<double>(each.found) > least)
        matches.push_back(std::move(each));
    }
    if (const IdMatch* exact = first_ ? nullptr : exact_among(matches)) return by_column(*exact);

    const auto shuffled =
        std::ranges::find_if_not(matches, [&](const IdMatch& each) { return is_in_order(each); });
    if (shuffled == matches.end()) return by_order();
    // R's and pandas's row names are in order whatever the rows are, so they show nothing.
    const auto ordered = std::ranges::find_if(matches, [&](const IdMatch& each) {
      const std::string& name = each.column->name;
      return is_in_order(each) && !name.empty() && !name.starts_with("Unnamed: ") &&
             (each.shift == 0 || shuffled->shift != 0);
    });
    if (ordered == matches.end()) refuse_doubtful(*shuffled);
    RegionJoin join = by_order();
    join.notes.push_back(
        formatted("the rows are taken in order, as the column \"{0}\" is; if the ids are in "
                  "\"{1}\", give {2}{1}",
                  ordered->column->name, shuffled->column->name, request_.id_option));
    return join;
  }

 private:
  [[nodiscard]] Index known() const { return ids_.size() - std::ssize(unnamed_); }

  [[nodiscard]] const IdColumn* column_called(const std::string& name) const {
    const std::vector<IdColumn>& columns = request_.columns;
    auto found = std::ranges::find(columns, name, &IdColumn::name);
    if (found == columns.end()) {
      found = std::ranges::find_if(columns, [&](const IdColumn& column) {
        return boost::iequals(column.name, name, std::locale::classic());
      });
    }
    return name.empty() || found == columns.end() ? nullptr : &*found;
  }

  [[nodiscard]] IdMatch look_up(const IdColumn& column, Index shift) const {
    IdMatch result{&column, {}, shift};
    std::vector<bool> is_found(ids_.size());
    for (const std::string_view cell : column.cells) {
      const std::optional<Index> number = RegionIds::number_in(cell);
      const Index region = number ? ids_.find(*number + shift) : ids_.find(cell);
      result.regions.push_back(region);
      if (region >= 0) is_found[region] = true;
    }
    result.found = std::ranges::count(is_found, true);
    return result;
  }

  [[nodiscard]] IdMatch match(const IdColumn& column) const {
    IdMatch result = look_up(column, 0);
    if (first_ && unnamed_.empty() && !result.is_complete()) {
      // A 0 might be a code for "unknown", so ids count from 0 only if every region is among them.
      IdMatch shifted = look_up(column, *first_ == 0 ? -1 : 1);
      const bool is_shifted = *first_ == 0 ? std::ranges::contains(shifted.regions, known() - 1) &&
                                                 !std::ranges::contains(result.regions, 0)
                                           : shifted.found == known();
      if (is_shifted && shifted.found > result.found) return shifted;
    }
    // Regions whose ids are unknown have no neighbour, so any of them will do for a new id.
    RegionIds strangers;
    for (auto&& [region, cell] : std::views::zip(result.regions, column.cells)) {
      if (region >= 0 || cell.empty() || unnamed_.empty()) continue;
      if (const Index k = strangers.add(cell); k < std::ssize(unnamed_)) region = unnamed_[k];
    }
    return result;
  }

  /// Whether every id that was found is in its region's row.
  [[nodiscard]] bool is_in_order(const IdMatch& match) const {
    return request_.rows == ids_.size() &&
           std::ranges::all_of(std::views::enumerate(match.regions), [](const auto& entry) {
             const auto [row, region] = entry;
             return region < 0 || region == row;
           });
  }

  /// The column that holds all the ids and nothing else. Of several, that which is in order; none
  /// if they disagree otherwise.
  [[nodiscard]] const IdMatch* exact_among(const std::vector<IdMatch>& matches) const {
    const IdMatch* exact = nullptr;
    bool do_all_agree = true;
    for (const IdMatch& each : matches) {
      if (!each.is_complete() || each.found < known()) continue;
      if (is_in_order(each)) return &each;
      if (exact == nullptr) exact = &each;
      do_all_agree = do_all_agree && each.regions == exact->regions;
    }
    return do_all_agree ? exact : nullptr;
  }

  [[noreturn]] void refuse_doubtful(const IdMatch& match) const {
    const std::string& name = match.column->name;
    const std::string& option = request_.id_option;
    const std::string by_ids = name.empty() ? formatted("a heading to it and {}COLUMN", option)
                                            : formatted("{}{}", option, name);
    const std::string by_rows = formatted(", or {}row if row i is region i", option);
    throw InvalidInput(formatted(
        "the column \"{}\" holds {} of the graph's {} ids, in another order. If it says which "
        "region a row is, give {}{}",
        name, match.found, ids_.size(), by_ids, request_.rows == ids_.size() ? by_rows : ""));
  }

  [[nodiscard]] RegionJoin by_column(const IdMatch& match) const {
    const std::string& name = match.column->name;
    for (const auto [row, cell] : std::views::enumerate(match.column->cells)) {
      if (match.regions[row] >= 0) continue;
      if (cell.empty())
        throw InvalidInput(formatted("row {{}} has no id in the column \"{}\"", name), {row});
      throw InvalidInput(
          formatted("the id \"{}\" in row {{}} of the column \"{}\" is not a region of the graph",
                    cell, name),
          {row});
    }
    RegionJoin join{match.regions, name};
    if (match.shift != 0 || (first_ == 0 && !std::ranges::contains(match.regions, 0))) {
      join.notes.push_back(
          formatted("the graph counts its regions from {}, and the ids are taken to count from {}",
                    *first_, *first_ - match.shift));
    }
    return join;
  }

  [[nodiscard]] RegionJoin by_order() const {
    if (request_.rows == ids_.size() && ids_.is_ordered())
      return {std::views::iota(Index{0}, request_.rows) | std::ranges::to<std::vector>()};
    const std::string cause = ids_.is_ordered()
                                  ? formatted("there are {} rows, but the graph has {} regions",
                                              request_.rows, ids_.size())
                                  : "the graph's links do not show the order of its regions";
    throw InvalidInput(
        formatted("{}; name the column of ids with {}COLUMN", cause, request_.id_option));
  }

  const RegionIds& ids_;
  const JoinRequest& request_;
  std::optional<Index> first_;  ///< 0 or 1 if the ids just count the regions.
  std::vector<Index> unnamed_;  ///< The regions whose ids are unknown.
};

}  // namespace

RegionJoin join_regions(const Graph& graph, const JoinRequest& request) {
  for (const IdColumn& column : request.columns) {
    if (std::ssize(column.cells) == request.rows) continue;
    throw InvalidInput(formatted("the column \"{}\" has {} rows, but the table has {}", column.name,
                                 column.cells.size(), request.rows));
  }
  const RegionIds counted = RegionIds::counted(graph.ids() == nullptr ? graph.size() : 0, 0);
  const Joiner joiner(graph.ids() == nullptr ? counted : *graph.ids(), request);
  return request.id.empty() ? joiner.by_rule() : joiner.by_request();
}

}  // namespace gmrf
