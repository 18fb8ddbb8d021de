#include "harness.hpp"
#include "io/matrices/mesh_file.hpp"

namespace gmrf::fuzz {

std::vector<std::string> seeds() {
  return {"OFF\n# A square\n4 2 0\n0 0 0\n1.5 0 0\n1 1D0 0\n0 1 0\n3 0 1 2\n3 0 2 3 255 0 0\n",
          "\uFEFFA title\r\nCOFF;5;1;0\r\n9;9\r\n0;0\r\n1,5;0\r\n\"1\";1\r\n0;1\r\n4;1;2;3;4\r\n",
          "3 1 0\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n",
          "STC4nOFF\n2\n3 1 0\n0 0 1\n2 0 2\n0 1 1\n3 0 1 2\n",
          "v 0 0 0\nv 1 \\\n0 0\nv 0 1 0\nf 1 2\\\n3\n",
          "o plate\rv 0 0 0\rv 1 0 0\rvn 0 0 1\rv 1 1 0\rv 0 1 0\rf 1/1/1 2//1 3\rf -4 -2 -1\r"};
}

void read(std::string_view bytes) {
  const io::MeshFile mesh = io::read_mesh(io::TextFile({"input", bytes}));
  expect(mesh.corners.size() == 3 * mesh.triangle_places.size());
  expect(mesh.vertices.size() == mesh.vertex_places.size());
  for (const Index corner : mesh.corners) expect(corner >= 0 && corner < std::ssize(mesh.vertices));
}

}  // namespace gmrf::fuzz
