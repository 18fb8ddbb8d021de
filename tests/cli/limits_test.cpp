// Sizes that cannot be met, and runs that cannot finish.
#include <unistd.h>

#include <filesystem>
#include <format>

#include "cli/program.hpp"
#include "io/pictures/png.hpp"

using namespace gmrf;
using namespace gmrf::testing;

namespace {

/// Each command, with the option of the output that it writes last.
const std::vector<std::pair<std::string, std::string>> commands{
    {"solve q.mtx -o old.csv", "--report"},
    {"marginal q.mtx --keep keep.csv", "-o"},
    {"krige sites.csv --x x --y y --value z --nodes 50 --grid 1 -o old.csv --map old.png",
     "--report"},
    {"areal path.graph sites.csv --value z -o old.csv", "--report"},
    {"inpaint holed.png -o old.png", "--sd"}};

struct EarlierOutput : Program {
  EarlierOutput() {
    write("q.mtx", "%%MatrixMarket matrix array real symmetric\n2 2\n2\n-1\n2\n");
    write("keep.csv", "1\n");
    write("sites.csv", "x,y,z\n0,0,1\n1,3,2\n2,1,4\n3,4,3\n4,2,7\n");
    write("path.graph", "5\n1 1 2\n2 2 1 3\n3 2 2 4\n4 2 3 5\n5 1 4\n");
    io::Picture picture{.width = 4, .height = 4, .has_alpha = true};
    picture.samples = Buffer<std::uint8_t>(32, 255);
    picture.set(5, 1, 0);
    io::Outputs outputs;
    io::write_png(outputs.add(path("holed.png")), picture);
    outputs.commit();
    for (const char* name : {"old.csv", "old.png", "last.png"}) write(name, "before");
  }

  /// Checks that the shell line fails so, and that no file has appeared or changed.
  void check_fails(const std::string& line, int status, const std::string& message) const {
    const std::string before = listing();
    const Outcome outcome = shell(line);
    BOOST_TEST_CONTEXT(line) {
      BOOST_TEST(outcome.status == status);
      BOOST_TEST(mentions(outcome.errors + outcome.output, message));
      BOOST_TEST(listing() == before);
      BOOST_TEST(read("old.csv") + read("old.png") + read("last.png") == "beforebeforebefore");
    }
  }
};

std::string line_of(const std::pair<std::string, std::string>& command, const std::string& last) {
  return "gmrf " + command.first + " " + command.second + " " + last;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(limits, EarlierOutput)

BOOST_AUTO_TEST_CASE(a_huge_size_is_refused_before_it_is_allocated) {
#if defined(GMRF_SANITIZE_ADDRESS) || defined(GMRF_SANITIZE_THREAD)
  const std::string gmrf = "gmrf ";  // A sanitizer reserves terabytes of addresses.
#else
  const std::string gmrf = "ulimit -v 1000000; ulimit -t 10; gmrf ";
#endif
  const std::string huge = "1000000000000";
  const auto check = [&](const std::string& arguments, int status, const std::string& message) {
    check_fails(gmrf + arguments + " --threads 1 -o old.csv", status, message);
  };
  const auto check_file = [&](const std::string& arguments, const std::string& text,
                              const std::string& message) {
    write("in", text);
    check(arguments, 2, message);
  };
  const std::string banner = "%%MatrixMarket matrix coordinate real general\n";
  const std::string krige = "krige sites.csv --x x --y y --value z ";
  check_file("solve in", banner + "2 2 " + huge + "\n1 1 1\n", "ends after 1 of the " + huge);
  check_file("solve in", banner + huge + " " + huge + " 0\n", "in:2: the matrix is " + huge);
  check_file("solve q.mtx --mean in", "%%MatrixMarket matrix array real general\n1e6 1e6\n1\n",
             "ends after 1 of the " + huge);
  check_file("solve q.mtx --fix in", huge + ",1\n", "in:1: node " + huge + " is out of range");
  check_file("areal in sites.csv --value z", huge + "\n1 0\n", "there are only 1 regions");
  check_file("areal in sites.csv --value z", "1\n1 " + huge + "\n", "does not list the " + huge);
  check_file(krige + "--mesh in", "OFF\n" + huge + " 1 0\n0 0 0\n", "in:2: the file ends before");
  check("solve q.mtx --samples " + huge, 1, "drawing " + huge + " samples needs");
  check(krige + "--nodes " + huge, 1, "a mesh of " + huge + " nodes needs");
  check(krige + "--grid 1e-6", 2, "too many for the memory");
  BOOST_TEST(run("solve q.mtx -o - --threads 1000000000") == run("solve q.mtx -o -"));
}

BOOST_AUTO_TEST_CASE(a_full_disk_leaves_every_earlier_output_whole) {
  std::filesystem::create_symlink("/dev/full", path("full.png"));
  for (const auto& command : commands) {
    check_fails(line_of(command, "full.png"), 1, "cannot write full.png: No space left");
    // The message goes through a pipe, since the limit would keep it out of a file.
    check_fails("(ulimit -f 0; " + line_of(command, "last.png") + "; echo status $?) 2>&1 | cat", 0,
                "File too large\nstatus 1");
  }
}

BOOST_AUTO_TEST_CASE(an_input_is_not_overwritten_through_a_redirection) {
  for (const auto& [arguments, input] : {std::pair<std::string, std::string>{"solve {}", "q.mtx"},
                                         {"marginal q.mtx --keep {}", "keep.csv"},
                                         {"krige {} --x x --y y --value z", "sites.csv"},
                                         {"areal path.graph {} --value z", "sites.csv"},
                                         {"inpaint {}", "holed.png"}}) {
    const std::string before = read(input);
    const std::string read_from = std::format("{0} < {0}", input);
    for (const auto& [source, output] : {std::pair{std::string("-"), read_from},
                                         {"/dev/stdin", read_from},
                                         {input, "- >> " + input},
                                         {input, std::format("{0} >> {0}", input)}}) {
      check_fails(
          "gmrf " + std::vformat(arguments, std::make_format_args(source)) + " -o " + output, 2,
          "is also an input");
      BOOST_TEST((read(input) == before));
    }
  }
  run("solve - -o old.csv < q.mtx");
  BOOST_TEST(read("old.csv") == run("solve q.mtx -o -"));
}

BOOST_AUTO_TEST_CASE(an_unwritable_folder_is_refused) {
  std::filesystem::create_directory(path("closed"));
  std::filesystem::permissions(path("closed"), std::filesystem::perms::owner_exec);
  // No permission stops root, who gets a folder that is absent.
  const std::string last = geteuid() == 0 ? "absent/last.png" : "closed/last.png";
  for (const auto& command : commands)
    check_fails(line_of(command, last), 2, "cannot write " + last);
  std::filesystem::permissions(path("closed"), std::filesystem::perms::owner_all);
}

#ifndef GMRF_SANITIZE_THREAD  // It holds a signal back from a thread that waits inside oneTBB.
BOOST_AUTO_TEST_CASE(an_interrupt_between_outputs_leaves_the_earlier_ones_whole) {
  // The run stops at a pipe that nobody reads, with its other outputs under their temporary names.
  BOOST_REQUIRE(shell("mkfifo pipe.png").status == 0);
  for (const auto& command : commands) {
    if (command.second == "-o") continue;
    check_fails(
        "env --default-signal=INT " + line_of(command, "pipe.png") +
            " & for try in $(seq 3000); do find . -name '.gmrf-*' -size +0 | grep . && break;"
            " sleep 0.01; done; kill -INT $!; wait $!",
        130, ".gmrf-");
  }
}
#endif

BOOST_AUTO_TEST_SUITE_END()
