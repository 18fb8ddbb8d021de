#include <array>
#include <cmath>
#include <format>
#include <sstream>

#include "cli/program.hpp"
#include "io/pictures/png.hpp"

using namespace gmrf;
using namespace gmrf::testing;

namespace {

/// A smooth surface and the effect of a covariate.
double truth(double x, double y, double depth) {
  return std::sin(x / 3) + std::cos(y / 4) + 2 * depth;
}

const std::string globe =
    "lon,lat,t\n-170,10,25\n-60,50,8\n0,-40,14\n20,70,-3\n100,0,28\n150,-30,19\n";

/// 150 well-spread points in a square of 10, of which the last has no value. The noise is ±0.02.
struct Survey : Program {
  Survey() {
    std::ostringstream table;
    table << "id,East,North,year,depth,plain,z\n";
    for (int i = 0; i < 150; ++i) {
      const double x = 10 * std::fmod(0.7548777 * i, 1);
      const double y = 10 * std::fmod(0.5698403 * i, 1);
      const double noise = 0.02 * std::sin(1000.0 * i * i);
      table << i << ',' << x << ',' << y << ',' << 2000 + i % 3 << ',' << i % 7 << ','
            << truth(x, y, 0) + noise << ',';
      if (i < 149) table << truth(x, y, i % 7) + noise;
      table << '\n';
    }
    write("data.csv", table.str());
  }

  const std::string krige = "krige data.csv --x east --y North --nodes 500 ";
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(krige_command, Survey)

BOOST_AUTO_TEST_CASE(the_rows_come_back_with_predictions_and_a_report) {
  const std::string summary =
      run(krige + "--value z --covariates depth -o out.csv --report r.json --map map.png");
  BOOST_TEST(mentions(summary, "Kriging of z: 149 values"));
  BOOST_TEST(mentions(summary, "field.range"));
  const std::string table = read("out.csv");
  BOOST_TEST(table.starts_with(
      "id,East,North,year,depth,plain,z,mean,sd,predictive_sd\n0,0,0,2000,0,1,1,"));
  const std::string last = table.substr(table.rfind(",,") + 2);
  BOOST_TEST(std::abs(std::stod(last) - truth(10 * std::fmod(0.7548777 * 149, 1),
                                              10 * std::fmod(0.5698403 * 149, 1), 149 % 7)) < 0.05);
  const std::string report = read("r.json");
  BOOST_TEST(mentions(report, "\"coefficients\": {\n    \"intercept\": {\n      \"estimate\""));
  const std::string key = "\"depth\": {\n      \"estimate\": ";
  BOOST_TEST(std::abs(std::stod(report.substr(report.find(key) + key.size())) - 2) < 0.01);
  BOOST_TEST(io::read_png(io::InputFile(path("map.png")), {}).width > 1000);
}

BOOST_AUTO_TEST_CASE(predictions_at_points_keep_their_order_and_reach_far) {
  write("at.csv", "depth,North,East\n1,7,2\n0,3,8\n0,500,500\n");
  const Outcome outcome = shell("gmrf " + krige + "--value z --covariates depth --at at.csv -o -");
  BOOST_TEST(mentions(outcome.errors, "Coefficients"));
  const auto columns = columns_of(outcome.output);
  check_close({columns[3][0], columns[3][1]}, {truth(2, 7, 1), truth(8, 3, 0)}, 0.05);
  BOOST_TEST(columns[4][0] < columns[5][0]);
  BOOST_TEST(columns[4][2] > 1);
}

BOOST_AUTO_TEST_CASE(a_grid_covers_the_data_at_every_time) {
  run(krige + "--value plain --time year --grid 2.5 -o out.csv --map map.png");
  BOOST_TEST(read("out.csv").starts_with("east,North,year,mean,sd,predictive_sd\n0,0,2000,"));
  const auto columns = columns_of(read("out.csv"));
  BOOST_REQUIRE(columns[0].size() == 5 * 5 * 3);
  check_close({columns[0][32], columns[1][32], columns[2][32], columns[3][32]},
              {5, 2.5, 2001, truth(5, 2.5, 0)}, 0.05);
  BOOST_TEST(io::read_png(io::InputFile(path("map.png")), {}).height > 1500);
}

BOOST_AUTO_TEST_CASE(dates_and_categories_give_what_their_numbers_give) {
  std::string table = "x,y,iso,packed,day,land,wood,v\n";
  for (int i = 0; i < 60; ++i) {
    const double x = 10 * std::fmod(0.7548777 * i, 1);
    const double y = 10 * std::fmod(0.5698403 * i, 1);
    // 31 January 1970 is day 30, and the next two are in February.
    const std::array dates{"1970-01-31,19700131", "1970-02-01,19700201", "1970-02-02,19700202"};
    table += std::format("{},{},{},{},{},{},{}\n", x, y, dates.at(i % 3), 30 + i % 3,
                         i % 2 == 0 ? "farm" : "wood", i % 2,
                         truth(x, y, i % 2) + 0.05 * std::sin(1000.0 * i * i));
  }
  write("typed.csv", table);
  write("at.csv", "x,y,iso,packed,day,land,wood\n4,5,1970-02-01,19700201,31,wood,1\n");
  const std::string command = "krige typed.csv --x x --y y --value v --nodes 100 ";
  const auto predicted = [&](const std::string& options) {
    const std::string rows = run(command + options + " --at at.csv -o -");
    return std::stod(rows.substr(rows.rfind("wood,1,") + 7));
  };
  const double expected = predicted("--time day --covariates wood");
  check_close({expected}, {truth(4, 5, 1)}, 0.2);
  check_close(
      {predicted("--time iso --covariates land"), predicted("--time packed --covariates land")},
      {expected, expected}, 1e-9);
  BOOST_TEST(mentions(run(command + "--time packed --grid 20 -o -"), "\n0,0,1970-02-02,"));

  write("at.csv", "x,y,iso,land\n4,5,1970-02-01,wood\n4,5,1970-02-01,moor\n");
  check_refused(command + "--covariates land --at at.csv -o out.csv", "moor");
  write("at.csv", "x,y,iso\n4,5,31\n");
  check_refused(command + "--time iso --at at.csv -o out.csv", "dates");
}

BOOST_AUTO_TEST_CASE(a_given_mesh_carries_the_field_and_bounds_the_grid) {
  // Squares of 0.5 from 0 to 12, but for the last, whose far corner is then in no face.
  std::ostringstream mesh;
  for (int k = 0; k < 25 * 25; ++k)
    mesh << "v " << k % 25 / 2.0 << ' ' << (k - k % 25) / 50.0 << '\n';
  for (int k = 1; k < 24 * 25; ++k) {
    if (k % 25 != 0 && k != 24 * 25 - 1)
      mesh << "f " << k << ' ' << k + 1 << ' ' << k + 26 << ' ' << k + 25 << '\n';
  }
  write("mesh.obj", mesh.str());
  const std::string command = "krige data.csv --x east --y north --value plain --mesh mesh.obj ";
  BOOST_TEST(mentions(run(command + "--grid 4 -o out.csv --map map.png"), "mesh, about 0.5 apart"));
  const auto columns = columns_of(read("out.csv"));
  BOOST_REQUIRE(columns[0].size() == 4 * 4 - 1);
  check_close({columns[2][5], columns[2][10]}, {truth(4, 4, 0), truth(8, 8, 0)}, 0.05);
}

BOOST_AUTO_TEST_CASE(a_globe_may_be_given_in_space_or_in_degrees) {
  const std::string faces =
      "f 1 2 5\nf 2 3 5\nf 3 4 5\nf 4 1 5\nf 1 2 6\nf 2 3 6\nf 3 4 6\nf 4 1 6\n";
  write("space.obj", "v 2 0 0\nv 0 2 0\nv -2 0 0\nv 0 -2 0\nv 0 0 2\nv 0 0 -2\n" + faces);
  write("degrees.obj", "v 0 0\nv 90 0\nv 180 0\nv -90 0\nv 0 90\nv 0 -90\n" + faces);
  write("globe.csv", globe);
  const std::string command = "krige globe.csv --x lon --y lat --value t --sphere -o - --mesh ";
  check_close(columns_of(run(command + "space.obj"))[3],
              columns_of(run(command + "degrees.obj"))[3], 1e-6);
}

BOOST_AUTO_TEST_CASE(a_grid_takes_the_short_way_across_the_seam_of_the_longitudes) {
  const auto longitudes = [&](const std::string& west, const std::string& east) {
    write("seam.csv", "lon,lat,t\n" + west + ",0,1\n" + west + ",4,2\n" + west + ",9,4\n" + east +
                          ",1,3\n" + east + ",5,5\n" + east + ",8,5\n");
    return columns_of(
        run("krige seam.csv --x lon --y lat --value t --sphere --nodes 200 --grid 10 -o -"))[0];
  };
  BOOST_TEST(longitudes("172", "-175") == (std::vector<double>{170, 180, 190, 170, 180, 190}));
  BOOST_TEST(longitudes("352", "5") == (std::vector<double>{-10, 0, 10, -10, 0, 10}));
}

BOOST_AUTO_TEST_CASE(degrees_over_the_globe_get_a_hint) {
  write("globe.csv", globe);
  const std::string command =
      "gmrf krige globe.csv --x lon --y lat --value t --nodes 200 -o out.csv";
  BOOST_TEST(mentions(shell(command).errors, "use --sphere"));
  const Outcome outcome = shell(command + " --sphere");
  BOOST_TEST(outcome.errors == "");
  BOOST_TEST(mentions(outcome.output, "degrees of arc"));
}

BOOST_AUTO_TEST_CASE(bad_input_is_named) {
  const std::string command = krige + "-o out.csv --value ";
  write("gap.csv", "east,north,depth\n1,2,3\n\n4,5,NA\n");
  write("pole.csv", "east,north\n1,95\n");
  check_refused(command + "zinc", "data.csv:1: there is no column \"zinc\" among \"id\", \"East\"");
  check_refused(command + "z --covariates depth --at gap.csv",
                "gap.csv:4: the covariate \"depth\" is missing");
  check_refused(command + "z --covariates depth,Depth",
                "data.csv: the covariate \"Depth\" is a combination");
  check_refused(command + "z --sphere --at pole.csv", "pole.csv:2: the latitude 95");
  check_refused(command + "z --covariates depth --grid 1", "--at");
  check_refused(command + "z --grid 0", "must be positive");
  check_refused(command + "z --grid 1e-9", "too many");
  check_refused(command + "z --map map.pdf", ".png");
}

BOOST_AUTO_TEST_SUITE_END()
