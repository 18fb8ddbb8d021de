#include "gmrf/models/kronecker.hpp"

#include "models/building.hpp"

namespace gmrf {
namespace {

SparseMatrix kronecker_product(const SparseMatrix& outer, const SparseMatrix& inner) {
  Tasks tasks = one_thread();
  const Index rows = Index{outer.rows()} * inner.rows();
  return build_columns(
      rows, Index{outer.columns()} * inner.columns(), tasks, [&](Node j, const auto& emit) {
        for_column(outer, j / inner.columns(), [&](Node block, double scale) {
          for_column(inner, j % inner.columns(),
                     [&](Node i, double value) { emit(block * inner.rows() + i, scale * value); });
        });
      });
}

/// A trait of the product: each factor's columns, repeated at every node of the other factor.
SparseView on_both(const Model& outer, const Model& inner, SparseView ModelTraits::* trait) {
  const auto columns = [&](const Model& model) {
    return trait_columns(model.traits().*trait, model.size());
  };
  Tasks tasks = one_thread();
  return owning_view(side_by_side(kronecker_product(columns(outer), identity_matrix(inner.size())),
                                  kronecker_product(identity_matrix(outer.size()), columns(inner)),
                                  tasks));
}

SparseView product_of_loadings(const Model& outer, const Model& inner) {
  if (outer.traits().loadings.rows == 0 && inner.traits().loadings.rows == 0) return {};
  const auto loadings = [](const Model& model) {
    const SparseView& given = model.traits().loadings;
    return given.rows == 0 ? identity_matrix(model.size()) : trait_columns(given, given.rows);
  };
  return owning_view(kronecker_product(loadings(outer), loadings(inner)));
}

/// Where a model has its parameter "sd", or −1.
Index place_of_sd(const Model& model) {
  const auto found = std::ranges::find(model.parameters(), "sd", &Parameter::name);
  return found == model.parameters().end() ? -1 : found - model.parameters().begin();
}

/// The outer parameter that is held at 1, or −1.
Index held_parameter(const Model& outer, const Model& inner) {
  return place_of_sd(inner) < 0 ? -1 : place_of_sd(outer);
}

ModelTraits product_traits(const Model& outer, const Model& inner, const std::string& outer_name) {
  std::vector<Parameter> parameters = outer.parameters();
  for (Parameter& parameter : parameters) parameter.name = outer_name + "_" + parameter.name;
  const Index held = held_parameter(outer, inner);
  if (held >= 0) parameters.erase(parameters.begin() + held);
  parameters.insert(parameters.end(), inner.parameters().begin(), inner.parameters().end());
  return {parameters, on_both(outer, inner, &ModelTraits::null_space),
          on_both(outer, inner, &ModelTraits::constraints), product_of_loadings(outer, inner)};
}

/// Something for each parameter of each factor.
struct Halves {
  std::vector<double> outer;
  std::vector<double> inner;
};

class Kronecker : public Model {
 public:
  Kronecker(const ModelPointer& outer, const ModelPointer& inner, const std::string& outer_name)
      : Model(kronecker_product(ones_on_pattern(*outer), ones_on_pattern(*inner)).pattern,
              product_traits(*outer, *inner, outer_name)),
        outer_(outer),
        inner_(inner),
        held_(held_parameter(*outer, *inner)) {}

  void values(ParameterValues theta, std::span<double> result,
              const Options& options) const override {
    const Halves entries = factor_values(split(theta), options);
    Tasks(options).for_each(outer_->size(), [&](Index column) {
      for_entries(column, 0, inner_->size(), [&](Index e, Index outer, Index inner) {
        result[e] = entries.outer[outer] * entries.inner[inner];
      });
    });
  }

  // Each factor's weights are the product's, contracted with the other factor's values.
  void gradient(ParameterValues theta, std::span<const double> weights, std::span<double> result,
                const Options& options) const override {
    const Halves point = split(theta);
    const Halves entries = factor_values(point, options);
    Halves sums{std::vector(entries.outer.size(), 0.0), std::vector(entries.inner.size(), 0.0)};
    Tasks tasks(options);
    tasks.for_each(outer_->size(), [&](Index column) {
      for_entries(column, 0, inner_->size(), [&](Index e, Index outer, Index inner) {
        sums.outer[outer] += weights[e] * entries.inner[inner];
      });
    });
    constexpr Index inner_columns_per_task = 128;
    tasks.for_ranges(inner_->size(), inner_columns_per_task, [&](Index begin, Index end) {
      for (Index column = 0; column < outer_->size(); ++column) {
        for_entries(column, begin, end, [&](Index e, Index outer, Index inner) {
          sums.inner[inner] += weights[e] * entries.outer[outer];
        });
      }
    });
    Halves slopes = point;
    outer_->gradient(point.outer, sums.outer, slopes.outer, options);
    inner_->gradient(point.inner, sums.inner, slopes.inner, options);
    join(std::move(slopes), result);
  }

  [[nodiscard]] std::unique_ptr<ModelSolver> solver(const Options& options) const override {
    return std::make_unique<Solver>(*this, options);
  }

 private:
  class Solver : public ModelSolver {
   public:
    Solver(const Kronecker& model, const Options& options)
        : ModelSolver(model, options),
          product_(model),
          outer_(model.outer_->solver(options)),
          inner_(model.inner_->solver(options)),
          outer_rank_(rank(*model.outer_)),
          inner_rank_(rank(*model.inner_)) {}

    // log |A ⊗ B| = rank B · log |A| + rank A · log |B|.
    double log_determinant(ParameterValues theta, std::span<double> gradient) override {
      const Halves point = product_.split(theta);
      Halves slopes = gradient.empty() ? Halves{} : point;
      const double value = inner_rank_ * outer_->log_determinant(point.outer, slopes.outer) +
                           outer_rank_ * inner_->log_determinant(point.inner, slopes.inner);
      for (double& slope : slopes.outer) slope *= inner_rank_;
      for (double& slope : slopes.inner) slope *= outer_rank_;
      if (!gradient.empty()) product_.join(std::move(slopes), gradient);
      return value;
    }

    // (A ⊗ B)⁺ vec X = vec(B⁺ X A⁺).
    void solve(ParameterValues theta, const MatrixSpan& columns) override {
      const Halves point = product_.split(theta);
      for (Index c = 0; c < columns.columns; ++c) {
        Eigen::Map<Eigen::MatrixXd> sheet(columns.column(c), product_.inner_->size(),
                                          product_.outer_->size());
        inner_->solve(point.inner, sheet);
        Eigen::MatrixXd turned = sheet.transpose();
        outer_->solve(point.outer, turned);
        sheet = turned.transpose();
      }
    }

   private:
    static double rank(const Model& model) {
      return model.size() - column_rank(trait_columns(model.traits().null_space, model.size()));
    }

    const Kronecker& product_;
    std::unique_ptr<ModelSolver> outer_;
    std::unique_ptr<ModelSolver> inner_;
    double outer_rank_;
    double inner_rank_;
  };

  [[nodiscard]] Halves split(ParameterValues theta) const {
    const auto middle = theta.end() - std::ssize(inner_->parameters());
    Halves halves{{theta.begin(), middle}, {middle, theta.end()}};
    if (held_ >= 0) halves.outer.insert(halves.outer.begin() + held_, 1.0);
    return halves;
  }

  void join(Halves halves, std::span<double> result) const {
    if (held_ >= 0) halves.outer.erase(halves.outer.begin() + held_);
    std::ranges::copy(halves.inner, std::ranges::copy(halves.outer, result.begin()).out);
  }

  [[nodiscard]] Halves factor_values(const Halves& point, const Options& options) const {
    Halves entries{std::vector<double>(outer_->stored_pattern()->entries()),
                   std::vector<double>(inner_->stored_pattern()->entries())};
    outer_->values(point.outer, entries.outer, options);
    inner_->values(point.inner, entries.inner, options);
    return entries;
  }

  /// visit(entry, outer entry, inner entry) for one outer column and the inner ones [begin, end).
  template <class Visit>
  void for_entries(Index column, Index begin, Index end, const Visit& visit) const {
    const Buffer<Index>& outer = outer_->stored_pattern()->starts;
    const Buffer<Index>& inner = inner_->stored_pattern()->starts;
    Index e = stored_pattern()->starts[column * inner_->size() + begin];
    for (Index j = begin; j < end; ++j) {
      for (Index a = outer[column]; a < outer[column + 1]; ++a) {
        for (Index b = inner[j]; b < inner[j + 1]; ++b) visit(e++, a, b);
      }
    }
  }

  ModelPointer outer_;
  ModelPointer inner_;
  Index held_;
};

}  // namespace

ModelPointer kronecker(const ModelPointer& outer, const ModelPointer& inner,
                       const std::string& outer_name) {
  if (!outer || !inner) throw InvalidInput("a factor of the Kronecker product is null");
  checked_node_count(outer->size() * inner->size(), 1, "a Kronecker product");
  return std::make_shared<const Kronecker>(outer, inner, outer_name);
}

}  // namespace gmrf
