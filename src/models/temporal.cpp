#include "gmrf/models/temporal.hpp"

#include "models/building.hpp"
#include "support/format.hpp"

namespace gmrf {
namespace {

/// DᵀD, where each row of D has `stencil` at consecutive nodes.
SparseMatrix stencil_structure(Node size, const std::vector<double>& stencil) {
  const auto width = static_cast<Node>(stencil.size());
  Tasks tasks = one_thread();
  const SparseMatrix rows =
      build_columns(size, size - width + 1, tasks, [&](Node first, const auto& emit) {
        for (Node k = 0; k < width; ++k) emit(first + k, stencil[k]);
      });
  return multiply(rows, transpose(rows), tasks);
}

/// The first `count` of a constant and a centred trend.
SparseView polynomials(Node size, Node count) {
  Tasks tasks = one_thread();
  return owning_view(build_columns(size, count, tasks, [&](Node degree, const auto& emit) {
    for (Node t = 0; t < size; ++t) emit(t, degree == 0 ? 1 : t - (size - 1) / 2.0);
  }));
}

/// With a = (1, −φ₁, …, −φₚ) and innovations of variance s², the entry at lag h is Σₖ aₖ aₖ₊ₕ / s².
/// The sum runs to k = p − h, or to the entry's distance from the nearer end if that is less.
class Autoregression : public Model {
 public:
  Autoregression(Node size, Node order)
      : Model(stencil_structure(size, std::vector(order + 1, 1.0)).pattern, traits_of(order)),
        order_(order) {}

  void values(ParameterValues theta, std::span<double> result,
              const Options& /*options*/) const override {
    const std::vector<Number> sums = partial_sums(as_numbers(theta));
    for_each_kind([&](Index e, Index kind) { result[e] = sums[kind].real(); });
  }

  void gradient(ParameterValues theta, std::span<const double> weights, std::span<double> result,
                const Options& /*options*/) const override {
    std::vector<double> totals((order_ + 1) * (order_ + 1), 0);
    for_each_kind([&](Index e, Index kind) { totals[kind] += weights[e]; });
    differentiate(theta, result, [&](std::span<const Number> point) {
      return std::inner_product(totals.begin(), totals.end(), partial_sums(point).begin(),
                                Number{});
    });
  }

  // Given its predecessors, node t has the variance sd² Π (1 − rₖ²) over the lags k ≤ t.
  [[nodiscard]] std::unique_ptr<ModelSolver> solver(const Options& options) const override {
    return std::make_unique<ClosedFormSolver>(*this, options, [this](auto theta) {
      Number sum = -2.0 * size() * std::log(theta[0]);
      for (Index k = 1; k <= order_; ++k) {
        sum -= static_cast<double>(size() - k) * std::log((1.0 - theta[k]) * (1.0 + theta[k]));
      }
      return sum;
    });
  }

 private:
  static ModelTraits traits_of(Node order) {
    ModelTraits traits{
        {sd_parameter(), Parameter::between("correlation", 0.5, -1, 1).as(Role::correlation)}};
    for (Node k = 2; k <= order; ++k) {
      traits.parameters.push_back(
          Parameter::between(formatted("partial_{}", k), 0, -1, 1).as(Role::correlation));
    }
    return traits;
  }

  /// The sum at lag h up to term k is number h · (p + 1) + k.
  [[nodiscard]] std::vector<Number> partial_sums(std::span<const Number> theta) const {
    std::vector<Number> a(order_ + 1, 0.0);
    a[0] = 1;
    Number variance = theta[0] * theta[0];
    for (Index k = 1; k <= order_; ++k) {  // Levinson's recursion.
      const std::vector<Number> shorter = a;
      for (Index j = 1; j <= k; ++j) a[j] -= theta[k] * shorter[k - j];
      variance *= (1.0 - theta[k]) * (1.0 + theta[k]);
    }
    std::vector<Number> sums((order_ + 1) * (order_ + 1));
    for (Index lag = 0; lag <= order_; ++lag) {
      Number sum = 0;
      for (Index k = 0; k <= order_; ++k) {
        if (k + lag <= order_) sum += a[k] * a[k + lag] / variance;
        sums[lag * (order_ + 1) + k] = sum;
      }
    }
    return sums;
  }

  /// visit(entry, the number of its partial sum).
  template <class Visit>
  void for_each_kind(const Visit& visit) const {
    const Pattern& band = *stored_pattern();
    for (Node j = 0; j < band.columns; ++j) {
      for (Index e = band.starts[j]; e < band.starts[j + 1]; ++e) {
        const auto [first, last] = std::minmax(band.indices[e], j);
        visit(e, (last - first) * (order_ + 1) +
                     std::min<Index>({first, band.rows - 1 - last, order_}));
      }
    }
  }

  Index order_;
};

}  // namespace

ModelPointer independent(Index size) {
  return scaled_model(identity_matrix(checked_node_count(size, 1, "a model")), size, 0, {});
}

ModelPointer autoregressive(Index size, int order) {
  if (order < 1) throw InvalidInput("the order of an autoregression must be at least 1");
  const std::string name = formatted("an autoregression of order {}", order);
  return std::make_shared<const Autoregression>(checked_node_count(size, Index{2} * order, name),
                                                order);
}

// Here and below Λ = DᵀD/sd², and the product of DᵀD's nonzero eigenvalues is |DDᵀ|, in closed
// form.
ModelPointer random_walk(Index size, int order) {
  if (order != 1 && order != 2) throw InvalidInput("the order of a random walk must be 1 or 2");
  const Node nodes = checked_node_count(size, order + 1, "this random walk");
  const double n = nodes;
  const std::vector<double> stencil =
      order == 1 ? std::vector{-1.0, 1.0} : std::vector{1.0, -2.0, 1.0};
  return scaled_model(
      stencil_structure(nodes, stencil), size - order,
      std::log(order == 1 ? n : n * n * (n * n - 1) / 12),
      {.null_space = polynomials(nodes, order), .constraints = polynomials(nodes, 1)});
}

ModelPointer seasonal(Index size, Index period) {
  if (period < 2) throw InvalidInput("the period of a seasonal model must be at least 2");
  const Node nodes = checked_node_count(size, period, "this seasonal model");
  Tasks tasks = one_thread();
  // The null space: for each season but the last, +1 at its times and −1 at the last season's.
  SparseMatrix patterns =
      build_columns(nodes, period - 1, tasks, [&](Node season, const auto& emit) {
        for (Index start = 0; start + season < size; start += period) {
          emit(static_cast<Node>(start + season), 1.0);
          if (start + period <= size) emit(static_cast<Node>(start + period - 1), -1.0);
        }
      });
  double log_product = 0;
  double reciprocals = 0;
  for (Index season = 0; season < period; ++season) {
    const Index visits = (size - season + period - 1) / period;
    log_product += std::log(visits);
    reciprocals += 1.0 / visits;
  }
  return scaled_model(stencil_structure(nodes, std::vector(period, 1.0)), size - period + 1,
                      log_product + std::log(reciprocals),
                      {.null_space = owning_view(std::move(patterns))});
}

}  // namespace gmrf
