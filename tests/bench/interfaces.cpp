// Each feature through the C++ and C interfaces. driver/interface_sides.py does the same work from
// Python, and driver/interfaces.py says what the values are.
#include <numeric>

#include "adapters.hpp"
#include "gmrf/c/gmrf.h"
#include "gmrf/gmrf.hpp"
#include "gmrf/imaging/inpaint.hpp"
#include "gmrf/spatial.hpp"

namespace gmrf::bench {
namespace {

using Eigen::VectorXd;
using Sparse = Eigen::SparseMatrix<double>;

constexpr double budget = 0.08;
constexpr int draws = 20;
constexpr int constraints = 20;
constexpr int joint_nodes = 300;

/// Times `work`, whose result goes into a check outside the timing.
void measure(const std::string& name, const std::function<VectorXd()>& work) {
  VectorXd result;
  print(name, best_seconds(budget, [&] { result = work(); }));
  print("check_" + name, result.squaredNorm());
}

VectorXd copied(const std::vector<double>& values) { return as_eigen(values); }

struct Inputs {
  explicit Inputs(const Request& request)
      : precision(as_eigen(request.matrix)),
        values(as_eigen(request.right_hand_side)),
        size(request.matrix.size()),
        sums(constraints, size) {
    for (int node = 0; node < size; ++node) (node % 10 == 0 ? tenth : rest).push_back(node);
    count = static_cast<int>(tenth.size());
    sums.reserve(Eigen::VectorXi::Ones(size));
    for (int node = 0; node < size; ++node) sums.insert(node % constraints, node) = 1;
    sums.makeCompressed();
  }

  Sparse precision;
  VectorXd values;
  int size;
  Sparse sums;
  std::vector<int> tenth;  ///< The nodes that are fixed, observed or integrated out.
  std::vector<int> rest;
  int count = 0;
};

void field_in_cpp(const Request& request) {
  const Inputs in(request);
  const auto make = [&] { return Field::canonical(in.precision, in.values); };
  const auto moments = [](const Field& field) -> VectorXd {
    return field.mean() + field.variances();
  };
  const VectorXd data = in.values.head(in.count);
  measure("mean", [&] { return make().mean(); });
  measure("variances", [&] { return moments(make()); });
  measure("samples", [&]() -> VectorXd {
    const Field field = make();
    return moments(field) + field.sample(draws, 1).col(0);
  });
  measure("condition", [&] { return moments(make().condition(in.tenth, data)); });
  measure("observe", [&] { return moments(make().observe(in.tenth, data, Noise::sd(0.5))); });
  measure("sum_to_zero", [&] { return moments(make().sum_to_zero()); });
  measure("constrain", [&] { return moments(make().constrain(in.sums, data.head(constraints))); });
  measure("marginal", [&] { return VectorXd{{double(make().marginal(in.rest).size())}}; });

  const Field field = make();
  print("flops", field.analysis().flops());
  static_cast<void>(field.mean());
  std::vector<int> scattered(joint_nodes);
  for (int k = 0; k < joint_nodes; ++k) scattered[k] = k * (in.size / joint_nodes);
  measure("joint", [&]() -> VectorXd { return field.joint(scattered).covariance().col(0); });
  measure("combinations", [&] { return field.variances(in.precision); });
  measure("log_density", [&] { return VectorXd{{field.log_density(in.values)}}; });

  Cholesky factor(in.precision);
  print("refactor", best_seconds(budget, [&] { factor.refactor(in.precision); }));
  measure("solve", [&] { return factor.solve(in.values); });
  measure("selected_inverse", [&]() -> VectorXd { return factor.selected_inverse().coeffs(); });
}

void require(gmrf_status status) {
  if (status != GMRF_OK) throw std::runtime_error(gmrf_last_error());
}

gmrf_matrix in_c(const Sparse& matrix) {
  return {matrix.rows(),
          matrix.cols(),
          matrix.outerIndexPtr(),
          matrix.innerIndexPtr(),
          matrix.valuePtr(),
          GMRF_BY_COLUMNS,
          GMRF_WHOLE};
}

using Handle = std::shared_ptr<gmrf_field>;

/// The field that function(arguments…, &result) makes.
template <class Function, class... Arguments>
Handle made(Function function, Arguments... arguments) {
  gmrf_field* result = nullptr;
  require(function(arguments..., &result));
  return {result, gmrf_field_free};
}

/// The `size` numbers that function(arguments…, result) writes.
template <class Function, class... Arguments>
VectorXd written(Index size, Function function, Arguments... arguments) {
  VectorXd result(size);
  require(function(arguments..., result.data()));
  return result;
}

void field_in_c(const Request& request) {
  const Inputs in(request);
  const gmrf_matrix precision = in_c(in.precision);
  const gmrf_matrix sums = in_c(in.sums);
  const double* values = in.values.data();
  std::vector<int> starts(in.count + 1);
  std::iota(starts.begin(), starts.end(), 0);
  const std::vector<double> ones(in.count, 1.0);
  const std::vector<double> deviations(in.count, 0.5);
  const gmrf_matrix design{in.count,    in.size,      starts.data(), in.tenth.data(),
                           ones.data(), GMRF_BY_ROWS, GMRF_WHOLE};
  const auto make = [&] { return made(gmrf_field_create_canonical, &precision, values, nullptr); };
  const auto moments = [&](const Handle& field) -> VectorXd {
    return written(in.size, gmrf_field_mean, field.get()) +
           written(in.size, gmrf_field_variances, field.get());
  };
  const auto after = [&](auto function, auto... arguments) {
    return [=] { return moments(made(function, make().get(), arguments...)); };
  };
  measure("mean", [&] { return written(in.size, gmrf_field_mean, make().get()); });
  measure("variances", [&] { return moments(make()); });
  measure("samples", [&]() -> VectorXd {
    const Handle field = make();
    return moments(field) +
           written(Index{in.size} * draws, gmrf_field_sample, field.get(), draws, 1).head(in.size);
  });
  measure("condition", after(gmrf_field_condition, in.count, in.tenth.data(), values));
  measure("observe", after(gmrf_field_observe, &design, values, deviations.data()));
  measure("sum_to_zero", after(gmrf_field_sum_to_zero));
  measure("constrain", after(gmrf_field_constrain, &sums, values));
  print("marginal", best_seconds(budget, [&] {
          made(gmrf_field_marginal, make().get(), in.size - in.count, in.rest.data());
        }));

  const Handle field = make();
  written(in.size, gmrf_field_mean, field.get());
  measure("log_density", [&] { return written(1, gmrf_field_log_density, field.get(), values); });

  gmrf_cholesky* factor = nullptr;
  require(gmrf_cholesky_create(&precision, nullptr, &factor));
  const auto refactor = [&] { require(gmrf_cholesky_factor(factor, precision.values, nullptr)); };
  refactor();
  print("refactor", best_seconds(budget, refactor));
  measure("solve", [&] {
    VectorXd solution = in.values;
    require(gmrf_cholesky_solve(factor, 1, solution.data()));
    return solution;
  });
  measure("selected_inverse",
          [&] { return written(in.precision.nonZeros(), gmrf_cholesky_selected_inverse, factor); });
  gmrf_cholesky_free(factor);
}

void regions(const Request& request) {
  const Sparse weights = as_eigen(request.matrix);
  const std::vector<double>& counts = request.right_hand_side;
  const Eigen::VectorXi sites =
      Eigen::VectorXi::LinSpaced(weights.rows(), 0, request.matrix.size() - 1);
  print("flops", Analysis(weights).flops());
  measure("model", [&]() -> VectorXd { return bym2(Graph(weights))->precision().coeffs(); });
  measure("fit", [&] {
    const Fit fit(
        Regression::gaussian(counts).add_intercept().add("region", leroux(Graph(weights)), sites));
    return copied(fit.fitted().means());
  });
  measure("areal", [&] {
    return copied(areal(Graph(weights), {counts}, {.family = Family::poisson}).risk);
  });
}

void points(const Request& request) {
  const auto table = as_eigen(request.right_hand_side);
  const Index count = table.size() / 3;
  const Places places{MatrixView(table.data(), count, 2, count)};
  measure("krige", [&] {
    return copied(Kriging(places, table.tail(count), {.beyond = places}).predict(places).sd);
  });
}

void pixels(const Request& request) {
  const std::vector<double>& values = request.right_hand_side;
  const Index side = std::lround(std::sqrt(values.size()));
  std::vector<std::uint8_t> missing(values.size());
  std::ranges::transform(values, missing.begin(), [](double value) { return std::isnan(value); });
  measure("inpaint",
          [&] { return copied(inpaint({values, side, side}, missing, {.sd = true}).sd); });
}

}  // namespace
}  // namespace gmrf::bench

int main(int argc, char** argv) {
  using namespace gmrf::bench;
  return run_task(argc, argv,
                  {{"field", field_in_cpp},
                   {"field-in-c", field_in_c},
                   {"regions", regions},
                   {"points", points},
                   {"pixels", pixels}});
}
