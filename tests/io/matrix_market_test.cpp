#include "io/matrices/matrix_market.hpp"

#include <algorithm>
#include <fstream>
#include <map>
#include <random>

#include "common/files.hpp"
#include "io/tables/text_writers.hpp"
#include "sparse/matrix.hpp"

using namespace gmrf;
using namespace gmrf::testing;

namespace {

/// The nonzeros of a matrix by row and column, counted from 1.
using Nonzeros = std::map<std::pair<Index, Index>, double>;

Nonzeros nonzeros_in(const std::string& path) {
  const io::MatrixFile file(io::TextFile(path), {});
  const SparseView& view = file.entries();
  Nonzeros result;
  for (Index outer = 0; outer + 1 < view.starts.size; ++outer) {
    for (Index e = view.starts[outer]; e < view.starts[outer + 1]; ++e) {
      const Index i = view.row_major ? outer : view.indices[e];
      const Index j = view.row_major ? view.indices[e] : outer;
      result[{i + 1, j + 1}] += view.values[e];
      if (file.triangle() == Triangle::whole || i == j) continue;
      BOOST_REQUIRE((i > j) == (file.triangle() == Triangle::lower));
      result[{j + 1, i + 1}] += view.values[e];
    }
  }
  std::erase_if(result, [](const auto& entry) { return entry.second == 0; });
  return result;
}

const std::string general = "%%MatrixMarket matrix coordinate real general\n";
const std::string symmetric = "%%MatrixMarket matrix coordinate real symmetric\n";

}  // namespace

BOOST_FIXTURE_TEST_SUITE(matrix_market, Folder)

BOOST_AUTO_TEST_CASE(every_spelling_gives_the_same_matrix) {
  const Nonzeros expected{{{1, 1}, 4}, {{2, 1}, -1}, {{1, 2}, -1}, {{2, 2}, 250}};
  for (const std::string& text : std::vector<std::string>{
           symmetric + "2 2 3\n1 1 4\n2 1 -1\n2 2 250\n",
           symmetric + "2 2 3\n1 1 4\n1 2 -1\n2 2 250",
           symmetric + "2 2 4\n2 2 200\n1 1 4\n2 1 -1\n2 2 50\n",
           symmetric + "% note\n\n 2\t2 3\n\n1\t1\t+4.\n% note\n02 01 -.1D+01 \n2.0 2e0 2.5E2\n\n",
           general + "2 2 4\n1 1 4\n1 2 -1\n2 1 -1\n2 2 250\n",
           "\uFEFF%%matrixmarket MATRIX Array Integer General\r\n2 2\r\n4\r\n-1\r\n-1\r\n250\r\n",
           "%%MatrixMarket matrix array real symmetric\r2 2\r4\r-1\r250\r"}) {
    BOOST_TEST((nonzeros_in(write("q.mtx", text)) == expected), text);
  }
}

BOOST_AUTO_TEST_CASE(a_banner_may_have_no_break_spaces) {
  write("q.mtx", "%%MatrixMarket\u00A0matrix\u00A0coordinate real general\n1 1 1\n1 1 4\n");
  BOOST_TEST((nonzeros_in(path("q.mtx")) == Nonzeros{{{1, 1}, 4}}));
}

BOOST_AUTO_TEST_CASE(unsigned_integers_are_read) {
  const std::string text =
      "%%MatrixMarket matrix coordinate unsigned-integer general\n2 2 1\n2 1 7\n";
  BOOST_TEST((nonzeros_in(write("q.mtx", text)) == Nonzeros{{{2, 1}, 7}}));
}

BOOST_AUTO_TEST_CASE(faults_are_named_with_their_line) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "q.mtx: the file is empty"},
      {"1,2\n3,4\n", "q.mtx:1: this is not a Matrix Market file"},
      {std::string("\x1f\x8b\x08\0", 4), "q.mtx: this is not plain text"},
      {"%%MatrixMarket matrix coordinate complex general\n", "q.mtx:1: the values must be real"},
      {"%%MatrixMarket matrix coordinate pattern general\n",
       "q.mtx:1: a pattern file has no values"},
      {general + "% note\n", "q.mtx:2: the file ends before the matrix's size"},
      {general + "2 2\n", "q.mtx:2: expected the numbers of rows, columns and entries"},
      {general + "2 -2 1\n", "q.mtx:2: expected the numbers"},
      {general + "nan 2 1\n", "q.mtx:2: expected the numbers"},
      {general + "3000000000 3000000000 0\n", "q.mtx:2: the matrix is 3000000000 by 3000000000"},
      {general + "2 2 1000000000000\n1 1 1\n",
       "q.mtx:3: the file ends after 1 of the 1000000000000"},
      {general + "2 2 1\n1 1 1\n\n2 2 1\n",
       "q.mtx:5: there are more than the 1 entries that line 2"},
      {general + "2 2 2\n1 1 1\n2 2", "q.mtx:4: expected a row, a column and a value"},
      {general + "2 2 1\n1 1 1 0\n", "q.mtx:3: expected a row, a column and a value"},
      {general + "2 2 1\n1 1 NaN\n", "q.mtx:3: the value \"NaN\" is not a finite number"},
      {general + "2 2 1\n1 1 1e999\n", "q.mtx:3: the value \"1e999\""},
      {general + "2 2 1\n1 1 1,250\n", "q.mtx:3: the comma in \"1,250\""},
      {general + "2 2 1\n1 1 2e\n", "q.mtx:3: the value \"2e\""},
      {general + "2 2 1\n0 1 1\n", "q.mtx:3: row 0 is out of range"},
      {general + "2 2 1\n1 4294967297 1\n", "q.mtx:3: column 4294967297 is out of range"},
      {general + "2 2 1\n1.5 1 1\n", "q.mtx:3: the row \"1.5\" is not a whole number"},
      {symmetric + "2 3 0\n", "q.mtx:2: a symmetric matrix must be square"},
      {symmetric + "2 2 3\n2 1 1\n1 1 1\n1 2 1\n", "q.mtx:5: a symmetric file lists one triangle"},
  };
  for (const auto& [text, message] : cases) {
    const std::string file = write("q.mtx", text);
    BOOST_TEST(mentions(refusal([&] { nonzeros_in(file); }), message));
  }
}

BOOST_AUTO_TEST_CASE(a_size_beyond_the_memory_limit_is_refused) {
  const io::TextFile file(write("q.mtx", general + "2000000000 2000000000 0\n"));
  BOOST_TEST(mentions(refusal([&] { io::MatrixFile(file, {.memory_limit = 1 << 30}); }),
                      "q.mtx:2: a matrix of 2000000000 by 2000000000 does not fit"));
}

BOOST_AUTO_TEST_CASE(the_first_of_many_faults_in_a_long_file_is_reported) {
  std::string text = general + "9 9 400000\n";
  for (int entry = 0; entry < 400'000; ++entry) text += entry < 80'000 ? "1 1 1\n" : "1 1 x\n";
  BOOST_TEST(mentions(refusal([&] { nonzeros_in(write("q.mtx", text)); }), "q.mtx:80003: "));
}

BOOST_AUTO_TEST_CASE(a_long_symmetric_array_keeps_its_places) {
  constexpr int size = 500;
  std::string text = "%%MatrixMarket matrix array real symmetric\n500 500\n";
  for (int j = 1; j <= size; ++j) {
    for (int i = j; i <= size; ++i) text += std::to_string(1000 * i + j) + ".00\n";
  }
  const Nonzeros matrix = nonzeros_in(write("q.mtx", text));
  BOOST_TEST(matrix.size() == size * size);
  BOOST_TEST(std::ranges::all_of(matrix, [](const auto& entry) {
    const auto [j, i] = std::minmax(entry.first.first, entry.first.second);
    return entry.second == 1000 * i + j;
  }));
}

BOOST_AUTO_TEST_CASE(a_written_matrix_reads_back_exactly) {
  constexpr Node size = 20'000;
  std::mt19937_64 random(1);
  Nonzeros expected;
  for (int k = 0; k < 40'000; ++k) {
    const auto i = static_cast<Index>(1 + random() % size);
    const auto j = static_cast<Index>(1 + random() % size);
    const int exponent = static_cast<int>(random() % 2000) - 1060;
    expected[{i, j}] = expected[{j, i}] = -std::ldexp(static_cast<double>(random()), exponent);
  }
  std::vector<Triplet> entries;
  for (const auto& [at, value] : expected) {
    entries.push_back({static_cast<Node>(at.first - 1), static_cast<Node>(at.second - 1), value});
  }
  Tasks tasks({});
  io::Outputs outputs;
  const auto matrix = std::make_shared<SparseMatrix>(from_triplets(size, size, entries));
  io::write_symmetric_matrix(outputs.add(path("q.mtx")), view_of(matrix), tasks);
  outputs.commit();
  BOOST_TEST((nonzeros_in(path("q.mtx")) == expected));
}

BOOST_AUTO_TEST_CASE(other_programs_files_are_read_or_refused,
                     *boost::unit_test::precondition(has_real_data)) {
  const auto sample = [](const std::string& name) {
    return nonzeros_in(data_path("matrices/format/" + name + ".mtx"));
  };
  const Nonzeros identity{{{1, 1}, 1}, {{2, 2}, 1}, {{3, 3}, 1}};
  for (const char* name :
       {"eye3", "eye3_array", "py_windows_newlines", "permissive_banner_leading_spaces_eye3",
        "permissive_banner_one_percent_eye3"}) {
    BOOST_TEST((sample(name) == identity), name);
  }
  for (const std::string name :
       {"array_symmetric", "coordinate_symmetric_row", "coordinate_hermitian_real_row"}) {
    BOOST_TEST((sample(name) == sample(name + "_general")), name);
  }
  for (const char* name : {"nist_ex1_freeformat", "windows_lineendings_nist_ex1_more_freeformat"}) {
    BOOST_TEST((sample(name) == sample("nist_ex1")), name);
  }
  BOOST_TEST((sample("2col_array").at({2, 2}) == 21));

  for (const auto& entry : std::filesystem::directory_iterator(data_path("matrices/format"))) {
    if (entry.path().extension() != ".mtx") continue;
    std::string banner;
    std::getline(std::ifstream(entry.path()), banner);
    const bool is_real =
        !mentions(banner, "complex") && !mentions(banner, "pattern") && !mentions(banner, "skew");
    BOOST_TEST(
        mentions(refusal([&] { nonzeros_in(entry.path()); }), is_real ? "accepted" : ".mtx:1: "));
  }
}

BOOST_AUTO_TEST_SUITE_END()
