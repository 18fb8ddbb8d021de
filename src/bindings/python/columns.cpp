#include "bindings/python/columns.hpp"

#include <nanobind/stl/vector.h>

#include <ranges>

#include "geometry/points.hpp"
#include "support/format.hpp"

namespace gmrf::python {
namespace {

using Names = std::vector<std::string>;

/// A column of _arrays.typed_columns(): an array of numbers, or a list of texts.
Column typed_column(const std::string& name, nb::handle cells) {
  if (nb::isinstance<nb::list>(cells)) return text_column(name, nb::cast<Names>(cells));
  return {name, {std::from_range, column_of(vector(cells, name.c_str()), 0)}};
}

nb::list typed_columns(nb::handle table, const char* name, const Names& headings = {}) {
  return nb::borrow<nb::list>(from_module("gmrf._arrays", "typed_columns")(table, name, headings));
}

DataFrame frame_of(const MaybeTable& table, const Names& headings, const Names& names) {
  const nb::list columns = table ? typed_columns(*table, "covariates", headings) : nb::list();
  if (columns.size() != names.size()) {
    throw InvalidInput(formatted("there must be {} covariates, one for each name, not {}",
                                 names.size(), columns.size()));
  }
  DataFrame frame;
  for (const std::string& name : names) frame.push_back(typed_column(name, columns[frame.size()]));
  return frame;
}

Column times_of(const ArrayLike& times) {
  const nb::list columns = typed_columns(times, "times");
  if (columns.size() != 1) throw InvalidInput("times must be a vector");
  return typed_column("times", columns[0]);
}

}  // namespace

ColumnCoding::ColumnCoding(const MaybeTable& covariates, const MaybeNames& names,
                           const VectorView& response, const MaybeArray& times) {
  if (covariates) headings_ = nb::cast<Names>(from_module("gmrf._arrays", "headings")(*covariates));
  column_names_ = names.value_or(headings_);
  if (covariates && column_names_.empty()) {
    for (const auto k : std::views::iota(0UZ, typed_columns(*covariates, "covariates").size()))
      column_names_.push_back(formatted("covariate_{}", k + 1));
  }
  coding_ = CovariateCoding(frame_of(covariates, headings_, column_names_), response);
  if (times) time_kind_ = as_times(times_of(*times)).kind;
}

MatrixView ColumnCoding::covariates(const MaybeTable& table, const VectorView& response) const {
  return coding_.expand(frame_of(table, headings_, column_names_), response);
}

VectorView ColumnCoding::times(const MaybeArray& times) const {
  if (!times) return {};
  std::vector<double> days = as_times(times_of(*times), time_kind_).values;
  const Index rows = std::ssize(days);
  return owning_matrix(std::move(days), rows);
}

nb::object ColumnCoding::to_times(std::vector<double> times) const {
  const nb::object numbers = to_vector(std::move(times)).object;
  return time_kind_ == Column::Kind::dates ? from_module("gmrf._arrays", "to_dates")(numbers)
                                           : numbers;
}

}  // namespace gmrf::python
