#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <map>
#include <ranges>
#include <utility>

#include "gmrf/formula/data_frame.hpp"
#include "gmrf/support/errors.hpp"
#include "support/format.hpp"
#include "support/memory.hpp"

namespace gmrf {
namespace {

/// With more levels than this, and than half the rows, a column holds names or damaged numbers.
constexpr Index few_levels = 10;

bool has_response(const VectorView& response, Index row) {
  return response.rows == 0 || !std::isnan(response(row));
}

void check_column(const Column& column, Index rows) {
  if (std::ssize(column.values) != rows) {
    throw InvalidInput(formatted(R"(the column "{}" has {} rows, not {})", column.name,
                                 column.values.size(), rows));
  }
  const auto is_level = [&](double k) { return !(k < 0 || k >= column.levels.size()); };
  if (column.kind == Column::Kind::categories && !std::ranges::all_of(column.values, is_level)) {
    throw InvalidInput(formatted(R"(the column "{}" has a value with no level)", column.name));
  }
}

/// The level in lower case and without a final full stop: what a slip in typing leaves alike.
std::string loosely_typed(std::string level) {
  if (level.ends_with('.')) level.pop_back();
  for (char& c : level) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return level;
}

/// The levels of the rows that have a response, sorted.
std::vector<std::string> observed_levels(const Column& column, const VectorView& response) {
  std::map<std::string_view, std::vector<Index>> rows_of;
  Index rows = 0;
  for (const auto [row, level] : std::views::enumerate(column.values)) {
    if (std::isnan(level) || !has_response(response, row)) continue;
    rows_of[column.levels[static_cast<std::size_t>(level)]].push_back(row);
    ++rows;
  }
  const Index count = std::ssize(rows_of);
  if (count < 2 || count > std::max(few_levels, rows / 2)) {
    throw InvalidInput(formatted(
        R"(the covariate "{}" holds text, so it is categories, but it has {} of them in {} rows)",
        column.name, count, rows));
  }
  std::map<std::string, std::string_view> spellings;
  for (const std::string_view level : std::views::keys(rows_of)) {
    const auto [alike, is_new] = spellings.emplace(loosely_typed(std::string(level)), level);
    const std::string_view rare = rows_of[level].size() == 1 ? level : alike->second;
    if (is_new || rows_of[rare].size() > 1) continue;
    throw InvalidInput(
        formatted(R"(the {} "{}" is only in row {{}}, and may be a slip for "{}"; spell them )"
                  "alike, or more differently",
                  column.name, rare, rare == level ? alike->second : level),
        {rows_of[rare].front()});
  }
  return std::views::keys(rows_of) | std::ranges::to<std::vector<std::string>>();
}

/// Appends a column of 0 and 1 for each of `levels` but the first.
void append_indicators(const Column& column, const std::vector<std::string>& levels,
                       const VectorView& response, std::vector<double>& matrix) {
  const std::size_t start = matrix.size();
  const std::size_t rows = column.values.size();
  matrix.resize(start + rows * (levels.size() - 1), NAN);
  for (const auto [row, value] : std::views::enumerate(column.values)) {
    if (std::isnan(value)) continue;
    const std::string& level = column.levels[static_cast<std::size_t>(value)];
    const auto found = std::ranges::lower_bound(levels, level);
    if (found != levels.end() && *found == level) {
      for (Index k = 1; k < std::ssize(levels); ++k) {
        matrix[start + (k - 1) * rows + row] = k == found - levels.begin() ? 1 : 0;
      }
    } else if (has_response(response, row)) {
      throw InvalidInput(
          formatted(
              R"(the {} "{}" in row {{}} is in no row with a value, so its effect is unknown)",
              column.name, level),
          {row});
    }
  }
}

}  // namespace

CovariateCoding::CovariateCoding(const DataFrame& data, const VectorView& response) {
  for (const Column& column : data) {
    check_column(column, response.rows > 0 ? response.rows : std::ssize(data[0].values));
    columns_.push_back({column.name, {}, column.kind});
    if (column.kind != Column::Kind::categories) {
      names_.push_back(column.name);
      continue;
    }
    columns_.back().levels = observed_levels(column, response);
    for (const std::string& level : columns_.back().levels | std::views::drop(1)) {
      names_.push_back(column.name + level);
    }
  }
}

MatrixView CovariateCoding::expand(const DataFrame& data, const VectorView& response) const {
  if (columns_.empty()) return {nullptr, 0, 0, 0};
  const Index rows = response.rows > 0 || data.empty() ? response.rows : std::ssize(data[0].values);
  require_memory("coding the covariates", sizeof(double) * rows * names_.size(), {});
  const auto matrix = std::make_shared<std::vector<double>>();
  matrix->reserve(rows * names_.size());
  for (const Column& known : columns_) {
    const auto column = std::ranges::find(data, known.name, &Column::name);
    if (column == data.end() || column->kind != known.kind) {
      constexpr std::array kinds{"numbers", "dates", "categories"};
      throw InvalidInput(formatted(R"(there must be a column "{}" of {}, as in the data)",
                                   known.name, kinds.at(std::to_underlying(known.kind))));
    }
    check_column(*column, rows);
    if (known.kind == Column::Kind::categories) {
      append_indicators(*column, known.levels, response, *matrix);
    } else {
      matrix->append_range(column->values);
    }
  }
  MatrixView view(matrix->data(), rows, std::ssize(names_), rows);
  view.owner = matrix;
  return view;
}

}  // namespace gmrf
