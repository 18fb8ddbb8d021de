#include "recipes/krige/choice.hpp"

#include <cmath>
#include <numbers>

#include "gmrf/models/kronecker.hpp"
#include "gmrf/models/spatial.hpp"
#include "gmrf/models/temporal.hpp"

namespace gmrf::kriging {
namespace {

/// With more than twice this many values, the short-range structure is chosen on a window of this
/// many, and only then fitted to all.
constexpr Index window_size = 10'000;

/// A fit ends within this of the highest log-likelihood: a third of a standard error. Large samples
/// have far smaller errors than any model deserves, and dear evaluations, so they get up to 1.
constexpr double least_tolerance = 0.05;
constexpr double tolerance_per_value = 5e-6;

/// Standard deviations stay within this factor of the residuals'. Beyond it a term is as good as
/// absent, and the precision only loses digits.
constexpr double sd_span = 1e3;

/// A range below this many node spacings cannot be told from noise. A detail range may be shorter,
/// since it then still shapes the differences between neighbours.
constexpr double least_range = 1.5;
constexpr double least_detail_range = 0.25;

/// Past this many diameters the data cannot tell ranges apart, and past this many node spacings the
/// precision, whose condition grows as the fourth power, loses too many digits.
constexpr double most_diameters = 3;
constexpr double most_spacings = 1000;

/// Where searches start. A ratio of exactly 1 would leave the angle without a gradient.
constexpr double starting_range =
    0.15;  // of the data's extent, or for the broad field their diameter
constexpr double starting_ratio = 1.3;
constexpr double starting_angle = std::numbers::pi / 8;
constexpr double range_separation = 4;  // between a short range and the longer one beside it

/// The field's two factors are interchangeable. This gives the name "range" to the longer one.
void order_factors(std::vector<Estimate>& parameters) {
  const auto find = [&](const ParameterHandle& handle) {
    return std::ranges::find(parameters, handle, &Estimate::handle);
  };
  const auto detail = find(detail_of(field_range));
  if (detail == parameters.end() || detail->estimate <= find(field_range)->estimate) return;
  for (const ParameterHandle& handle : {field_range, field_ratio, field_angle}) {
    if (find(handle) == parameters.end()) continue;
    Estimate& first = *find(handle);
    Estimate& second = *find(detail_of(handle));
    std::swap(first.estimate, second.estimate);
    std::swap(first.sd, second.sd);
    std::swap(first.on_boundary, second.on_boundary);
  }
}

class ModelChooser {
 public:
  ModelChooser(const Measurements& data, const Discretisation& nodes,
               const Projections& projections, const Options& options, const FitProgress& progress,
               std::vector<Trial>& trials)
      : data_(data),
        nodes_(nodes),
        projections_(projections),
        options_(options),
        progress_(progress),
        trials_(trials),
        sd_(data.residual_sd()),
        spacing_(nodes.fine.resolution(projections.in_space)),
        second_spacing_(nodes.second.resolution(projections.second)) {}

  [[nodiscard]] Choice fit(const Form& form, const Values& start) const {
    Regression regression = regression_of(form);
    for (const ParameterHandle& handle : regression.handles()) {
      Parameter& parameter = regression.parameter(handle);
      limit(handle, parameter);
      parameter.value = std::clamp(start.at(handle), parameter.lower, parameter.upper);
    }
    const double tolerance = std::clamp(tolerance_per_value * data_.size(), least_tolerance, 1.0);
    const Fit fitted(
        regression,
        {.information = Information::average, .tolerance = tolerance, .options = options_},
        progress_);
    std::vector<Estimate> parameters = fitted.parameters();
    order_factors(parameters);
    Values values;
    for (const Estimate& parameter : parameters) values[parameter.handle] = parameter.estimate;
    return {form, std::move(parameters), std::move(values), fitted};
  }

  /// For a model that has a plainer one to fall back on.
  [[nodiscard]] std::optional<Choice> try_fit(const Form& form, const Values& start) const {
    try {
      return fit(form, start);
    } catch (const NotConverged&) {
      return std::nullopt;
    } catch (const NotPositiveDefinite&) {
      return std::nullopt;
    }
  }

  /// The best model with one field.
  [[nodiscard]] Choice one_field() const {
    Choice best = fit({}, {{noise_sd, sd_ / 2},
                           {field_sd, sd_},
                           {field_range, starting_range * nodes_.extent},
                           {time_correlation, 0.5}});
    try_anisotropy(best);
    if (!nodes_.times) try_detail(best);
    return best;
  }

  void try_second_field(Choice& best) const {
    Form form = best.form;
    form.has_second = true;
    Values start = best.values;
    start[second_sd] = start[field_sd] / std::numbers::sqrt2;
    if (nodes_.times) {
      start[second_range] = start[field_range];
      start[field_sd] /= std::numbers::sqrt2;
      start[time_correlation] /= 2;
    } else {
      start[second_range] = std::max(start[field_range], starting_range * nodes_.diameter);
      // Differences between neighbours stay as they were if the sd shrinks with the range.
      const double shrinkage =
          std::min(1.0, start[second_range] / range_separation / start[field_range]);
      start[field_range] *= shrinkage;
      start[field_sd] *= form.has_detail ? std::sqrt(shrinkage) : shrinkage;
    }
    attempt(second_name() + " field", form, start, 2, best);
  }

 private:
  [[nodiscard]] std::string second_name() const { return nodes_.times ? "lasting" : "broad"; }

  void try_anisotropy(Choice& best) const {
    Values start = best.values;
    start[field_ratio] = starting_ratio;
    start[field_angle] = starting_angle;
    attempt("anisotropy", {.is_anisotropic = true}, start, 2, best);
  }

  void try_detail(Choice& best) const {
    Values start = best.values;
    start[detail_of(field_range)] = start[field_range] / std::sqrt(range_separation);
    start[field_range] *= std::sqrt(range_separation);
    start[detail_of(field_ratio)] = start[field_ratio];
    start[detail_of(field_angle)] = start[field_angle];
    attempt("detail range", {best.form.is_anisotropic, true}, start,
            best.form.is_anisotropic ? 3 : 1, best);
  }

  /// Replaces `best` if the refined form earns its new parameters, by Schwarz's criterion.
  void attempt(const std::string& name, const Form& form, const Values& start, int new_parameters,
               Choice& best) const {
    Trial trial{name, NAN, new_parameters * std::log(data_.size()) / 2, data_.size()};
    if (std::optional<Choice> refined = try_fit(form, start)) {
      trial.gain = refined->fit.log_likelihood() - best.fit.log_likelihood();
      if (trial.is_kept()) best = std::move(*refined);
    }
    trials_.push_back(trial);
  }

  [[nodiscard]] ModelPointer model_on(const Nodes& nodes, const Form& form) const {
    const Anisotropy anisotropy = form.is_anisotropic ? Anisotropy::elliptic : Anisotropy::none;
    const auto make = [&](const auto& geometry) {
      return form.has_detail ? two_range_matern(geometry, anisotropy, options_)
                             : matern(geometry, anisotropy, options_);
    };
    return std::visit(make, nodes.geometry());
  }

  [[nodiscard]] Regression regression_of(const Form& form) const {
    Regression regression = Regression::gaussian(data_.values);
    const std::vector<std::string> names = data_.effects.names();
    regression.add_intercept();
    for (Index k = 1; k < std::ssize(names); ++k) {
      regression.add_covariate(names[k], {data_.design.column(k), data_.size(), 1, data_.size()});
    }
    ModelPointer main = model_on(nodes_.fine, form);
    if (nodes_.times) main = kronecker(autoregressive(nodes_.times->size()), main);
    regression.add("field", main, projections_.main);
    if (form.has_second)
      regression.add(second_name(), model_on(nodes_.second, {}), projections_.second);
    return regression;
  }

  void limit(const ParameterHandle& handle, Parameter& parameter) const {
    if (handle.role == Role::sd) {
      parameter.lower = sd_ / sd_span;
      parameter.upper = sd_ * sd_span;
    } else if (handle.role == Role::range) {
      const double spacing = handle == second_range ? second_spacing_ : spacing_;
      parameter.lower =
          spacing * (handle == detail_of(field_range) ? least_detail_range : least_range);
      parameter.upper = std::clamp(most_diameters * nodes_.diameter,
                                   range_separation * parameter.lower, most_spacings * spacing);
    }
  }

  const Measurements& data_;
  const Discretisation& nodes_;
  const Projections& projections_;
  const Options& options_;
  const FitProgress& progress_;
  std::vector<Trial>& trials_;
  double sd_;
  double spacing_;
  double second_spacing_;
};

/// The best single field for a central window, if the sample is large and the window can be fitted.
std::optional<Choice> pilot(const Measurements& data, const Options& options,
                            const FitProgress& progress, std::vector<Trial>& trials) {
  if (!data.times.empty() || data.size() <= 2 * window_size) return std::nullopt;
  const Measurements window = central_window(data, window_size);
  if (std::ranges::min(window.values) == std::ranges::max(window.values)) return std::nullopt;
  try {
    const Discretisation nodes = discretise(window, {}, 0);
    const Projections projections = nodes.project(window.points, {}, options);
    return ModelChooser(window, nodes, projections, options, progress, trials).one_field();
  } catch (const NotConverged&) {
    return std::nullopt;
  } catch (const InvalidInput&) {  // The window is one place, measured over and over.
    return std::nullopt;
  }
}

}  // namespace

Choice choose_model(const Measurements& data, const Discretisation& nodes,
                    const Projections& projections, const Options& options,
                    const FitProgress& progress, std::vector<Trial>& trials) {
  int evaluations = 0;
  const FitProgress counted = [&](int /*of_this_fit*/, double log_likelihood) {
    return !progress || progress(++evaluations, log_likelihood);
  };
  const ModelChooser chooser(data, nodes, projections, options, counted, trials);
  const std::optional<Choice> guess = pilot(data, options, counted, trials);
  const std::optional<Choice> confirmed =
      guess ? chooser.try_fit(guess->form, guess->values) : std::nullopt;
  if (!confirmed) trials.clear();
  Choice best = confirmed ? *confirmed : chooser.one_field();
  chooser.try_second_field(best);
  return best;
}

}  // namespace gmrf::kriging
