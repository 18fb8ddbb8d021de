#include <format>
#include <random>

#include "common/files.hpp"
#include "gmrf/formula/join.hpp"
#include "gmrf/models/areal.hpp"
#include "io/matrices/graph_file.hpp"
#include "sparse/matrix.hpp"

namespace gmrf::testing {
namespace {

io::GraphFile graph_in(std::string_view text) {
  return io::read_graph(io::TextFile({"g", text}), {});
}

Graph real_graph(const std::string& name) {
  return io::read_graph(io::TextFile(data_path("graphs/" + name)), {}).graph;
}

/// The links as "1-3 2-3:0.5 ", with regions counted from 1 and any weight but 1.
std::string links_of(const Graph& graph) {
  std::string text;
  for_each_entry(graph.stored_weights(), [&](Node i, Node j, double weight) {
    if (i <= j) return;
    text +=
        std::format("{}-{}{} ", j + 1, i + 1, weight == 1 ? "" : std::format(":{:.4g}", weight));
  });
  return text;
}

const std::string weights_banner = "%%MatrixMarket matrix coordinate real general\n";

}  // namespace

BOOST_AUTO_TEST_SUITE(graph_files)

BOOST_AUTO_TEST_CASE(a_padded_graph_with_codes_that_look_like_numbers) {
  const Graph graph = graph_in("3 NA NA\n1E1 1 1D1\n1D1 1 1E1\n1e+05 0 NA\n").graph;
  BOOST_TEST(links_of(graph) == "1-2 ");
  BOOST_TEST(graph.ids()->find("100000") == 2);
}

BOOST_AUTO_TEST_CASE(every_format_gives_the_same_graph) {
  for (const auto& [text, note] : std::vector<std::pair<std::string, std::string>>{
           {"5\n1 1 4\n2 0\n3 1 4\n4 3 1 3 5\n5 1 4\n", ""},
           {"5 0 1 3 1 0 2 1 3 3 3 0 2 4 4 1 3", ""},
           {"5\n1 1 4\n2 0\n3 1 4\n4 1 1\n5 1 4\n", "one way count both ways: 2 of 3"},
           {"0 5 map id\n5 4 1\n4 5 1\n1 4 1\n4 1 1\n4 3 1\n3 4 1\n", ""},
           {"5\n0;3;1,5\n3;0;1,5\n2;3;2\n3;2;2\n3;4;7\n4;3;7\n1;2;0\n", "may hold distances"},
           {"%%MatrixMarket matrix coordinate pattern symmetric\n5 5 3\n4 1\n4 3\n5 4\n", ""},
           {weights_banner + "5 5 3\n1 4 1\n3 4 1\n4 5 1\n", "3 of 3"},
           {weights_banner + "5 5 6\n1 4 1\n3 4 1\n5 4 1\n4 1 .33\n4 3 .33\n4 5 .33\n",
            "row-standardised"}}) {
    BOOST_TEST_CONTEXT(text) {
      const io::GraphFile file = graph_in(text);
      BOOST_TEST(links_of(file.graph) == "1-4 3-4 4-5 ");
      BOOST_REQUIRE(file.notes.size() == (note.empty() ? 0 : 1));
      if (!note.empty()) BOOST_TEST(mentions(file.notes[0], note));
    }
  }
}

BOOST_AUTO_TEST_CASE(weights_are_kept_or_restored) {
  // The triangle with weights 1-2: 4, 1-3: 1 and 2-3: 2, whose rows sum to 5, 6 and 3.
  const std::string standardised =
      "3 3 6\n1 2 .8\n1 3 .2\n2 1 .666667\n2 3 .333333\n3 1 .333333\n3 2 .666667\n";
  BOOST_TEST(links_of(graph_in(weights_banner + standardised).graph) == "1-2 1-3:0.25 2-3:0.5 ");
  BOOST_TEST(links_of(graph_in(weights_banner + "3 3 2\n1 2 4\n2 3 2\n").graph) == "1-2:4 2-3:2 ");
}

// In small graphs, wrapped lists and links have every chance to look like each other.
BOOST_AUTO_TEST_CASE(wrapped_lists_and_links_are_told_apart) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 3000; ++trial) {
    const Index size = 2 + trial % 6;
    const Index first = trial / 6 % 2;
    std::vector<std::vector<Index>> lists(size);
    for (Index j = 0; j < size; ++j) {
      for (Index i = 0; i < j; ++i) {
        if (random() % 3 != 0 && (i > 0 || j < size - 1)) continue;
        lists[i].push_back(j);
        lists[j].push_back(i);
      }
    }
    const auto width = 1 + random() % 5;
    std::string wrapped = std::format("{}{}", size, random() % 2 == 0 ? '\n' : ' ');
    std::string links = std::format("{}\n", size);
    unsigned written = 0;
    const auto put = [&](Index word) {
      wrapped += std::format("{}{}", word, ++written % width == 0 ? '\n' : ' ');
    };
    for (Index i = 0; i < size; ++i) {
      put(i + first);
      put(std::ssize(lists[i]));
      for (const Index j : lists[i]) {
        put(j + first);
        links += std::format("{} {} 1\n", i + first, j + first);
      }
    }
    for (const std::string& text : {wrapped, links})
      BOOST_REQUIRE_MESSAGE(links_of(graph_in(text).graph) == links_of(Graph(lists)), text);
  }
}

BOOST_AUTO_TEST_CASE(regions_without_links_get_their_ids_from_the_table) {
  const auto regions = [](std::string_view text, const std::vector<std::string_view>& ids) {
    return join_regions(graph_in(text).graph, {3, {{"id", ids}}}).regions;
  };
  const std::vector<Index> island_first{2, 0, 1};
  BOOST_TEST((regions("3\na b 1\nb a 1\n", {"c", "a", "b"}) == island_first));
  BOOST_TEST((regions("0 3 map id\n1 2 1\n2 1 1\n", {"0", "1", "2"}) == island_first));
  BOOST_TEST(mentions(refusal([&] { regions("3\na b 1\nb a 1\n", {"x", "y", "z"}); }), "order"));
}

BOOST_AUTO_TEST_CASE(faults_are_named_with_their_line) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"3\n1 1 2\n2 1 1 3\n3 1 2\n", "g:3: region \"2\" does not list the 1"},
           {"3\n1 1 2\n2 2 1 3\n3 0 2\n", "g:4: region \"3\" does not list the 0"},
           {"2 1 1 2 2 1 1 3 0", "g:1: there is more than the 2"},
           {"2\n1 2 1\n2 3 1\n3 2 1\n", "g:4: with \"3\" there are more than"},
           {"3\n1 2 1\n2 3 -1\n", "g:3: a link is"},
           {weights_banner + "2 2 2\n1 2 3\n2 1 4\n", "g:3: the weights are not symmetric"},
           {weights_banner + "2 2 2\n1 1 3\n2 1 -1\n", "g:4: the weight between regions 2 and 1"},
           {weights_banner + "2 3 0\n", "not square"}}) {
    BOOST_TEST(mentions(refusal([&] { graph_in(text); }), message));
  }
}

BOOST_AUTO_TEST_CASE(real_files_have_their_known_sizes_and_scale_factors,
                     *boost::unit_test::precondition(has_real_data)) {
  BOOST_TEST(links_of(real_graph("germany.graph")) ==
             links_of(real_graph("germany_gmrflib.graph")));
  BOOST_TEST(real_graph("lucas_house.graph").components() == 1481);
  BOOST_TEST(real_graph("ncCC89.gal").size() == 100);
  BOOST_TEST(real_graph("sids2.gal").ids()->find("037005") == 1);
  BOOST_TEST(real_graph("us48_q.GAL").size() == 48);
  BOOST_TEST(real_graph("virginia_queen.gal").size() == 136);
  for (const auto& [name, factor] : {std::pair{"scotland.graph", 0.4853177364},
                                     {"nyc1921.graph", 0.7136768180},
                                     {"germany.graph", 0.5611337338}}) {
    BOOST_TEST(std::abs(icar_scale_factors(real_graph(name)).front() - factor) < 1e-10);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace gmrf::testing
