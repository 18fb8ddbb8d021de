// Covariates and times, which may be dates or categories, as the numbers that the library takes.
#pragma once

#include "bindings/python/convert.hpp"
#include "gmrf/formula/data_frame.hpp"

namespace gmrf::python {

using MaybeNames = std::optional<std::vector<std::string>>;
using MaybeTable = std::optional<Typed<"gmrf._records.Table">>;

/// How a fit's covariates and times were given, so that those of predictions are read alike.
class ColumnCoding {
 public:
  /// `names` replace the headings of `covariates`. Only rows with a `response` count for levels.
  ColumnCoding(const MaybeTable& covariates, const MaybeNames& names, const VectorView& response,
               const MaybeArray& times = {});

  [[nodiscard]] const std::vector<std::string>& names() const { return coding_.names(); }

  /// If this table and the fit's both have headings, they match by them, and otherwise in order.
  [[nodiscard]] MatrixView covariates(const MaybeTable& table,
                                      const VectorView& response = {}) const;
  [[nodiscard]] VectorView times(const MaybeArray& times) const;

  /// Times for the caller: NumPy's dates if the fit's times were dates.
  [[nodiscard]] nb::object to_times(std::vector<double> times) const;

 private:
  std::vector<std::string> headings_;  ///< Empty if the covariates were an array.
  std::vector<std::string> column_names_;
  CovariateCoding coding_;
  Column::Kind time_kind_ = Column::Kind::numbers;
};

}  // namespace gmrf::python
