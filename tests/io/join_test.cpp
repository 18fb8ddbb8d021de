// From a graph's file and a table's cells to the region of each row.
#include "gmrf/formula/join.hpp"

#include <algorithm>
#include <format>
#include <random>
#include <ranges>

#include "common/files.hpp"
#include "io/matrices/graph_file.hpp"
#include "sparse/matrix.hpp"

namespace gmrf::testing {
namespace {

using Texts = std::vector<std::string>;
using TextColumns = std::vector<std::pair<std::string, Texts>>;

RegionJoin joined(const Graph& graph, const TextColumns& columns, const std::string& id = "") {
  JoinRequest request{.rows = std::ssize(columns.at(0).second), .id = id};
  for (const auto& [name, cells] : columns)
    request.columns.push_back({name, {cells.begin(), cells.end()}});
  return join_regions(graph, request);
}

/// "column: regions", or the refusal.
std::string outcome(const RegionIds& ids, const TextColumns& columns, const std::string& id = "") {
  try {
    const Graph graph = Graph(std::vector<std::vector<Index>>(ids.size())).with_ids(ids);
    const RegionJoin join = joined(graph, columns, id);
    return std::format("{}: {}", join.column, join.regions);
  } catch (const InvalidInput& error) {
    return error.what();
  }
}

enum class IdKind { from_zero, from_one, codes, names };

/// A path of places 0, 1, …, whose ids, order in the file and order in the table are all random.
struct ShuffledPath {
  ShuffledPath(std::mt19937& source, IdKind id_kind) : random(source), kind(id_kind) {
    for (const Index k : shuffled()) {
      ids.push_back(kind == IdKind::names ? std::format("Place {}", k)
                    : kind == IdKind::codes
                        ? std::format("{:05}", 1001 + 2 * k)
                        : std::to_string(k + (kind == IdKind::from_one ? 1 : 0)));
    }
  }

  [[nodiscard]] std::vector<Index> shuffled() const {
    auto order = std::views::iota(Index{0}, size) | std::ranges::to<std::vector>();
    std::ranges::shuffle(order, random);
    return order;
  }

  [[nodiscard]] Graph graph(bool names_column, bool as_links) const {
    std::string text = std::format("0 {} map {}\n", size, names_column ? "area" : "unknown");
    for (const Index place : shuffled()) {
      if (!as_links)
        text += std::format("\"{}\" {}\n", ids[place], place % (size - 1) == 0 ? 1 : 2);
      for (const Index other : {place - 1, place + 1}) {
        if (other < 0 || other == size) continue;
        text += as_links ? std::format("\"{}\" \"{}\" 1\n", ids[place], ids[other])
                         : std::format("\"{}\"\n", ids[other]);
      }
    }
    return io::read_graph(io::TextFile({"graph", text}), {}).graph;
  }

  /// Whether rows about neighbouring places, and only those, were given neighbouring regions.
  [[nodiscard]] static bool is_right(const Graph& graph, const std::vector<Index>& places,
                                     const std::vector<Index>& regions) {
    const auto rows = std::views::zip(places, regions);
    return std::ranges::all_of(std::views::cartesian_product(rows, rows), [&](const auto& pair) {
      const auto [place, region] = std::get<0>(pair);
      const auto [other_place, other_region] = std::get<1>(pair);
      return (graph.stored_weights().at(static_cast<Node>(region), other_region) > 0) ==
             (std::abs(place - other_place) == 1);
    });
  }

  std::mt19937& random;
  IdKind kind;
  Index size = 8 + static_cast<Index>(random() % 20);
  Texts ids;  ///< Of each place.
};

}  // namespace

BOOST_AUTO_TEST_SUITE(joins)

BOOST_AUTO_TEST_CASE(each_rule_decides_its_case) {
  const RegionIds counted = RegionIds::counted(3, 1);
  const RegionIds codes({"20", "10", "30"});
  const Texts ordered{"1", "2", "3"};
  const Texts ranks{"3", "1", "2"};
  BOOST_TEST(outcome(RegionIds::counted(3, 1, "ID"), {{"n", ordered}, {"id", ranks}}) ==
             "id: [2, 0, 1]");
  BOOST_TEST(outcome(RegionIds::counted(3, 1, "id"), {{"id", {"a", "b", "c"}}}) == ": [0, 1, 2]");
  BOOST_TEST(outcome(codes, {{"code", {"10", "30", "20", "10"}}}) == "code: [1, 2, 0, 1]");
  BOOST_TEST(outcome(codes, {{"rank", ranks}}) == ": [0, 1, 2]");
  BOOST_TEST(outcome(codes, {{"code", {"20", "", "30"}}}) == ": [0, 1, 2]");
  BOOST_TEST(outcome(counted, {{"rank", ranks}, {"id", ordered}}) == ": [0, 1, 2]");
  BOOST_TEST(outcome(counted, {{"rank", ranks}}, "row") == ": [0, 1, 2]");
  BOOST_TEST(outcome(counted, {{"id", {"2", "0", "1"}}}, "id") == "id: [2, 0, 1]");
  BOOST_TEST(outcome(counted, {{"row", {"3", "3"}}}, "row") == "row: [2, 2]");
  BOOST_TEST(mentions(outcome(counted, {{"rank", ranks}}), "id=rank, or id=row"));
  BOOST_TEST(mentions(outcome(counted, {{"row", ranks}}, "row"), "could mean"));
  BOOST_TEST(mentions(outcome(counted, {{"id", {"0", "2"}}}, "id"), "\"0\" in row 0"));
  BOOST_TEST(
      mentions(outcome(codes, {{"a", {"10", "20", "30"}}, {"b", {"30", "10", "20"}}}), "id=a"));
}

// A table has shuffled rows with their ids, or else is in the graph's order without them. It may
// also have ranks, row names, a repeated row or a mistyped id.
BOOST_AUTO_TEST_CASE(shuffled_rows_and_ids_are_joined_rightly_or_refused) {
  std::mt19937 random(1);
  const auto one_in = [&](unsigned count) { return random() % count == 0; };
  for (int trial = 0; trial < 2000; ++trial) {
    const ShuffledPath path(random, static_cast<IdKind>(trial % 4));
    const bool is_counted = path.kind == IdKind::from_zero || path.kind == IdKind::from_one;
    const bool has_ids = !one_in(4);
    const bool is_named = has_ids && one_in(2);
    const bool has_ranks = one_in(3);
    const bool has_typo = has_ids && one_in(5);
    const Graph graph = path.graph(is_named, one_in(2));
    std::vector<Index> places = path.shuffled();
    if (!has_ids)
      std::ranges::sort(places, {}, [&](Index k) { return graph.ids()->find(path.ids[k]); });
    if (has_ids && one_in(4)) places.push_back(places[0]);
    TextColumns columns{{"", {}}, {"rank", {}}, {"area", {}}};
    const std::vector<Index> ranks = path.shuffled();
    for (const auto [row, place] : std::views::enumerate(places)) {
      columns[0].second.push_back(std::to_string(row + 1));
      columns[1].second.push_back(has_ranks ? std::to_string(ranks[row % path.size] + 1) : "2.5");
      columns[2].second.push_back(has_ids ? path.ids[place] : "");
    }
    if (has_typo) columns[2].second[1] += "x";
    const auto is_right = [&](const std::string& id) {
      return ShuffledPath::is_right(graph, places, joined(graph, columns, id).regions);
    };
    BOOST_TEST_CONTEXT("trial " << trial) {
      const bool is_in_doubt = has_typo || (is_counted && !is_named && (has_ids || has_ranks));
      const std::string answer = refusal([&] { BOOST_REQUIRE(is_right("")); });
      BOOST_REQUIRE((answer == "accepted") != is_in_doubt);
      if (!has_typo) BOOST_REQUIRE(is_right(has_ids ? "area" : "row"));
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace gmrf::testing
