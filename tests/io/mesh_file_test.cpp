#include "io/matrices/mesh_file.hpp"

#include "common/files.hpp"

namespace gmrf::testing {

BOOST_AUTO_TEST_CASE(every_spelling_gives_the_same_mesh) {
  const std::string body = "3 1 0\n0 0 0\n2 0 0\n0 3 0\n3 0 1 2\n";
  for (const std::string& text : std::vector<std::string>{
           body, "A title\n" + body, "Off the coast\n1 2 2024\nOFF\n" + body, "OFF" + body,
           "CNOFF\n3 1 0\n0 0 0 0 0 1 9 9 9 1\n2 0 0 0 0 1 9 9 9 1\n0 3 0 0 0 1 9 9 9 1\n3 0 1 2\n",
           "STOFF 3 1 0\n0 0 0 .5 .5\n2 0 0 .5 .5\n0 3 0 .5 .5\n3 0 1 2\n",
           "4OFF\n3 1 0\n0 0 0 1\n4 0 0 2\n0 1.5 0 0.5\n3 0 1 2\n",
           "CnOFF\n2\n3 1 0\n0 0 9 9 9\n2 0 9 9 9\n0 3 9 9 9\n3 0 1 2\n",
           "v 0 0 0\nv \\\r\n2 0\\\n 0\nv 0 3 0 \\\n\nf 1 \\\n2/1 \\\n-1\n"}) {
    BOOST_TEST_CONTEXT(text) {
      const io::MeshFile mesh = io::read_mesh(io::TextFile({"mesh", text}));
      const std::vector<std::array<double, 3>> vertices{{0, 0, 0}, {2, 0, 0}, {0, 3, 0}};
      BOOST_TEST((mesh.vertices == vertices));
      BOOST_TEST((mesh.corners == std::vector<Index>{0, 1, 2}));
    }
  }
}

}  // namespace gmrf::testing
