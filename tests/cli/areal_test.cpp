#include <nlohmann/json.hpp>
#include <random>

#include "cli/program.hpp"

namespace gmrf::testing {
namespace {

/// A ring of six regions, a pair and a lone region.
const std::string ring =
    "9\n1 2 2 6\n2 2 1 3\n3 2 2 4\n4 2 3 5\n5 2 4 6\n6 2 5 1\n7 1 8\n8 1 7\n9 0\n";
const std::string header = "id,y,E,x\n";
const std::string first_rows = "1,12,5,0.1\n2,15,6,0.4\n3,9,7,0.2\n4,3,8,0.9\n";
const std::string last_rows = "5,1,6,0.5\n6,7,5,0.3\n7,4,4,0.8\n8,,5,0.6\n9,10,4,0.7\n";

struct Areal : Program {
  Areal() {
    write("ring.graph", ring);
    write("data.csv", header + first_rows + last_rows);
  }

  [[nodiscard]] nlohmann::json report(const std::string& arguments) const {
    run("areal " + arguments + " -o out.csv --report report.json");
    return nlohmann::json::parse(read("report.json"));
  }

  /// The risks, by the `id` in the first column, of a Poisson fit.
  [[nodiscard]] std::vector<double> risks(const std::string& files) const {
    const auto columns = columns_of(run("areal " + files + " --value y --expected E -o -"));
    std::vector<double> result(columns[0].size());
    for (std::size_t row = 0; row < result.size(); ++row)
      result.at(static_cast<std::size_t>(columns[0][row]) - 1) = columns.at(8)[row];
    return result;
  }
};

std::string real_files(const std::string& graph, const std::string& data) {
  return data_path("graphs/" + graph) + " " + data_path("graphs/" + data);
}

void check_estimate(const nlohmann::json& entry, double expected, double tolerance) {
  check_close({entry.at("estimate").get<double>()}, {expected}, tolerance);
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(areal, Areal)

BOOST_AUTO_TEST_CASE(counts_get_risks_and_a_summary) {
  const std::string summary =
      run("areal ring.graph data.csv --value y --expected E --covariates x -o out.csv");
  for (const char* part : {"Poisson BYM2", "Connected parts: 3", "intercept", "phi"})
    BOOST_TEST(mentions(summary, part));
  BOOST_TEST(
      read("out.csv").starts_with("id,y,E,x,mean,sd,lower,upper,risk,p_exceed\n1,12,5,0.1,"));
  write("data.csv",
        header + first_rows + "5,1,6,0.5\n6,7,5,0.3\n7,4,4,0.8\n8,5,5,0.6\n9,10,4,0.7\n");
  const auto columns = columns_of(run("areal ring.graph data.csv --value y --expected E -o -"));
  for (std::size_t row = 0; row < 9; ++row) {
    const double mean = columns[4][row];
    const double sd = columns[5][row];
    check_close({columns[6][row], columns[7][row]}, {mean - 1.96 * sd, mean + 1.96 * sd}, 0.4 * sd);
    check_close({columns[8][row], columns[9][row]},
                {std::exp(mean + sd * sd / 2), std::erfc(-mean / sd / std::sqrt(2)) / 2}, 0.05);
  }
  BOOST_TEST(columns[9][1] > 0.95);
  BOOST_TEST(columns[9][4] < 0.3);
}

BOOST_AUTO_TEST_CASE(every_model_family_and_method_fits) {
  write("data.csv",
        "id,y,n,z\n1,12,20,3.1\n2,15,20,3.9\n3,9,20,2.2\n4,3,20,0.4\n5,1,20,0.9\n6,7,20,1.6\n7,4,"
        "20,2.5\n8,5,20,1.9\n9,10,20,2.0\n");
  for (const char* model : {"bym2", "icar", "leroux", "car", "sar"}) {
    for (const char* data : {"z", "y --expected n", "y --trials n"}) {
      for (const char* method : {"bayes", "reml", "ml"}) {
        BOOST_TEST_CONTEXT(model << ' ' << data << ' ' << method) {
          const auto fit = report(std::string("ring.graph data.csv --value ") + data + " --model " +
                                  model + " --method " + method);
          BOOST_TEST(fit.at("log_likelihood").get<double>() > -30);
          const auto columns = columns_of(read("out.csv"));
          BOOST_TEST(columns[4][1] > columns[4][4]);
        }
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(formats_and_orders_give_one_answer) {
  const std::string rest = "5,1,6,0.5\n6,7,5,0.3\n7,4,4,0.8\n8,5,5,0.6\n9,10,4,0.7\n";
  write("data.csv", header + first_rows + rest);
  write("shuffled.csv", header + rest + first_rows);
  write("zero.graph",
        "# from 0\r\n9\r\n8 0\r\n0 2 1 5\r\n1 2 0 2\r\n2 2 1 3\r\n3 2 2 4\r\n4 2 3 5\r\n5 "
        "2\r\n4\r\n0\r\n6 1 7\r\n7 1 6");
  write("codes.gal",
        "0 9 ring code\n010 2\nb f\nb 2\n10 c\nc 2\nb d\nd 2\nc e\ne 2\nd f\nf 2\ne 10\ni 0\n\ng "
        "1\nh\nh 1\ng\n");
  write("codes.csv",
        "id,y,E,code\n9,10,4,i\n1,12,5,10\n2,15,6,b\n3,9,7,c\n4,3,8,d\n5,1,6,e\n6,7,5,f\n7,4,4,"
        "g\n8,5,5,h\n");
  const std::vector<double> expected = risks("ring.graph data.csv");
  for (const char* files : {"ring.graph shuffled.csv --id id", "zero.graph data.csv",
                            "zero.graph shuffled.csv --id id"}) {
    BOOST_TEST_CONTEXT(files) { check_close(risks(files), expected, 1e-4); }
  }
  check_estimate(
      report("codes.gal codes.csv --id code --value y --expected E")["coefficients"]["intercept"],
      report("ring.graph data.csv --value y --expected E")["coefficients"]["intercept"]["estimate"],
      1e-4);
}

BOOST_AUTO_TEST_CASE(the_summary_says_how_rows_were_joined) {
  write("path.gal", "0 3 map area\n2 1\n3\n3 2\n2 1\n1 1\n3\n");
  write("path.graph", "3\n1 1 3\n2 1 3\n3 2 1 2\n");
  write("data.csv", "Area,y,E\n2,4,5\n3,9,5\n1,1,5\n");
  const std::string rest = " data.csv --value y --expected E -o out.csv";
  BOOST_TEST(mentions(run("areal path.gal" + rest), "by the column \"Area\""));
  const std::string by_column = read("out.csv");
  BOOST_TEST(mentions(run("areal path.graph --id row" + rest), "by row order"));
  BOOST_TEST(read("out.csv") != by_column);
  run("areal path.graph --id area" + rest);
  BOOST_TEST(read("out.csv") == by_column);
  check_refused("areal path.graph" + rest, "--id Area, or --id row");
}

BOOST_AUTO_TEST_CASE(a_population_gives_expected_counts_at_the_overall_rate) {
  // 24 cases among the 4,800 people of the rows that have a count.
  write("data.csv", "id,y,people,E\n1,12,1000,5\n2,2,800,4\n3,,5000,25\n4,10,3000,15\n");
  const std::string command = "areal ring.graph data.csv --id id --value y -o out.csv ";
  run(command + "--expected E");
  const std::string expected = read("out.csv");
  BOOST_TEST(mentions(run(command + "--exposure people"), "overall rate, 0.005."));
  BOOST_TEST(read("out.csv") == expected);
  BOOST_TEST(
      mentions(shell("gmrf " + command + "--expected people").errors, "200 times the cases"));
  write("data.csv", "id,y,people\n1,12,1000\n2,2,\n");
  check_refused(command + "--exposure people", "data.csv:3: the exposure is missing");
}

BOOST_AUTO_TEST_CASE(dates_and_categories_are_covariates) {
  write("data.csv",
        "y,when,day,land,wood\n3.1,1970-01-03,2,farm,0\n3.9,1970-02-01,31,wood,1\n"
        "2.2,1970-01-11,10,farm,0\n0.4,1970-01-21,20,farm,0\n0.9,1970-01-02,1,wood,1\n"
        "1.6,1970-01-06,5,wood,1\n2.5,1970-01-31,30,farm,0\n,1970-01-08,7,wood,1\n2,1970-01-16,15,"
        "wood,1\n");
  const std::string command = "ring.graph data.csv --value y --covariates ";
  const auto typed = report(command + "when,land")["coefficients"];
  const auto plain = report(command + "day,wood")["coefficients"];
  check_estimate(typed["when"], plain["day"]["estimate"], 1e-9);
  check_estimate(typed["landwood"], plain["wood"]["estimate"], 1e-9);
}

BOOST_AUTO_TEST_CASE(bad_graphs_are_refused_by_line) {
  const auto check = [&](const std::string& graph, const std::string& message) {
    write("bad.graph", graph);
    check_refused("areal bad.graph data.csv --value y -o out.csv", message);
  };
  check("2\n1 1 2\n2 1 5\n", "bad.graph:3: the neighbour");
  check("2\n1 1 2\n1 1 2\n", "bad.graph:3: region");
  check("3\n1 2 2\n2 1 1\n3 0\n", "bad.graph:2: region");
  check("3\n1 1 2\n2 1 1\n", "only 2 regions");
  check("1\n1 1 2\n2 1 1\n", "bad.graph:2: the neighbour");
  check("id,y\n1.5,2\n", "bad.graph:1: a graph in");
  check("2\n1 0\n2 0\n", "no region has a neighbour");
}

BOOST_AUTO_TEST_CASE(bad_data_are_refused_by_line_or_column) {
  const auto check = [&](const std::string& rows, const std::string& options,
                         const std::string& message) {
    write("bad.csv", header + first_rows + rows);
    check_refused("areal ring.graph bad.csv --value y -o out.csv " + options, message);
  };
  check("", "", "--id");
  check("12,1,1,1\n", "--id id", "bad.csv:6: the id");
  check("5,-1,1,1\n", "--id id --expected E", "bad.csv:6: the count in row 5 is -1");
  check("5,2,0,1\n", "--id id --expected E", "bad.csv:6: the expected count");
  check("", "--id id --trials E", "bad.csv:2: row 1 has 12 successes");
  check("5,2,1,\n", "--id id --covariates x", "bad.csv:6: the covariate x is missing");
  check(last_rows, "--covariates x,x", "x");
  check(last_rows, "--expected E --family gaussian", "--expected needs");
}

BOOST_AUTO_TEST_CASE(counts_without_a_finite_fit_are_refused_by_column) {
  write("bad.csv",
        "id,y,n,none,x,group\n1,0,5,0,0.1,1\n2,0,5,0,0.7,1\n3,4,5,0,0.2,0\n4,0,5,0,0.9,0\n5,2,5,,0."
        "5,0\n6,1,5,0,0.3,0\n");
  for (const char* sizes : {"--expected n", "--trials n"}) {
    for (const char* method : {"bayes", "reml", "ml"}) {
      const std::string command = std::string("areal ring.graph bad.csv --id id -o out.csv ") +
                                  sizes + " --method " + method;
      check_refused(command + " --value y --covariates x,group",
                    "bad.csv: the covariate group sets apart");
      check_refused(command + " --value none", "bad.csv: every count is 0");
    }
  }
  check_refused("areal ring.graph bad.csv --id id -o out.csv --value n --trials n",
                "bad.csv: every trial");
}

// Under a flat prior on the intercept, the posterior mean of its score, Σ (y − E · risk), is 0.
BOOST_AUTO_TEST_CASE(risks_of_sparse_counts_add_up_to_the_cases) {
  constexpr int size = 100;
  std::mt19937 random(1);
  std::string graph = "100\n100 0\n";  // A ring, and a lone region.
  std::string rows = "id,y,E\n100,0,1\n100,,1\n100,0,1e-30\n";
  double cases = 0;
  for (int id = 1; id < size; ++id) {
    graph += std::to_string(id) + " 2 " + std::to_string(id % (size - 1) + 1) + " " +
             std::to_string(id == 1 ? size - 1 : id - 1) + "\n";
    const auto count = random() % 10 == 0 ? 5 + random() % 10 : 0;
    rows += std::to_string(id) + "," + std::to_string(count) + ",1\n";
    cases += static_cast<double>(count);
  }
  write("sparse.graph", graph);
  write("sparse.csv", rows);
  for (const char* method : {"bayes", "reml"}) {
    std::string output = run(
        std::string("areal sparse.graph sparse.csv --id id --value y --expected E -o - --method ") +
        method);
    output.replace(output.find(",,"), 2, ",0,");
    const auto columns = columns_of(output);
    const std::vector<double>& risks = columns[7];
    double total = risks[0];
    for (std::size_t row = 3; row < risks.size(); ++row) total += risks[row];
    check_close({total}, {cases}, 1e-3 * cases);
    for (const std::size_t row : {1, 2}) {
      BOOST_TEST(risks[row] > std::exp(columns[3][row] - 0.1 * columns[4][row]));
      BOOST_TEST(risks[row] < 1.001 * std::exp(columns[6][row]));
    }
  }
}

// Published in the manual of R's spatialreg.
BOOST_AUTO_TEST_CASE(new_york_leukaemia, *boost::unit_test::precondition(has_real_data)) {
  const std::string arguments =
      real_files("NY_nb.gal", "NY_data.csv") +
      " --id id --value Z --covariates PEXPOSURE,PCTAGE65P,PCTOWNHOME --method ml --model ";
  const auto check = [&](const nlohmann::json& fit, double lambda, double variance,
                         double likelihood) {
    check_estimate(fit["parameters"]["lambda"], lambda, 5e-7);
    check_close({std::pow(fit["parameters"]["sd"]["estimate"].get<double>(), 2)}, {variance}, 5e-6);
    check_close({fit["log_likelihood"].get<double>()}, {likelihood}, 5e-5);
  };
  const auto car = report(arguments + "car");
  check(car, 0.084123, 0.40758, -275.8283);
  check_estimate(car["coefficients"]["intercept"], -0.648362, 5e-7);
  check_estimate(car["coefficients"]["PEXPOSURE"], 0.077899, 5e-7);
  check_estimate(car["coefficients"]["PCTAGE65P"], 3.703830, 5e-7);
  check_estimate(car["coefficients"]["PCTOWNHOME"], -0.382789, 5e-7);
  check(report(arguments + "sar"), 0.040487, 0.41388, -276.1069);
}

// INLA's published coefficients, and an independent Laplace fit. Both took X in tens.
BOOST_AUTO_TEST_CASE(scottish_lip_cancer, *boost::unit_test::precondition(has_real_data)) {
  const std::string arguments =
      real_files("scotland.graph", "Scotland.csv") + " --value Counts --expected E --covariates X";
  const auto bayes = report(arguments)["coefficients"];
  check_estimate(bayes["intercept"], -0.2216, 0.04 * 0.1265);
  check_estimate(bayes["X"], 0.03707, 0.04 * 0.01320);
  check_close({bayes["intercept"]["sd"].get<double>(), 10 * bayes["X"]["sd"].get<double>()},
              {0.1265, 0.1320}, 0.002);
  const auto reml = report(arguments + " --method reml");
  check_estimate(reml["parameters"]["sd"], 0.507161, 2e-6);
  check_estimate(reml["parameters"]["phi"], 1, 1e-6);
  BOOST_TEST(reml["parameters"]["phi"]["sd"].is_null());
  check_close({reml["log_likelihood"].get<double>() + std::log(10)}, {-160.933524}, 2e-6);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace gmrf::testing
