#pragma once

#include <memory>

#include "bindings/python/typed.hpp"
#include "gmrf/sparse/views.hpp"

namespace gmrf::python {

/// The memory of a NumPy array, for as long as this lives. It may be dropped without the GIL.
class HeldArray {
 public:
  /// Holds nothing unless `value` is a plain array whose columns are aligned and contiguous.
  explicit HeldArray(nb::handle value);

  [[nodiscard]] bool has_doubles(int most_axes) const;
  [[nodiscard]] bool has_indices() const;

  [[nodiscard]] MatrixView as_matrix() const;
  [[nodiscard]] IndexView as_indices() const;

 private:
  struct Export;

  std::shared_ptr<const Export> export_;
};

}  // namespace gmrf::python
