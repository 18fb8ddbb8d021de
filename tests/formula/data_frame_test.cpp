#include "gmrf/formula/data_frame.hpp"

#include <cmath>

#include "common/files.hpp"

using namespace gmrf;
using namespace gmrf::testing;

namespace {

using Numbers = std::vector<double>;

Numbers entries(const MatrixView& matrix) {
  return {matrix.data, matrix.data + matrix.rows * matrix.columns};
}

template <class Call>
void check_refused(const Call& call, const std::string& message) {
  BOOST_TEST(mentions(refusal([&] { static_cast<void>(call()); }), message));
}

}  // namespace

BOOST_AUTO_TEST_SUITE(data_frame)

// 2000-01-01 is 30 years and 7 leap days after 1970-01-01: day 10957.
BOOST_AUTO_TEST_CASE(iso_dates_are_days_since_1970) {
  const Column column =
      text_column("t", {"1969-12-31", "2000-03-01", "2000-01-01T06:00", "2000-01-01 12:00:00.0",
                        "2000-01-01T18:00:00Z", "2000-01-01T03:00:00+03:00", ""});
  BOOST_TEST((column.kind == Column::Kind::dates));
  BOOST_TEST(Numbers(column.values.begin(), column.values.end() - 1) ==
             (Numbers{-1, 10957 + 31 + 29, 10957.25, 10957.5, 10957.75, 10957}));
  BOOST_TEST(std::isnan(column.values.back()));
  BOOST_TEST(date_text(10957) == "2000-01-01");
  BOOST_TEST(date_text(-0.25) == "1969-12-31T18:00:00");
}

BOOST_AUTO_TEST_CASE(other_dates_are_neither_guessed_nor_taken_for_categories) {
  for (const char* date :
       {"01/02/2024", "1/31/24 10:00", "31.01.2024", "31 Jan 2024", "01-02-03"}) {
    check_refused([&] { return text_column("t", {date, date}); }, "is not a date of the form");
  }
  check_refused([] { return text_column("t", {"2023-02-27", "2023-02-28", "2023-02-29"}); },
                "\"2023-02-29\" in row");
  BOOST_TEST(text_column("age", {"0-4", "5-9", "2000-2004"}).levels.size() == 3);
}

BOOST_AUTO_TEST_CASE(times_of_eight_digits_are_dates_if_all_can_be) {
  BOOST_TEST(as_times({"t", {19991231, 20000101}}).values == (Numbers{10956, 10957}));
  BOOST_TEST(as_times({"t", {19991231, 19991232}}).values == (Numbers{19991231, 19991232}));
  BOOST_TEST(as_times({"t", {19991231}}, Column::Kind::numbers).values == Numbers{19991231});
  check_refused([] { return as_times({"t", {3}}, Column::Kind::dates); }, "must hold dates");
  check_refused([] { return as_times(text_column("t", {"May"})); }, "text such as \"May\"");
}

BOOST_AUTO_TEST_CASE(categories_are_coded_against_the_first_in_sorted_order) {
  const DataFrame data{text_column("land", {"wood", "field", "marsh", "wood"}),
                       {"depth", {5, 6, 7, 8}}};
  const CovariateCoding coding(data);
  BOOST_TEST(coding.names() == (std::vector<std::string>{"landmarsh", "landwood", "depth"}));
  BOOST_TEST(entries(coding.expand(data)) == (Numbers{0, 0, 1, 0, 1, 0, 0, 1, 5, 6, 7, 8}));
  BOOST_TEST(entries(coding.expand({{"depth", {9}}, text_column("land", {"wood"})})) ==
             (Numbers{0, 1, 9}));
  check_refused([&] { return coding.expand({{"depth", {9}}, text_column("land", {"sea"})}); },
                "the land \"sea\"");
  check_refused([&] { return coding.expand({{"depth", {9}}, {"land", {1}}}); },
                "a column \"land\" of categories");
}

BOOST_AUTO_TEST_CASE(levels_come_from_the_rows_that_have_a_response) {
  const DataFrame data{text_column("land", {"bog", "field", "wood"})};
  const Numbers response{NAN, 1, 2};
  const CovariateCoding coding(data, response);
  BOOST_TEST(coding.names() == std::vector<std::string>{"landwood"});
  BOOST_TEST(std::isnan(coding.expand(data, response)(0)));
  check_refused([&] { return coding.expand(data); }, "the land \"bog\"");
}

BOOST_AUTO_TEST_CASE(text_that_cannot_be_categories_is_refused) {
  const auto code = [](const std::vector<std::string>& cells) {
    return CovariateCoding({text_column("c", cells)});
  };
  check_refused([&] { return code({"a", "a"}); }, "1 of them in 2 rows");
  check_refused([&] { return code({"wood", "Wood", "wood", "bog"}); }, "a slip for \"wood\"");
  BOOST_TEST(code({"Aa", "AA", "Aa", "AA"}).names().size() == 1);
  std::vector<std::string> depths(20);
  for (int depth = 0; depth < 20; ++depth) depths[depth] = std::to_string(depth) + " m";
  check_refused([&] { return code(depths); }, "20 of them in 20 rows");
}

BOOST_AUTO_TEST_SUITE_END()
