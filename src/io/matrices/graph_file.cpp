// INLA, GAL and GWT files all start with the number of regions. The first two then give each
// region's id, its number of neighbours and their ids. GWT has a line "id id number" for each link.
#include "io/matrices/graph_file.hpp"

#include <algorithm>
#include <expected>
#include <ranges>
#include <set>
#include <span>

#include "io/matrices/matrix_market.hpp"
#include "io/numbers.hpp"
#include "io/tables/records.hpp"
#include "io/words.hpp"
#include "support/format.hpp"
#include "support/memory.hpp"

namespace gmrf::io {
namespace {

/// Commas separate too, since ids and counts have no decimals.
constexpr std::string_view graph_separators = " \t\r;,";
/// About what a region's id and its empty list of neighbours take.
constexpr double bytes_per_region = 256;

/// A region's id, and those of all or some of its neighbours.
struct NeighbourList {
  std::string_view region;
  std::span<const std::string_view> neighbours;
};

using NeighbourLists = std::vector<NeighbourList>;

struct ListFault {
  const char* place;
  std::string cause;
};

class GraphReader {
 public:
  explicit GraphReader(const TextFile& file) : file_(file) {
    WordLines lines(file, graph_separators);
    read_header(lines);
    if (!words_.empty()) line_starts_.push_back(std::ssize(words_));
    while (lines.append_to(words_)) line_starts_.push_back(std::ssize(words_));
  }

  GraphFile read(const Options& options) {
    const std::expected<NeighbourLists, ListFault> lists = read_lists();
    if (!is_gwt(lists)) {
      if (!lists) file_.refuse_at(lists.error().place, lists.error().cause);
      return graph_of(*lists, ids_of_lists(*lists));
    }
    require_memory("reading " + file_.name(), static_cast<double>(size_) * bytes_per_region,
                   options);
    const NeighbourLists links = read_links();
    return graph_of(links, ids_of_links(links));
  }

 private:
  /// The first line is "n" or "0 n source column", and lines of text above it are a title. In
  /// INLA's format the lists may follow n on the same line.
  void read_header(WordLines& lines) {
    const auto is_number = [](std::string_view word) { return parse_number(word).has_value(); };
    for (int line = 0; line < longest_title; ++line) {
      Words words = lines.next();
      if (words.empty()) break;
      if (header_ == nullptr) header_ = words[0].data();
      while (words.size() > 1 && is_missing(words.back())) words.pop_back();
      const bool is_long = words.size() > 1 && words[0] == "0";
      const bool has_only_numbers = std::ranges::all_of(words, is_number);
      size_ = parse_whole_number(words[is_long ? 1 : 0]).value_or(0);
      if (size_ > 0 && (is_long || has_only_numbers)) {
        header_ = words[0].data();
        if (is_long && words.size() > 3) column_ = words.back();
        if (!is_long) words_.assign(words.begin() + 1, words.end());
        is_header_alone_ = words_.empty();
        return;
      }
      if (has_only_numbers) break;
    }
    if (header_ == nullptr) file_.refuse("the file is empty");
    file_.refuse_at(header_,
                    "a graph in INLA's, the GAL or the GWT format starts with its number of "
                    "regions, and one in Matrix Market format with %%MatrixMarket");
  }

  /// Line breaks may fall anywhere. But if the lists turn out not to fit, the first that ends in
  /// the middle of a line is the likely fault, and is reported instead.
  [[nodiscard]] std::expected<NeighbourLists, ListFault> read_lists() const {
    const Index end = std::ssize(words_);
    const auto starts_line = [&](Index at) { return std::ranges::binary_search(line_starts_, at); };
    NeighbourLists lists;
    std::optional<ListFault> suspect;
    const auto fail = [&](const char* place, std::string cause) {
      return std::unexpected(suspect.value_or(ListFault{place, std::move(cause)}));
    };
    Index at = 0;
    while (std::ssize(lists) < size_ && at < end) {
      const std::string_view id = words_[at];
      const Index count = at + 1 < end ? parse_whole_number(words_[at + 1]).value_or(-1) : -1;
      if (count < 0) {
        return fail(id.data(), formatted("region {} must be followed by its number of neighbours",
                                         excerpt(id)));
      }
      const auto miscounted = [&] {
        return formatted("region {} does not list the {} neighbours that it counts", excerpt(id),
                         count);
      };
      if (count > end - at - 2) return fail(id.data(), miscounted());
      lists.push_back({id, std::span(words_).subspan(at + 2, count)});
      // R pads the short rows of a table with NA.
      for (at += count + 2; !starts_line(at) && is_missing(words_[at]);) ++at;
      if (!suspect && is_header_alone_ && !starts_line(at)) suspect = {id.data(), miscounted()};
    }
    if (std::ssize(lists) < size_) {
      return fail(header_, formatted("there are only {} regions, but this line says {}",
                                     lists.size(), size_));
    }
    // GMRFLib's files end with an ordering, of two numbers for each region.
    const bool is_line_by_line = is_header_alone_ && !suspect;
    if (!is_line_by_line && at != end && end - at != 2 * size_ &&
        (!starts_line(at) || parse_number(words_[at]))) {
      return fail(words_[at].data(), formatted("there is more than the {} regions' lists", size_));
    }
    return lists;
  }

  [[nodiscard]] auto lines() const {
    return line_starts_ | std::views::pairwise_transform([&](Index begin, Index end) {
             return std::span(words_).subspan(begin, end - begin);
           });
  }

  /// The number on a line "id id number". A decimal comma will have cut it into two words.
  [[nodiscard]] static std::optional<double> link_number(std::span<const std::string_view> line) {
    const bool is_cut = line.size() == 4 && line[2].data()[-1] != ',';
    if (line.size() != 3 && !is_cut) return {};
    return parse_number({line[2].begin(), line.back().end()});
  }

  /// Lists can have three words on every line too: if each region has one neighbour, or if the
  /// lines are wrapped. Then no region is listed twice or is its own neighbour, as it would be if
  /// links were mistaken for lists.
  [[nodiscard]] bool is_gwt(const std::expected<NeighbourLists, ListFault>& lists) const {
    if (!is_header_alone_) return false;
    if (lower_case(file_.name()).ends_with(".gwt")) return true;
    if (!std::ranges::all_of(lines(), [](auto line) { return link_number(line).has_value(); }) ||
        std::ranges::all_of(lines(), [](auto line) { return line[1] == "1"; })) {
      return false;
    }
    if (!lists) return true;
    std::set<std::string_view> regions;
    for (const auto& [region, neighbours] : *lists) {
      std::set<std::string_view> members(neighbours.begin(), neighbours.end());
      members.insert(region);
      if (members.size() <= neighbours.size() || !regions.insert(region).second) return true;
    }
    return std::to_address(lists->back().neighbours.end()) != std::to_address(words_.end());
  }

  /// GeoDa writes a link's distance in the third column, and other programs its weight. The file
  /// does not say which, so the column only tells whether there is a link.
  NeighbourLists read_links() {
    NeighbourLists links;
    std::set<double> numbers;
    for (const auto line : lines()) {
      const double number = link_number(line).value_or(-1);
      if (!(number >= 0))
        file_.refuse_at(line[0].data(), "a link is two ids and a distance or weight of 0 or more");
      links.push_back({line[0], line.subspan(1, number > 0 ? 1 : 0)});
      if (number > 0 && numbers.size() < 2) numbers.insert(number);
    }
    if (numbers.size() > 1) {
      notes_.emplace_back(
          "every link gets weight 1, since a GWT file's third column may hold distances; give "
          "weights in Matrix Market format");
    }
    return links;
  }

  [[nodiscard]] RegionIds ids_of_lists(const NeighbourLists& lists) const {
    RegionIds ids({}, column_);
    for (const auto [place, list] : std::views::enumerate(lists)) {
      if (ids.add(list.region) == place) continue;
      file_.refuse_at(list.region.data(),
                      formatted("region {} is listed twice", excerpt(list.region)));
    }
    const std::optional<Index> first = ids.first_number();
    return first ? RegionIds::counted(size_, *first, column_) : ids;
  }

  /// Regions without a neighbour are not in the file, so their ids may stay unknown.
  RegionIds ids_of_links(const NeighbourLists& links) {
    RegionIds ids({}, column_);
    const auto add = [&](std::string_view id) {
      if (ids.add(id) < size_) return;
      file_.refuse_at(id.data(), formatted("with {} there are more than the header's {} regions",
                                           excerpt(id), size_));
    };
    for (const NeighbourList& link : links) add(link.region);
    if (ids.size() < size_) ids.forget_order();
    for (const NeighbourList& link : links) std::ranges::for_each(link.neighbours, add);
    while (ids.size() < size_) ids.add("");
    const std::optional<Index> first = ids.first_number();
    if (!first) return ids;
    if (*first == 0 || ids.find(size_) >= 0) return RegionIds::counted(size_, *first, column_);
    notes_.push_back(formatted(
        "neither region 0 nor region {} has a link; unless the table has ids, regions count from 1",
        size_));
    ids = RegionIds::counted(size_ - 1, 1, column_);
    ids.add("");
    return ids;
  }

  GraphFile graph_of(const NeighbourLists& lists, RegionIds ids) {
    std::vector<std::vector<Index>> neighbours(size_);
    for (const NeighbourList& list : lists) {
      std::vector<Index>& own = neighbours[ids.find(list.region)];
      for (const std::string_view id : list.neighbours) {
        if (own.emplace_back(ids.find(id)) >= 0) continue;
        file_.refuse_at(id.data(),
                        formatted("the neighbour {} is not a region of this graph", excerpt(id)));
      }
    }
    const Graph graph(neighbours);
    notes_.append_range(graph.notes());
    return {graph.with_ids(std::move(ids)), notes_};
  }

  const TextFile& file_;
  const char* header_ = nullptr;
  bool is_header_alone_ = true;  ///< Whether no list starts on the header's line.
  Index size_ = 0;
  std::string column_;
  Words words_;                        ///< All that follow the header.
  std::vector<Index> line_starts_{0};  ///< Each line's first word, and then the number of words.
  std::vector<std::string> notes_;
};

}  // namespace

GraphFile read_graph(const TextFile& file, const Options& options) {
  if (!is_matrix_market(file)) return GraphReader(file).read(options);
  const MatrixFile matrix(file, options, PatternFiles::read_as_ones);
  const Graph graph = matrix.convert([](const SymmetricView& weights) { return Graph(weights); });
  return {graph.with_ids(RegionIds::counted(graph.size(), 1)), graph.notes()};
}

}  // namespace gmrf::io
