#include "io/matrices/matrix_market.hpp"

#include <cmath>

#include "harness.hpp"

namespace gmrf::fuzz {

std::vector<std::string> seeds() {
  const std::string banner = "%%MatrixMarket matrix ";
  return {banner + "coordinate real symmetric\n% A path\n2 2 3\n1 1 2\n2 1 -1\n2 2 1.5D+00\n",
          "\uFEFF" + banner +
              "COORDINATE integer general\r\n2\t3\t2\r\n\r\n2 1 +1\r\n0000000001 3 7\r\n",
          banner + "coordinate double hermitian\n2 2 3\n2 2e0 \u22122\n1 1 1\n1 2 1e-3\n% the end",
          "Title\n\"" + banner + "coordinate real general\";;\n1;2;2\n1;1;\"1,5\"\n;;\n1;2;1,250\n",
          banner + "array real symmetric\r2 2\r1\r0.5\r2\r",
          banner + "array real general\n3 1\n1\n2\n3\n"};
}

void read(std::string_view bytes) {
  const io::MatrixFile file(io::TextFile({"input", bytes}), options);
  const SparseView& matrix = file.entries();
  const Index outer = matrix.row_major ? matrix.rows : matrix.columns;
  const Index inner = matrix.row_major ? matrix.columns : matrix.rows;
  expect(matrix.starts[0] == 0 && matrix.starts[outer] == matrix.indices.size);
  for (Index j = 0; j < outer; ++j) {
    for (Index e = matrix.starts[j]; e < matrix.starts[j + 1]; ++e) {
      expect(matrix.indices[e] >= 0 && matrix.indices[e] < inner && !std::isnan(matrix.values[e]));
    }
  }
}

}  // namespace gmrf::fuzz
