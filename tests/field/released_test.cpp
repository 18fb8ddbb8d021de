// Bytes that a released version wrote must still load.
#include <fstream>
#include <iterator>

#include "common/files.hpp"
#include "gmrf/field/field.hpp"

namespace gmrf::testing {

// Three random walks with steps of variance 1, on nodes 0–3, 4–5 and 6–7, and their null space.
// The first is fixed at x₀ = 2, the second is constrained to x₄ + x₅ = 6, and the third is free.
BOOST_AUTO_TEST_CASE(a_field_of_format_version_1_loads) {
  std::ifstream file(GMRF_RELEASED_FILES "/version_1.field", std::ios::binary);
  const Field field = Field::from_bytes(std::string(std::istreambuf_iterator(file), {}));
  BOOST_TEST(field.rank() == 5);
  BOOST_TEST(std::abs(field.log_determinant() - std::log(4)) < 1e-12);
  const Field proper = field.condition({6}, {-1});
  BOOST_TEST(proper.mean().isApprox(Eigen::VectorXd{{2, 2, 2, 2, 3, 3, -1, -1}}));
  BOOST_TEST(proper.variances().isApprox(Eigen::VectorXd{{0, 1, 2, 3, 0.25, 0.25, 0, 1}}));
}

}  // namespace gmrf::testing
