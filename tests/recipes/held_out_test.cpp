// Intervals on real data that the fit has not seen.
#include <boost/test/unit_test.hpp>

#include "common/files.hpp"
#include "common/random_fields.hpp"
#include "gmrf/recipes/krige.hpp"
#include "io/tables/table.hpp"
#include "recipes/scores.hpp"

using namespace gmrf;
using namespace gmrf::testing;
using Eigen::MatrixXd;
using Eigen::VectorXd;

namespace {

MatrixXd read_columns(const std::string& file, const std::vector<std::string>& names) {
  Tasks tasks({});
  const auto table =
      io::Table::of_data(io::TextFile(data_path("points/" + file)), {"", names}, tasks);
  MatrixXd columns(table.rows(), std::ssize(names));
  for (Index j = 0; j < columns.cols(); ++j)
    std::ranges::copy(table.numbers(names[j]), &columns(0, j));
  return columns;
}

/// Deals the rows at random into `folds` parts, and predicts each of the first `used` from the
/// others. The error must be at most `share` of the values' standard deviation.
void cross_validate(const Places& places, const VectorXd& values, const KrigingSettings& settings,
                    int folds, int used, double share) {
  Random random(1);
  const auto count = static_cast<int>(values.size());
  const std::vector<int> order = random_nodes(count, count, random);
  std::vector<double> errors;
  std::vector<double> sds;
  for (int fold = 0; fold < used; ++fold) {
    VectorXd training = values;
    for (int k = fold; k < count; k += folds) training[order[k]] = NAN;
    const Prediction prediction = Kriging(places, training, settings).predict(places);
    for (int k = fold; k < count; k += folds) {
      errors.push_back(prediction.mean[order[k]] - values[order[k]]);
      sds.push_back(prediction.predictive_sd[order[k]]);
    }
  }
  const double covered = coverage(as_vector(errors), as_vector(sds));
  const double error = root_mean_square(as_vector(errors));
  BOOST_TEST_MESSAGE(errors.size() << " held out: RMSE " << error << ", coverage " << covered);
  // Real errors have heavier tails than Gaussian ones, which is worth 0.015 beyond chance.
  BOOST_TEST(std::abs(covered - 0.95) < 0.015 + 2 * std::sqrt(0.95 * 0.05 / errors.size()));
  BOOST_TEST(error < share * root_mean_square(values.array() - values.mean()));
}

}  // namespace

BOOST_AUTO_TEST_SUITE(held_out, *boost::unit_test::precondition(has_real_data))

BOOST_AUTO_TEST_CASE(zinc_beside_the_meuse) {
  const MatrixXd data = read_columns("meuse.csv", {"x", "y", "dist", "zinc"});
  cross_validate({data.leftCols(2), data.col(2).cwiseSqrt()}, data.col(3).array().log(), {}, 5, 5,
                 0.6);
}

BOOST_AUTO_TEST_CASE(precipitation_in_the_united_states) {
  const MatrixXd all = read_columns("USprecip_1948_04.csv", {"lon", "lat", "anomaly", "infill"});
  std::vector<Index> readings;
  for (Index i = 0; i < all.rows(); ++i) {
    if (all(i, 3) == 1) readings.push_back(i);
  }
  const MatrixXd data = all(readings, Eigen::seqN(0, 3));
  cross_validate({data.leftCols(2)}, data.col(2), {}, 4, 1, 0.35);
}

BOOST_AUTO_TEST_CASE(wind_over_the_oceans) {
  const MatrixXd data = read_columns("jason3.csv", {"lon", "lat", "windspeed"});
  cross_validate({data.leftCols(2)}, data.col(2), {.domain = Domain::sphere}, 4, 1, 0.7);
}

BOOST_AUTO_TEST_SUITE_END()
