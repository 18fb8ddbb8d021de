#include "common/files.hpp"
#include "gmrf/models/areal.hpp"
#include "io/matrices/graph_file.hpp"

namespace gmrf::testing {
namespace {

io::GraphFile real_graph(const std::string& name) {
  return io::GraphFile(io::TextFile(data_path("graphs/" + name)));
}

}  // namespace

BOOST_FIXTURE_TEST_CASE(a_padded_graph_with_codes_that_look_like_numbers, Folder) {
  const io::GraphFile graph(
      io::TextFile(write("g", "3 NA NA\n1E1 1 1D1\n1D1 1 1E1\n1e+05 0 NA\n")));
  BOOST_TEST((graph.neighbours() == std::vector<std::vector<Index>>{{1}, {0}, {}}));
  BOOST_TEST(graph.find("100000") == 2);
}

BOOST_AUTO_TEST_SUITE(graph_files, *boost::unit_test::precondition(has_real_data))

BOOST_AUTO_TEST_CASE(real_files_have_their_known_sizes_and_scale_factors) {
  BOOST_TEST((real_graph("germany.graph").neighbours() ==
              real_graph("germany_gmrflib.graph").neighbours()));
  BOOST_TEST(Graph(real_graph("lucas_house.graph").neighbours()).components() == 1481);
  BOOST_TEST(real_graph("ncCC89.gal").size() == 100);
  BOOST_TEST(real_graph("sids2.gal").find("037005") == 1);
  BOOST_TEST(real_graph("us48_q.GAL").size() == 48);
  BOOST_TEST(real_graph("virginia_queen.gal").size() == 136);
  for (const auto& [name, factor] : {std::pair{"scotland.graph", 0.4853177364},
                                     {"nyc1921.graph", 0.7136768180},
                                     {"germany.graph", 0.5611337338}}) {
    BOOST_TEST(std::abs(icar_scale_factors(Graph(real_graph(name).neighbours())).front() - factor) <
               1e-10);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace gmrf::testing
