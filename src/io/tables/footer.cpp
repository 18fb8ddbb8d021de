#include "io/tables/footer.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include "io/numbers.hpp"

namespace gmrf::io {
namespace {

constexpr Index longest_footer = 8;

/// Means that ordinary rows would hold more often than this are no evidence: the last region's
/// count is often the mean count.
constexpr double greatest_chance = 1e-4;

/// A spreadsheet adds its numbers before it rounds them, so a total may be off by this share.
constexpr double hidden_rounding = 1e-3;

struct Totals {
  double sum = 0;
  double count = 0;
  double low = HUGE_VAL;
  double high = -HUGE_VAL;

  void add(double value) {
    if (!std::isfinite(value)) return;
    *this = {sum + value, count + 1, std::min(low, value), std::max(high, value)};
  }
};

/// What a 1 in the number's last printed digit is worth.
double last_digit(std::string_view cell, char thousands) {
  const std::string plain = lower_case(plain_spelling(ungrouped(cell, thousands)));
  const std::size_t end = std::min(plain.find('e'), plain.size());
  const double decimals = plain.contains('.') ? end - plain.find('.') - 1 : 0;
  return std::pow(
      10, parse_number(plain.substr(std::min(end + 1, plain.size()))).value_or(0) - decimals);
}

/// Roughly how often one of `values` would be printed as `value`. A round number counts as one with
/// fewer digits, since the centre of a design often is one.
double chance_of(double value, double digit, std::span<const double> values) {
  while (digit < std::abs(value) && digit >= 1 && std::fmod(value, 10 * digit) == 0) digit *= 10;
  std::vector<double> distances;
  for (const double other : values) {
    if (std::isfinite(other)) distances.push_back(std::abs(other - value));
  }
  const auto quartile = distances.begin() + std::ssize(distances) / 4;
  std::ranges::nth_element(distances, quartile);
  return value == 0 ? 1 : std::min(1.0, digit / (4 * *quartile));
}

/// These words are not needed. They settle what the numbers of a small table leave open.
bool mentions_summary(std::string_view record) {
  constexpr std::array<std::string_view, 12> labels{"total",  "totals", "totale",  "sum",
                                                    "summe",  "gesamt", "mean",    "average",
                                                    "mittel", "somme",  "moyenne", "mittelwert"};
  std::string letters = lower_case(record);
  std::ranges::replace_if(letters, [](char c) { return c < 'a' || c > 'z'; }, ' ');
  return std::ranges::any_of(std::views::split(letters, ' '), [&](auto word) {
    return std::ranges::contains(labels, std::string_view(word));
  });
}

/// Whether a cell names a statistic that the numbers cannot confirm.
bool names_statistic(const Table& table, Index row) {
  constexpr std::array<std::string_view, 9> labels{"min", "minimum", "max",    "maximum", "median",
                                                   "std", "stdev",   "stddev", "count"};
  Cells cells;
  table.split(row, cells);
  return std::ranges::any_of(cells, [&](std::string_view cell) {
    return std::ranges::contains(labels, lower_case(cell));
  });
}

/// The same, unless earlier rows show that such words are the table's own categories.
bool is_lone_statistic(const Table& table, Index row) {
  constexpr Index rows_looked_at = 100;
  return names_statistic(table, row) &&
         std::ranges::none_of(std::views::iota(std::max<Index>(0, row - rows_looked_at), row),
                              [&](Index other) { return names_statistic(table, other); });
}

bool has_label(const Table& table, Index row) {
  Cells cells;
  table.split(row, cells);
  return std::ranges::any_of(
      cells, [](std::string_view cell) { return !is_missing(cell) && !is_number(cell); });
}

/// Compares rows with the totals of those before `start`.
struct FooterTest {
  const Table& table;
  std::span<const ParsedColumn> columns;
  bool has_response;
  char thousands;
  Index start = 0;
  std::vector<Totals> totals = std::vector<Totals>(columns.size());

  struct Verdict {
    bool holds_totals = false;  ///< In every wanted column that has a number and is not constant.
    bool is_summary = false;    ///< Whether it cannot be an ordinary row.
  };

  void take_row() {
    for (std::size_t k = 0; k < columns.size(); ++k) totals[k].add(columns[k].values[start]);
    ++start;
  }

  [[nodiscard]] Verdict judge(Index row) const {
    Cells cells;
    table.split(row, cells);
    const bool is_called_so =
        mentions_summary(table.record(row)) && !mentions_summary(table.record(start - 1));

    int matches = 0;
    int mismatches = 0;
    int outlying_sums = 0;
    bool has_near_sum = false;
    double chance = 1;
    for (const auto& [column, total] : std::views::zip(columns, totals)) {
      const double value = column.values[row];
      if (column.is_text || !(total.low < total.high) || !std::isfinite(value)) continue;
      const double largest = std::max(-total.low, total.high);
      const double digit = last_digit(cells[column.position], thousands);
      const double tolerance = digit / 2 + 1e-14 * total.count * largest;
      const bool is_sum = std::abs(value - total.sum) <= tolerance;
      const bool is_match = is_sum || std::abs(value - total.sum / total.count) <= tolerance;
      ++(is_match ? matches : mismatches);
      outlying_sums += is_sum && total.count > 2 && std::abs(value) > 1.5 * largest ? 1 : 0;
      has_near_sum |= std::abs(value - total.sum) < hidden_rounding * std::abs(total.sum);
      if (is_match && mismatches == 0) {
        chance *= chance_of(value, digit, std::span(column.values).first(start));
      }
    }
    if (!has_label(table, row)) return {false, outlying_sums > 1};
    // A row without a response is a place to predict, and may well be the centre of the others.
    const bool is_measured = has_response && !std::isnan(columns[0].values[row]);
    if (matches == 0 || mismatches > 0) {
      return {false, outlying_sums > 1 || (is_called_so && has_near_sum)};
    }
    return {true, is_called_so || outlying_sums > 0 || (is_measured && chance < greatest_chance)};
  }
};

}  // namespace

Footer find_footer(const Table& table, std::span<const ParsedColumn> columns, bool has_response,
                   char thousands) {
  const Index rows = table.rows();
  const Index earliest = std::min(rows, std::max<Index>(2, rows - longest_footer));
  Footer doubtful{rows, false};  // Other rows, such as an sd, may come before a total or a mean.
  FooterTest test{table, columns, has_response, thousands};
  for (; test.start < rows; test.take_row()) {
    if (test.start < earliest) continue;
    const auto rest = std::views::iota(test.start, rows);
    const auto holds_totals = [&](Index row) { return test.judge(row).holds_totals; };
    if (test.judge(test.start).is_summary) {
      const bool follows_statistic =
          doubtful.start < rows && names_statistic(table, test.start - 1);
      return follows_statistic ? doubtful
                               : Footer{test.start, std::ranges::all_of(rest, holds_totals)};
    }
    const bool is_followed = std::ranges::any_of(
        rest, [&](Index row) { return test.judge(row).is_summary && holds_totals(row); });
    if (doubtful.start == rows && (is_followed || is_lone_statistic(table, test.start)))
      doubtful.start = test.start;
  }
  if (doubtful.start < rows || rows < 4 || !has_label(table, 0)) return doubtful;

  FooterTest below{table, columns, has_response, thousands, 1};
  while (below.start < rows) below.take_row();
  const auto [holds_totals, is_summary] = below.judge(0);
  return {holds_totals && is_summary ? 0 : rows, false};
}

}  // namespace gmrf::io
