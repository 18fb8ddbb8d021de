#include "bindings/python/bindings.hpp"
#include "gmrf/solver/cholesky.hpp"

namespace gmrf::python {
namespace {

struct SharedCholesky {
  Cholesky factor;
  int users = 0;

  /// job(factor, progress), while no refactor can begin.
  template <class Job>
  auto read(const MaybeProgress& callback, const Job& job) {
    const Use use(users, Use::Kind::read);
    return interruptibly(callback, [&](const Progress& progress) { return job(factor, progress); });
  }

  template <class Job>
  auto write(const MaybeProgress& callback, const Job& job) {
    const Use use(users, Use::Kind::write);
    return interruptibly(callback, job);
  }

  [[nodiscard]] Shift shift_of(const MaybeArray& shift) const {
    if (!shift) return {};
    const Index size = factor.analysis().size();
    const VectorView amounts = vector_or_empty(shift, "shift", size);
    // The library takes an empty vector for no shift.
    if (amounts.rows == 0 && size > 0) throw InvalidInput("the shift is empty");
    return Shift(amounts);
  }
};

void construct_analysis(Analysis* self, const MatrixLike& pattern, const MaybeArray& order,
                        const TriangleName& triangle, const MaybeOptions& options,
                        const MaybeProgress& callback) {
  const SymmetricView view = symmetric(pattern, "pattern", triangle);
  const NodeSpan given = order ? nodes(*order, "order") : NodeSpan();
  const Options settings = options_of(options);
  new (self) Analysis(interruptibly(callback, [&](const Progress& progress) {
    return order ? Analysis(view, given, settings, progress) : Analysis(view, settings, progress);
  }));
}

void construct_cholesky(SharedCholesky* self, const MaybeMatrix& precision,
                        const Analysis* analysis, const TriangleName& triangle,
                        const MaybeOptions& options, const MaybeProgress& callback) {
  if (analysis != nullptr && options) throw InvalidInput("an analysis has its own options");
  if (!precision) {
    if (analysis == nullptr) throw nb::type_error("give a precision, an analysis or both");
    new (self) SharedCholesky{Cholesky(*analysis)};
    return;
  }
  const SymmetricView view = symmetric(*precision, "precision", triangle);
  const Options settings = options_of(options);
  new (self) SharedCholesky{interruptibly(callback, [&](const Progress& progress) {
    return analysis != nullptr ? Cholesky(*analysis, view, progress)
                               : Cholesky(view, settings, progress);
  })};
}

void refactor(SharedCholesky& self, const MatrixLike& precision, const MaybeArray& shift,
              const TriangleName& triangle, const MaybeProgress& callback) {
  const SymmetricView view = symmetric(precision, "precision", triangle);
  const Shift amounts = self.shift_of(shift);
  self.write(callback,
             [&](const Progress& progress) { self.factor.refactor(view, amounts, progress); });
}

Floats solve(SharedCholesky& self, const ArrayLike& right_hand_sides,
             const MaybeProgress& callback) {
  // The solution is NumPy's own copy, so it has the shape that was given.
  const nb::object solution = dense_copy(right_hand_sides, "right_hand_sides");
  const MatrixView view = dense(solution, "right_hand_sides");
  self.read(callback, [&](const Cholesky& factor, const Progress& progress) {
    factor.solve_in_place({const_cast<double*>(view.data), view.rows, view.columns, view.stride},
                          progress);
  });
  return {solution};
}

void bind_analysis(nb::module_& module) {
  nb::class_<Analysis>(module, "Analysis",
                       "The ordering of a pattern, with the size and cost of its factor.\n\n"
                       "It is immutable, and serves every precision whose nonzeros it covers.")
      .def("__init__", construct_analysis, "pattern"_a, nb::kw_only(), optional("order"),
           "triangle"_a = "whole", optional("options"), optional("progress"),
           "Stored zeros and the whole diagonal are part of the pattern. If `order` is given,\n"
           "order[k] is the k-th node to be eliminated.")
      .def_prop_ro("size", &Analysis::size, "The number of nodes.")
      .def_prop_ro("factor_nonzeros", &Analysis::factor_nonzeros, "The entries of the factor.")
      .def_prop_ro("flops", &Analysis::flops, "The operations of one factorisation.")
      .def_prop_ro("peak_memory", &Analysis::peak_memory,
                   "The bytes that a factorisation, a solve and all variances will need.")
      .def_prop_ro(
          "options", [](const Analysis& self) { return to_record(self.options()); },
          "The options of every computation on this analysis.");
}

}  // namespace

void bind_factor(nb::module_& module) {
  bind_analysis(module);
  nb::class_<SharedCholesky>(
      module, "Cholesky",
      "The sparse Cholesky factorisation of a positive definite Q, for use in a loop.\n\n"
      "Rounding can give a singular matrix positive pivots. Its inverse is then refused, but its\n"
      "solves are not checked, as a Field's are. Many threads may solve at once, but not during a\n"
      "refactor.")
      .def("__init__", construct_cholesky, optional("precision"), nb::kw_only(),
           optional("analysis"), "triangle"_a = "whole", optional("options"), optional("progress"),
           "Factors the precision, on `analysis` if that is given. With an analysis alone,\n"
           "nothing is factored until the first refactor.")
      .def("refactor", refactor, "precision"_a, nb::kw_only(), optional("shift"),
           "triangle"_a = "whole", optional("progress"),
           "Factors Q + diag(shift) in the same storage; `shift` is a number or a vector.\n\n"
           "If the matrix is refused, the other methods raise until a refactor succeeds.")
      .def("solve", solve, "right_hand_sides"_a, nb::kw_only(), optional("progress"),
           "The solution X of QX = B, for a vector or a matrix B.")
      .def(
          "log_determinant",
          [](SharedCholesky& self) {
            return self.read({}, [](const Cholesky& factor, const Progress& /*progress*/) {
              return factor.log_determinant();
            });
          },
          "log |Q|.")
      .def(
          "inverse_diagonal",
          [](SharedCholesky& self, const MaybeProgress& callback) {
            return to_vector(self.read(callback, [](const Cholesky& factor, const Progress& on) {
              return factor.inverse_diagonal(on);
            }));
          },
          nb::kw_only(), optional("progress"), "The diagonal of the inverse.")
      .def(
          "selected_inverse",
          [](SharedCholesky& self, const MaybeProgress& callback) {
            return to_scipy(self.read(callback, std::mem_fn(&Cholesky::selected_inverse_view)));
          },
          nb::kw_only(), optional("progress"),
          "The inverse on the analysed pattern, both triangles.")
      .def_prop_ro(
          "analysis", [](const SharedCholesky& self) { return self.factor.analysis(); },
          "The analysis, to share with other factors and fields.");
}

}  // namespace gmrf::python
