// --memory-limit, against the peak of resident memory that GNU time reports.
#if !defined(GMRF_SANITIZE_ADDRESS) && !defined(GMRF_SANITIZE_THREAD)  // They multiply it.

#include <cmath>
#include <random>

#include "cli/program.hpp"
#include "io/pictures/png.hpp"
#include "support/format.hpp"

using namespace gmrf;
using namespace gmrf::testing;

namespace {

struct MeasuredProgram : Program {
  struct Run : Outcome {
    double peak_bytes;
  };

  [[nodiscard]] Run measure(const std::string& arguments) const {
    const Outcome outcome = shell("env time -q -f %M -o peak gmrf " + arguments);
    return {outcome, 1024 * std::stod(read("peak"))};
  }

  /// Limits below the command's free peak must be kept to, and one somewhat above must let it run.
  void check_limits(const std::string& command) const {
    const double idle = measure("--version").peak_bytes;
    const Run free = measure(command + " --threads 2");
    BOOST_TEST_REQUIRE(free.status == 0, free.errors);
    BOOST_TEST_REQUIRE(free.peak_bytes > 2 * idle);
    for (const double part : {0.1, 0.3, 0.5, 0.7, 1.6}) {
      const double limit = idle + part * (free.peak_bytes - idle);
      const Run run = measure(formatted("{} --threads 2 --memory-limit {:.0f}", command, limit));
      BOOST_TEST_CONTEXT(command << ", limit " << limit << ": " << run.errors) {
        BOOST_TEST(run.peak_bytes / limit <= 1.2);
        BOOST_TEST((run.status == 0 || (part < 1 && mentions(run.errors, "memory"))));
      }
    }
  }

  void write_lattice(int side) const {
    const int size = side * side;
    std::string text = formatted("%%MatrixMarket matrix coordinate real symmetric\n{0} {0} {1}\n",
                                 size, 3 * size - 2 * side);
    for (int node = 1; node <= size; ++node) {
      text += formatted("{0} {0} {1:.15e}\n", node, 4.1);
      if (node % side != 0) text += formatted("{} {} {:.15e}\n", node + 1, node, -1.0);
      if (node + side <= size) text += formatted("{} {} {:.15e}\n", node + side, node, -1.0);
    }
    write("q.mtx", text);
  }

  /// Noisy values of a smooth surface, `rows` of them, on the cells of a square in turn.
  void write_survey(int side, int rows) const {
    std::mt19937 random(1);
    std::normal_distribution noise(0.0, 0.3);
    std::string text = "cell,x,y,z\n";
    for (int row = 0; row < rows; ++row) {
      const int x = row % side;
      const int y = row / side % side;
      text += formatted("{},{},{},{}\n", 1 + x + side * y, x, y,
                        std::sin(x / 3.0) + std::cos(y / 4.0) + noise(random));
    }
    write("survey.csv", text);
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(memory, MeasuredProgram)

BOOST_AUTO_TEST_CASE(solve_keeps_to_the_limit) {
  write_lattice(200);
  check_limits("solve q.mtx -o out.csv");
  check_limits("solve q.mtx --samples 20 -o out.csv");
  check_limits("solve - --backend cholmod -o out.csv < q.mtx");
}

BOOST_AUTO_TEST_CASE(marginal_keeps_to_the_limit) {
  write_lattice(150);
  std::string nodes;
  for (int node = 1; node <= 150 * 150; node += 23) nodes += formatted("{}\n", node);
  write("keep.csv", nodes);
  check_limits("marginal q.mtx --keep keep.csv -o out.mtx");
}

BOOST_AUTO_TEST_CASE(krige_keeps_to_the_limit) {
  write_survey(15, 225);
  check_limits(
      "krige survey.csv --x x --y y --value z --nodes 300 --grid 0.04 -o out.csv --map map.png");
}

BOOST_AUTO_TEST_CASE(areal_keeps_to_the_limit) {
  write_survey(10, 60'000);
  std::string ring = "100\n";
  for (int k = 0; k < 100; ++k)
    ring += formatted("{} 2 {} {}\n", k + 1, (k + 99) % 100 + 1, (k + 1) % 100 + 1);
  write("ring.graph", ring);
  check_limits(
      "areal ring.graph survey.csv --id cell --value z --model icar --method reml -o out.csv");
}

BOOST_AUTO_TEST_CASE(inpaint_keeps_to_the_limit) {
  constexpr int side = 250;
  std::mt19937 random(2);
  io::Picture picture{.width = side, .height = side, .has_alpha = true};
  Buffer<std::uint8_t> samples;
  for (int pixel = 0; pixel < side * side; ++pixel) {
    samples.push_back(pixel % side / 2 + random() % 20);
    samples.push_back(random() % 2 == 0 ? 0 : 255);
  }
  picture.samples = std::move(samples);
  io::Outputs outputs;
  io::write_png(outputs.add(path("holed.png")), picture);
  outputs.commit();
  check_limits("inpaint holed.png --prior thin-plate --samples 2 -o out.png --sd sd.tif");
}

BOOST_AUTO_TEST_SUITE_END()

#endif
