// A fit, as a user's program: two independent effects share the sample variance between them.
#include <cmath>
#include <gmrf/spatial.hpp>

int main() {
  gmrf::Regression regression = gmrf::Regression::gaussian({1.0, 2.0, 3.0, 6.0});
  regression.add_intercept().add("unit", gmrf::independent(4), gmrf::NodeSpan{0, 1, 2, 3});
  regression.parameter("unit.sd").fix(1);
  const double sd = gmrf::Fit(regression)["noise.sd"].estimate;
  return std::abs(sd * sd + 1 - 14.0 / 3) < 1e-3 ? 0 : 1;
}
