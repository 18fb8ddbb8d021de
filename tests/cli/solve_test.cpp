#include <cmath>
#include <numbers>
#include <sstream>

#include "cli/program.hpp"

using namespace gmrf::testing;

namespace {

const std::string general = "%%MatrixMarket matrix coordinate real general\n";
const std::string symmetric = "%%MatrixMarket matrix coordinate real symmetric\n";

struct Matrices : Program {
  Matrices() {
    write("t.mtx", symmetric + "3 3 5\n1 1 2\n2 1 -1\n2 2 2\n3 2 -1\n3 3 2\n");
    write("path.mtx", symmetric + "3 3 5\n1 1 1\n2 1 -1\n2 2 2\n3 2 -1\n3 3 1\n");
  }

  /// A square lattice's Laplacian, as the sum of its edges.
  void write_lattice(int side, double weight) const {
    std::ostringstream text;
    text << symmetric << side * side << ' ' << side * side << ' ' << 6 * side * (side - 1) << '\n';
    const auto edge = [&](int i, int j) {
      text << i << ' ' << i << ' ' << weight << '\n' << j << ' ' << j << ' ' << weight << '\n';
      text << j << ' ' << i << ' ' << -weight << '\n';
    };
    for (int node = 1; node <= side * side; ++node) {
      if (node % side != 0) edge(node, node + 1);
      if (node + side <= side * side) edge(node, node + side);
    }
    write("lattice.mtx", text.str());
  }

  [[nodiscard]] double reported(const std::string& key) const {
    const std::string report = read("report.json");
    const std::size_t at = report.find('"' + key + "\":");
    BOOST_TEST_REQUIRE(at != std::string::npos, key);
    return std::stod(report.substr(at + key.size() + 3));
  }

  void check_solution(const std::string& arguments, const std::vector<double>& means,
                      const std::vector<double>& variances) const {
    auto columns = columns_of(run("solve " + arguments + " -o - --report report.json"));
    for (double& sd : columns.at(2)) sd *= sd;
    check_close(columns[1], means);
    check_close(columns[2], variances);
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(solve, Matrices)

BOOST_AUTO_TEST_CASE(means_and_linear_terms_in_every_form) {
  write("h.csv", "0\n0\n4\n");
  write("h.mtx", "%%MatrixMarket matrix array real general\n3 1\n0\n0\n4\n");
  write("mean.csv", "node,mean,sd\n3,3,9\n1,1,9\n2,2,9\n");
  write("ids.csv", "mean,Node_ID\n2,2\n3,3\n1,1\n");
  for (const std::string source :
       {"--mean ids.csv", "--linear h.csv", "--linear h.mtx --backend cholmod", "--mean mean.csv",
        "--linear - <h.csv"}) {
    check_solution("t.mtx " + source, {1, 2, 3}, {0.75, 1, 0.75});
    check_close({reported("nodes"), reported("log_determinant")}, {3, std::log(4)});
  }
  for (const char* key : {"factor_nonzeros", "flops", "error_estimate", "read", "analyse", "factor",
                          "solve", "variances", "write"}) {
    BOOST_TEST(reported(key) > 0, key);
  }
  BOOST_TEST(shell("cat t.mtx | gmrf solve /dev/stdin -o /dev/stdout").output ==
             run("solve t.mtx -o -"));
}

BOOST_AUTO_TEST_CASE(fixes_and_observations_on_a_singular_prior) {
  write("fix.csv", "node,value\n1,5\n1,5\n");
  check_solution("path.mtx --fix fix.csv", {5, 5, 5}, {0, 1, 2});
  write("data.csv", "1,1,2\n1,3,2\n");
  check_solution("path.mtx --observe data.csv", {2, 2, 2}, {2, 3, 4});
  write("gaps.csv", "2,NA,1\n1,1,2\n3,,\n1,3,2\n");
  check_solution("path.mtx --observe gaps.csv", {2, 2, 2}, {2, 3, 4});
  write("codes.csv", "1,1,2\n2,-999,1\n1,3,2\n");
  check_refused("solve path.mtx --observe codes.csv -o -", "give --missing -999");
  check_solution("path.mtx --observe codes.csv --missing -999", {2, 2, 2}, {2, 3, 4});
  write("all.csv", "3,1\n2,2\n1,3\n");
  BOOST_TEST(run("solve t.mtx --fix all.csv --samples 1 -o -") ==
             "node,mean,sd,sample_1\n1,3,0,3\n2,2,0,2\n3,1,0,1\n");
}

BOOST_AUTO_TEST_CASE(samples_follow_the_seed_and_not_the_threads) {
  const std::string command = "solve t.mtx -o - --samples 3 --seed ";
  BOOST_TEST(run(command + "7 --threads 1") == run(command + "7 --threads 2"));
  BOOST_TEST(run(command + "7") != run(command + "8"));
}

BOOST_AUTO_TEST_CASE(each_component_sums_to_zero) {
  write("islands.mtx",
        symmetric + "6 6 8\n1 1 1\n2 1 -1\n2 2 2\n3 2 -1\n3 3 1\n4 4 1\n5 4 -1\n5 5 1\n");
  check_solution("islands.mtx --sum-to-zero", {0, 0, 0, 0, 0, 0},
                 {5.0 / 9, 2.0 / 9, 5.0 / 9, 0.25, 0.25, 0});
  check_close({reported("log_determinant")}, {std::log(3 * 2)});
}

BOOST_AUTO_TEST_CASE(a_laplacian_of_any_scale_is_refused_unless_it_sums_to_zero) {
  // Its eigenvectors are products of cosines.
  constexpr int side = 60;
  const auto eigenvalue = [](int k) { return 2 - 2 * std::cos(std::numbers::pi * k / side); };
  const auto corner = [](int k) {
    return (k == 0 ? 1.0 : 2.0) / side * std::pow(std::cos(std::numbers::pi * k / (2 * side)), 2);
  };
  double variance = 0;
  double log_determinant = 0;
  for (int mode = 1; mode < side * side; ++mode) {
    const double value = eigenvalue(mode / side) + eigenvalue(mode % side);
    variance += corner(mode / side) * corner(mode % side) / value;
    log_determinant += std::log(value);
  }
  for (const double weight : {1e-9, 0.1, 1.0, 3e7}) {
    write_lattice(side, weight);
    check_refused("solve lattice.mtx -o -",
                  "lattice.mtx: the precision is singular, or too ill-conditioned for double "
                  "precision: nodes ");
    const double sd =
        columns_of(run("solve lattice.mtx --sum-to-zero -o - --report report.json"))[2][0];
    check_close({sd * sd * weight}, {variance}, 1e-9);
    check_close({reported("log_determinant")},
                {log_determinant + (side * side - 1) * std::log(weight)}, 1e-7);
  }
}

BOOST_AUTO_TEST_CASE(a_bad_matrix_is_named_with_its_place) {
  const auto check = [&](const std::string& text, const std::string& message) {
    write("q.mtx", text);
    check_refused("solve q.mtx -o out.csv --report report.json", message);
  };
  check(general + "2 3 1\n1 1 1\n", "q.mtx:2: the precision is not square");
  check(general + "2 2 4\n1 1 9\n2 1 1\n1 2 2\n2 2 9\n", "q.mtx:4: the precision is not symmetric");
  check(general + "2 2 3\n1 1 9\n2 1 1\n2 2 9\n", "q.mtx:1: the precision is not symmetric");
  check(symmetric + "2 2 3\n1 1 1\n2 1 2\n2 2 1\n",
        "q.mtx: the precision is not positive definite");
  check(symmetric + "3 3 4\n1 1 1\n2 2 1\n3 2 -1\n3 3 1\n",
        "nodes 2 and 3 can move together freely");
  check(symmetric + "2 2 2\n1 1 1\n2 2 nan\n", "q.mtx:4: ");
  check(symmetric + "2 2 2\n1 1 1\n", "q.mtx:3: the file ends after 1 of the 2 entries");
  write("q.mtx", symmetric + "1 1 1\n1 1 1e-300\n");
  write("h.csv", "1e300\n");
  check_refused("solve q.mtx --linear h.csv -o out.csv", "node 1 overflows");
  check_refused("solve absent.mtx -o out.csv", "absent.mtx: No such file");
  check_refused("solve . -o out.csv", "Is a directory");
}

BOOST_AUTO_TEST_CASE(a_bad_table_is_named_with_its_line) {
  const auto check = [&](const std::string& option, const std::string& text,
                         const std::string& message) {
    write("in.csv", text);
    check_refused("solve t.mtx -o out.csv " + option + " in.csv", message);
  };
  check("--mean", "1\n2\n", "in.csv:2: there are 2 values, but the precision has 3 nodes");
  check("--linear", "1\n2\n3\n4\n5\n", "in.csv:4: there are 5 values");
  check("--mean", "1\nNaN\n3\n", "in.csv:2: the mean is missing or NaN");
  check("--mean", "rank,mean\n2,5\n3,6\n1,4\n", "in.csv:1: the column \"rank\" numbers the rows");
  check("--mean", ",mean\n1,5\n2,6\n0,4\n", "in.csv:1: the column of row names numbers the rows");
  check("--fix", "node,value\n4,1\n", "in.csv:2: node 4 is out of range");
  check("--mean", "value\nabout 1\n2\n3\n", "in.csv:2: the value \"about 1\" is not");
  check("--fix", "1,NA\n", "in.csv:1: the value is missing");
  check("--observe", "1,2,1\n1,nan,1\n", "in.csv:2: the value is missing or NaN");
  check("--fix", "0,1\n", "in.csv:1: node 0 is out of range");
  check("--fix", "1.5,1\n", "in.csv:1: node 1.5 is not a whole number");
  check("--fix", "2,1\n2,3\n", "in.csv:2: node 2 was fixed at a different value on line 1");
  check("--sum-to-zero --fix", "1,1\n2,1\n3,1\n", "in.csv: ");
  check("--observe", "1,2\n", "in.csv:1: expected the columns node,value,sd");
  check("--observe", "1,2,1\n1,2,0\n", "in.csv:2: the sd 0 is not positive");
  check("--observe", "1,2,1e-152\n", "in.csv:1: the sd 1e-152 is too small");
  check("--observe", "1,2,1e200\n", "in.csv:1: the sd 1e+200 is too large");
  check("--observe", "node,value,variance\n1,2,4\n", "sd");
}

BOOST_AUTO_TEST_CASE(usage_is_checked_and_explained) {
  check_refused("", "command");
  check_refused("solve t.mtx", "--output is required");
  check_refused("solve t.mtx -o - --mean a --linear b", "excludes");
  check_refused("solve t.mtx -o - --samples -1", "--samples");
  check_refused("solve t.mtx -o - --memory-limit -5", "--memory-limit");
  check_refused("solve t.mtx -o - --backend other", "--backend");
  check_refused("solve t.mtx -o t.mtx", "is also an input");
  check_refused("solve absent.mtx -o out.csv --report absent/r.json", "cannot write absent/r.json");
  for (const std::string command : {"solve", "marginal", "inpaint"}) {
    BOOST_TEST(mentions(run(command + " --help"), "Example:\n  gmrf " + command));
  }
}

BOOST_AUTO_TEST_CASE(exhausted_resources_leave_earlier_output_whole) {
  write_lattice(60, 1);
  write("out.csv", "before");
  const std::string before = listing();
  const std::string command =
      "gmrf solve lattice.mtx --sum-to-zero -o out.csv --report report.json";
  for (const auto& [line, message] :
       {std::pair{"ulimit -f 8; " + command, "cannot write out.csv"},
        std::pair{command + " --memory-limit 0.4MB", "of memory, but the limit is 400 kB"}}) {
    const Outcome outcome = shell(line);
    BOOST_TEST(outcome.status == 1);
    BOOST_TEST(mentions(outcome.errors, message));
    BOOST_TEST(listing() == before);
    BOOST_TEST(read("out.csv") == "before");
  }
}

BOOST_AUTO_TEST_CASE(a_marginal_is_the_schur_complement_in_the_order_asked) {
  write("keep.csv", "node\n2\n1\n");
  BOOST_TEST(run("marginal t.mtx --keep keep.csv -o -").starts_with(symmetric + "2 2 3\n1 1 1.5"));
  run("marginal t.mtx --keep keep.csv -o schur.mtx");
  check_solution("schur.mtx", {0, 0}, {1, 0.75});
  write("keep.csv", "about 2\n1\n");
  BOOST_TEST(mentions(shell("gmrf marginal t.mtx --keep keep.csv -o -").errors,
                      R"("about 2" is taken for a heading)"));
  write("keep.csv", "1\n1\n");
  check_refused("marginal t.mtx --keep keep.csv -o out.mtx",
                "keep.csv:2: node 1 is already on line 1");
}

BOOST_AUTO_TEST_CASE(real_matrices, *boost::unit_test::precondition(has_real_data)) {
  std::istringstream table(
      shell("tail -n +2 '" + data_path("matrices/log_determinants.csv") + "'").output);
  int count = 0;
  for (std::string name, value; std::getline(table, name, ',') && std::getline(table, value);
       ++count) {
    BOOST_TEST_INFO_SCOPE(name);
    const std::string command = "solve '" + data_path("matrices/" + name) + "' -o - ";
    const std::vector<double> sd = columns_of(run(command + "--report report.json"))[2];
    check_close({reported("log_determinant") / std::stod(value)}, {1},
                name == "ex15.mtx" ? 1e-7 : 1e-10);
    // With a unit vector as the linear term, the mean is a column of the covariance.
    const double tolerance = std::max(1e-12, reported("error_estimate"));
    for (const std::size_t node : {std::size_t{0}, sd.size() / 2}) {
      write("unit.mtx",
            general + std::to_string(sd.size()) + " 1 1\n" + std::to_string(node + 1) + " 1 1\n");
      const double variance =
          columns_of(run(command + "--linear unit.mtx --backend cholmod"))[1][node];
      check_close({sd[node] * sd[node] / variance}, {1}, tolerance);
    }
  }
  BOOST_TEST(count == 8);
  check_refused("solve '" + data_path("matrices/bloweybq.mtx") + "' -o out.csv", "node");
}

BOOST_AUTO_TEST_SUITE_END()
