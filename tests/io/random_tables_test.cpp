// Random tables, saved in random ways, are read rightly or refused.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <random>

#include "common/files.hpp"
#include "io/tables/table.hpp"

using namespace gmrf;

namespace {

using Line = std::vector<std::string>;
using Rows = std::vector<std::array<double, 3>>;

const Line wanted{"zinc", "east", "north"};
constexpr double gap = 12345;  // Stands for NaN, so that rows can be compared.

/// A survey with three wanted columns and three others, in any order.
class SavedSurvey {
 public:
  explicit SavedSurvey(unsigned seed) : random_(seed) {
    std::ranges::shuffle(order_, random_);
    has_code = one_in(5);
    std::vector<Line> lines;
    std::array<double, 3> sums{};
    double measured = 0;
    for (int row = 0, count = 6 + below(30); row < count; ++row) {
      const bool is_gap = row > 4 && one_in(6);
      rows.push_back(
          {is_gap ? gap : (500 + below(900)) / 10.0, 1.0 + below(999), 1.0 + below(999)});
      const auto [zinc, east, north] = rows.back();
      lines.push_back({is_gap ? gap_text() : text_of(zinc, 1), text_of(east, 0), text_of(north, 0),
                       (one_in(4) ? "Plot " : "P") + text_of(row, 0), text_of(below(40), 0),
                       one_in(2) ? "" : "wet"});
      sums = {sums[0] + (is_gap ? 0 : zinc), sums[1] + east, sums[2] + north};
      measured += is_gap ? 0 : 1;
    }
    if (has_code && std::ranges::count(rows, gap, [](auto& row) { return row[0]; }) > 0 &&
        one_in(3)) {
      has_code = false;
      is_sound = false;
    }
    const Line header{"Zinc", "east", "north", "site", "clay", "note"};
    std::vector<std::string> body(lines.size());
    std::ranges::transform(lines, body.begin(), [&](const Line& line) { return joined(line); });
    damage(body, joined(header));
    std::ranges::shuffle(body, random_);
    if (!has_header_in_body_) body.insert(body.begin(), joined(header));

    const double count = rows.size();
    if (one_in(3)) {
      body.push_back(joined({text_of(sums[0], 1), text_of(sums[1], 0), text_of(sums[2], 0),
                             one_of({"Total", "Yhteensä", "合計"}), "", ""}));
    }
    if (one_in(3)) {
      body.push_back(joined({text_of(sums[0] / measured, 2), text_of(sums[1] / count, 2),
                             text_of(sums[2] / count, 2), one_of({"Mean", "Keskiarvo"}), "0", ""}));
    }
    for (int k = below(3); k > 0; --k) {
      text += one_of({"Run 7", "Soil survey, 2024", "zinc by east and north", "2024", "",
                      "Exported;1;2", "# zinc east north"}) +
              newline_;
    }
    for (const std::string& line : body) text += line + newline_;
    std::ranges::sort(rows);
  }

  std::string text;
  Rows rows;
  bool is_sound = true;  ///< Whether nothing calls for a refusal.

  bool has_code = false;  ///< Whether the reader is told that -9999 is a gap.

 private:
  int below(int limit) { return static_cast<int>(random_() % limit); }
  bool one_in(int count) { return below(count) == 0; }
  std::string one_of(const Line& texts) { return texts[below(static_cast<int>(texts.size()))]; }
  std::string gap_text() { return has_code ? "-9999" : one_of({"", "NA"}); }

  [[nodiscard]] std::string text_of(double value, int decimals) const {
    std::array<char, 32> digits{};
    std::snprintf(digits.data(), digits.size(), "%.*f", decimals, value);
    if (separator_ == ";") std::ranges::replace(digits, '.', ',');
    return digits.data();
  }

  /// Between delimiters, unused cells at the end are sometimes left off.
  std::string joined(const Line& cells) {
    const bool is_blank = separator_.starts_with(' ');
    std::size_t count = order_.size();
    while (!is_blank && cells[0] != "Zinc" && order_[count - 1] > 3 && one_in(4)) --count;
    std::string line;
    for (std::size_t k = 0; k < count; ++k) {
      const std::string& cell = cells[order_[k]];
      const bool is_quoted = is_blank && (cell.empty() || cell.contains(' '));
      line += (k > 0 ? separator_ : "") + (is_quoted ? '"' + cell + '"' : cell);
    }
    return line;
  }

  void damage(std::vector<std::string>& body, const std::string& header) {
    if (one_in(3)) body.push_back(one_of({"", "# checked on 3 May", "   "}));
    if (!one_in(4)) return;
    is_sound = false;
    const int fault = below(4);
    if (fault == 0) body.push_back(one_of({"see sheet 2", "Source: lab 4, 2024", "17"}));
    // A row loses its end: at least one wanted cell, as only three others can follow them.
    // What is left is not empty, since no reader can miss a row that has left no trace.
    if (fault == 1) body[0].replace(body[0].find(separator_), std::string::npos, "7");
    if (fault == 2) body[0] += separator_ + "7" + separator_ + "8" + separator_ + "9";
    if (fault == 3) {
      body.push_back(header);
      has_header_in_body_ = one_in(2);
    }
  }

  std::mt19937 random_;
  std::string separator_ = one_of({",", ";", "\t", "|", " ", "   "});
  std::string newline_ = one_of({"\n", "\r\n", "\r"});
  std::array<int, 6> order_{0, 1, 2, 3, 4, 5};
  bool has_header_in_body_ = false;
};

Rows rows_read(const SavedSurvey& survey, Tasks& tasks) {
  const io::Table table =
      io::Table::of_data(io::TextFile(io::InputFile("survey", survey.text)),
                         {"zinc", wanted, {}, survey.has_code ? Line{"-9999"} : Line{}}, tasks);
  Rows rows(table.rows());
  for (std::size_t k = 0; k < wanted.size(); ++k) {
    const Buffer<double>& column = table.numbers(wanted[k]);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      rows[row][k] = std::isnan(column[row]) ? gap : column[row];
    }
  }
  std::ranges::sort(rows);
  return rows;
}

}  // namespace

BOOST_AUTO_TEST_CASE(a_random_table_is_read_rightly_or_refused_for_a_fault) {
  constexpr int trials = 1500;
  Tasks tasks({.threads = 1});
  int read = 0;
  for (int seed = 0; seed < trials; ++seed) {
    const SavedSurvey survey(seed);
    try {
      const Rows rows = rows_read(survey, tasks);
      BOOST_TEST_REQUIRE((rows == survey.rows), "seed " << seed << " is misread:\n" << survey.text);
      ++read;
    } catch (const InvalidInput& error) {
      BOOST_TEST_REQUIRE(!survey.is_sound, "seed " << seed << ": " << error.what() << '\n'
                                                   << survey.text);
    }
  }
  BOOST_TEST(read > trials * 2 / 3);
}
