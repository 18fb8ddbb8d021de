// gmrf-mpi as a user runs it, against gmrf solve.
#include "cli/program.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <sstream>

namespace gmrf::testing {
namespace {

/// The bytes of a number in PETSc's binary files.
template <class Number>
std::string big_endian(Number number) {
  auto bytes = std::bit_cast<std::array<char, sizeof number>>(number);
  if (std::endian::native == std::endian::little) std::ranges::reverse(bytes);
  return {bytes.begin(), bytes.end()};
}

/// A symmetric band matrix whose k-th diagonals hold band[k], apart from its two corners.
struct Band {
  int size;
  std::vector<double> band;
  double corner;

  [[nodiscard]] double at(int i, int j) const {
    if (i == j && (i == 0 || i == size - 1)) return corner;
    return std::abs(i - j) < std::ssize(band) ? band[std::abs(i - j)] : 0;
  }

  [[nodiscard]] std::string text() const {
    std::ostringstream lines;
    int count = 0;
    for (int j = 0; j < size; ++j) {
      for (int i = j; i < size && at(i, j) != 0; ++i, ++count) {
        lines << i + 1 << ' ' << j + 1 << ' ' << at(i, j) << '\n';
      }
    }
    const std::string side = std::to_string(size) + " ";
    return "%%MatrixMarket matrix coordinate real symmetric\n" + side + side +
           std::to_string(count) + "\n" + lines.str();
  }

  [[nodiscard]] std::string binary() const {
    std::string lengths;
    std::string columns;
    std::string values;
    for (int i = 0; i < size; ++i) {
      int length = 0;
      for (int j = 0; j < size; ++j) {
        if (at(i, j) == 0) continue;
        ++length;
        columns += big_endian(j);
        values += big_endian(at(i, j));
      }
      lengths += big_endian(length);
    }
    return big_endian(1211216) + big_endian(size) + big_endian(size) +
           big_endian(static_cast<int>(columns.size() / sizeof(int))) + lengths + columns + values;
  }
};

const Band chain{200, {2.25, -1}, 2.25};
const Band squared_chain{200, {7.0625, -4.5, 1}, 6.0625};

struct Job : Program {
  Job() {
    write("Q.mtx", chain.text());
    write("fix.csv", "node,value\n200,1.5\n3,-2\n200,1.5\n");
    write("data.csv", "150,1,0.5\n7,2,0.1\n150,3,1\n");
    std::string values;
    for (int i = 1; i <= chain.size; ++i) values += std::to_string(i % 7) + "\n";
    write("mean.txt", values);
  }

  [[nodiscard]] Outcome solve(int ranks, const std::string& arguments) const {
    return shell("timeout 100 " GMRF_MPI_RUN " " + std::to_string(ranks) + " gmrf-mpi solve " +
                 arguments + " </dev/null");
  }

  [[nodiscard]] std::string table(int ranks, const std::string& arguments) const {
    const Outcome outcome = solve(ranks, "-o out.csv " + arguments);
    BOOST_TEST_REQUIRE(outcome.status == 0, arguments << ": " << outcome.errors);
    BOOST_TEST(outcome.errors.empty(), outcome.errors);
    return read("out.csv");
  }

  /// Every rank ends, with one message between them, and an earlier result is left as it was.
  void check_fails(const std::string& arguments, const std::string& message, int status = 2) const {
    write("out.csv", "earlier");
    const std::string before = listing();
    const Outcome outcome = solve(4, "--report r.json -o out.csv " + arguments);
    BOOST_TEST_CONTEXT(arguments << ": " << outcome.errors) {
      BOOST_TEST(outcome.status == status);
      BOOST_TEST(mentions(outcome.errors, message));
      BOOST_TEST(outcome.errors.find("gmrf-mpi: ") == outcome.errors.rfind("gmrf-mpi: "));
      BOOST_TEST(read("out.csv") == "earlier");
      BOOST_TEST(listing() == before);
    }
  }
};

}  // namespace

BOOST_FIXTURE_TEST_CASE(any_number_of_ranks_gives_what_gmrf_solve_does, Job) {
  const std::string inputs = "Q.mtx --mean mean.txt --fix fix.csv --observe data.csv";
  const auto exact = columns_of(run("solve " + inputs + " -o -"));
  std::vector<double> first_sample;
  for (const int ranks : {1, 2, 4}) {
    const std::string csv = table(ranks, inputs + " --samples 2 --seed 5 --report r.json");
    BOOST_TEST(csv.starts_with("node,mean,sd,sd_error,sample_1,sample_2\n"));
    BOOST_TEST(mentions(read("r.json"), "\"ranks\": " + std::to_string(ranks)));
    const auto columns = columns_of(csv);
    check_close(columns[0], exact[0], 0);
    check_close(columns[1], exact[1], 1e-8);
    check_close(columns[2], exact[2], 1e-6);
    if (ranks == 1) first_sample = columns[5];
    check_close(columns[5], first_sample, 1e-8);
  }
}

BOOST_FIXTURE_TEST_CASE(sd_error_is_the_standard_error_of_the_sd, Job) {
  write("long.mtx", Band{4000, {2.25, -1}, 2.25}.text());
  const auto exact = columns_of(run("solve long.mtx -o -"));
  const auto columns = columns_of(table(2, "long.mtx --core-nodes 2 --variance-error 0.05"));
  double actual = 0;
  double stated = 0;
  for (std::size_t i = 0; i < exact[2].size(); ++i) {
    actual += std::pow(columns[2][i] - exact[2][i], 2);
    stated += std::pow(columns[3][i], 2);
  }
  BOOST_TEST(std::sqrt(actual / stated) == 1, boost::test_tools::tolerance(0.2));
}

BOOST_FIXTURE_TEST_CASE(binary_files_and_every_form_of_vector_are_read, Job) {
  write("Q.petsc", chain.binary());
  std::string binary = big_endian(1211214) + big_endian(chain.size);
  std::string reversed = "node,linear\n";
  for (int i = 1; i <= chain.size; ++i) {
    binary += big_endian(static_cast<double>(i % 7));
    const int node = chain.size + 1 - i;
    reversed += std::to_string(node) + "," + std::to_string(node % 7) + "\n";
  }
  write("h.petsc", binary);
  write("h.csv", reversed);
  write("h.mtx", "%%MatrixMarket matrix array real general\n200 1\n" + read("mean.txt"));
  const auto exact = columns_of(run("solve Q.mtx --linear mean.txt -o -"));
  for (const std::string vector : {"h.petsc", "h.csv", "h.mtx"}) {
    check_close(columns_of(table(2, "Q.petsc --mean-only --linear " + vector))[1], exact[1], 1e-7);
  }
  std::string saved = "\xFF\xFE";  // A spreadsheet's UTF-16, with a title and decimal commas.
  for (const char c : std::string(
           "Survey, May\r\nNode;Value;SD\r\n150;1;0,5\r\n9;NA;1\r\n007;2;0,1\r\n150;3;1D0")) {
    saved += {c, '\0'};
  }
  write("saved.csv", saved);
  check_close(columns_of(solve(2, "Q.mtx --mean-only --observe saved.csv -o -").output).at(1),
              columns_of(run("solve Q.mtx --observe data.csv -o -"))[1], 1e-7);
  write("short.petsc", chain.binary().substr(0, 5000));
  check_fails("short.petsc", "short.petsc: this PETSc file is cut short");
}

BOOST_FIXTURE_TEST_CASE(without_a_root_the_mean_comes_alone_with_the_reason, Job) {
  write("M.mtx", squared_chain.text());
  const auto exact = columns_of(run("solve M.mtx --observe data.csv -o -"));
  const Outcome alone = solve(2, "M.mtx --observe data.csv -o -");
  BOOST_TEST(alone.status == 0);
  BOOST_TEST(alone.output.starts_with("node,mean\n"));
  BOOST_TEST(mentions(alone.errors, "not diagonally dominant; supply B with --root"));
  check_close(columns_of(alone.output)[1], exact[1], 1e-8);
  check_close(columns_of(table(2, "M.mtx --observe data.csv --root Q.mtx"))[2], exact[2], 1e-6);
  check_fails("M.mtx --samples 1", "supply B with --root");
  check_fails("M.mtx --root M.mtx", "M.mtx: the root's transpose times the root must equal");
}

BOOST_FIXTURE_TEST_CASE(a_fault_anywhere_ends_every_rank_with_one_message, Job) {
  std::string text = chain.text();
  write("bad.mtx", text.replace(text.rfind("2.25"), 4, "x"));
  check_fails("bad.mtx", "bad.mtx:401: the value \"x\"");
  text = chain.text();
  write("sides.mtx", text.replace(text.rfind("200 199"), 7, "199 200"));
  check_fails("sides.mtx", "sides.mtx:400: a symmetric file lists one triangle");
  write("twice.csv", "5,1\n6,1\n7,1\n8,1\n5,2\n");
  check_fails("Q.mtx --fix twice.csv", "twice.csv:5: node 5 is fixed at two different values");
  write("far.csv", "5,1,1\n6,1,1\n7,1,1\n201,1,1\n");
  check_fails("Q.mtx --observe far.csv", "far.csv:4: node 201 is out of range");
  check_fails("Q.mtx --mean fix.csv", "there are 3 values, but the precision has 200 nodes");
  check_fails("absent.mtx", "absent.mtx: No such file");
  write("walk.mtx", Band{200, {0.2, -0.1}, 0.1}.text());
  check_fails("walk.mtx", "walk.mtx: the precision is singular");
  check_fails("walk.mtx --sum-to-zero", "--sum-to-zero is a constraint");
  check_fails("Q.mtx --linear mean.txt -- -ksp_max_it 1", "did not converge in 1 iterations", 1);
  check_fails("Q.mtx -- -pc_type unheard_of", "unheard_of", 1);
}

BOOST_FIXTURE_TEST_CASE(a_failure_that_one_rank_meets_alone_does_not_hang_the_others, Job) {
  const std::string rank = " 1 gmrf-mpi solve Q.mtx -o out.csv";
  const std::string before = listing();
  const Outcome outcome =
      shell("timeout 100 " GMRF_MPI_RUN + rank + " : -n" + rank + " --unknown </dev/null");
  BOOST_TEST(outcome.status == 2);
  BOOST_TEST(mentions(outcome.errors, "--unknown"));
  BOOST_TEST(listing() == before);

  const Outcome full = solve(2, "Q.mtx -o /dev/full");
  BOOST_TEST(full.status == 1);
  BOOST_TEST(mentions(full.errors, "cannot write /dev/full"));
}

BOOST_FIXTURE_TEST_CASE(gmrf_solve_points_here_when_memory_is_short, Job) {
  write("long.mtx", Band{4000, {2.25, -1}, 2.25}.text());
  const Outcome outcome = shell("gmrf solve long.mtx --memory-limit 300kB -o out.csv");
  BOOST_TEST(outcome.status == 1);
  BOOST_TEST(mentions(outcome.errors, "use gmrf-mpi solve"));
}

}  // namespace gmrf::testing
