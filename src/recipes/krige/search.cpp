#include "recipes/krige/search.hpp"

#include <cmath>
#include <numbers>

#include "gmrf/models/kronecker.hpp"
#include "gmrf/models/spatial.hpp"
#include "gmrf/models/temporal.hpp"

namespace gmrf::krige {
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
  const auto broad = std::ranges::find(parameters, "field.range", &Estimate::name);
  const auto detail = std::ranges::find(parameters, "field.detail_range", &Estimate::name);
  if (detail == parameters.end() || detail->estimate <= broad->estimate) return;
  for (Index k = 0; k < detail - broad; ++k) {
    std::swap(broad[k], detail[k]);
    std::swap(broad[k].name, detail[k].name);
  }
}

class Search {
 public:
  Search(const Sample& sample, const Layout& layout, const Projections& projections,
         const Options& options, const FitProgress& progress, std::vector<Trial>& trials)
      : sample_(sample),
        layout_(layout),
        projections_(projections),
        options_(options),
        progress_(progress),
        trials_(trials),
        sd_(sample.residual_sd()),
        spacing_(layout.fine.resolution(projections.in_space)),
        second_spacing_(layout.second.resolution(projections.second)) {}

  [[nodiscard]] Choice fit(const Form& form, const Values& start) const {
    Regression regression = regression_of(form);
    for (Index k = 0; k < std::ssize(regression.parameters()); ++k) {
      Parameter& parameter = regression.parameter(regression.parameters()[k].name);
      limit(parameter);
      parameter.value = std::clamp(start.at(parameter.name), parameter.lower, parameter.upper);
    }
    const double tolerance = std::clamp(tolerance_per_value * sample_.size(), least_tolerance, 1.0);
    const Fit fitted(
        regression,
        {.information = Information::average, .tolerance = tolerance, .options = options_},
        progress_);
    std::vector<Estimate> parameters = fitted.parameters();
    order_factors(parameters);
    Values values;
    for (const Estimate& parameter : parameters) values[parameter.name] = parameter.estimate;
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
    Choice best = fit({}, {{"noise.sd", sd_ / 2},
                           {"field.sd", sd_},
                           {"field.range", starting_range * layout_.extent},
                           {"field.time_correlation", 0.5}});
    try_anisotropy(best);
    if (!layout_.times) try_detail(best);
    return best;
  }

  void try_second_field(Choice& best) const {
    Form form = best.form;
    form.has_second = true;
    Values start = best.values;
    const std::string name = second_name();
    start[name + ".sd"] = start["field.sd"] / std::numbers::sqrt2;
    if (layout_.times) {
      start[name + ".range"] = start["field.range"];
      start["field.sd"] /= std::numbers::sqrt2;
      start["field.time_correlation"] /= 2;
    } else {
      start[name + ".range"] = std::max(start["field.range"], starting_range * layout_.diameter);
      // Differences between neighbours stay as they were if the sd shrinks with the range.
      const double shrinkage =
          std::min(1.0, start[name + ".range"] / range_separation / start["field.range"]);
      start["field.range"] *= shrinkage;
      start["field.sd"] *= form.has_detail ? std::sqrt(shrinkage) : shrinkage;
    }
    attempt(name + " field", form, start, 2, best);
  }

 private:
  [[nodiscard]] std::string second_name() const { return layout_.times ? "lasting" : "broad"; }

  void try_anisotropy(Choice& best) const {
    Values start = best.values;
    start["field.ratio"] = starting_ratio;
    start["field.angle"] = starting_angle;
    attempt("anisotropy", {.is_anisotropic = true}, start, 2, best);
  }

  void try_detail(Choice& best) const {
    Values start = best.values;
    start["field.detail_range"] = start["field.range"] / std::sqrt(range_separation);
    start["field.range"] *= std::sqrt(range_separation);
    start["field.detail_ratio"] = start["field.ratio"];
    start["field.detail_angle"] = start["field.angle"];
    attempt("detail range", {best.form.is_anisotropic, true}, start,
            best.form.is_anisotropic ? 3 : 1, best);
  }

  /// Replaces `best` if the refined form earns its new parameters, by Schwarz's criterion.
  void attempt(const std::string& name, const Form& form, const Values& start, int new_parameters,
               Choice& best) const {
    Trial trial{name, NAN, new_parameters * std::log(sample_.size()) / 2, sample_.size()};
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
    Regression regression = Regression::gaussian(sample_.values);
    const std::vector<std::string> names = sample_.effects.names();
    regression.add_intercept();
    for (Index k = 1; k < std::ssize(names); ++k) {
      regression.add_covariate(
          names[k], {sample_.design.view().column(k), sample_.size(), 1, sample_.size()});
    }
    ModelPointer main = model_on(layout_.fine, form);
    if (layout_.times) main = kronecker(autoregressive(layout_.times->size()), main);
    regression.add("field", main, projections_.main);
    if (form.has_second)
      regression.add(second_name(), model_on(layout_.second, {}), projections_.second);
    return regression;
  }

  void limit(Parameter& parameter) const {
    const std::string& name = parameter.name;
    if (name.ends_with(".sd")) {
      parameter.lower = sd_ / sd_span;
      parameter.upper = sd_ * sd_span;
    } else if (name.ends_with("range")) {
      const double spacing = name.starts_with("field") ? spacing_ : second_spacing_;
      parameter.lower =
          spacing * (name.ends_with("detail_range") ? least_detail_range : least_range);
      parameter.upper = std::clamp(most_diameters * layout_.diameter,
                                   range_separation * parameter.lower, most_spacings * spacing);
    }
  }

  const Sample& sample_;
  const Layout& layout_;
  const Projections& projections_;
  const Options& options_;
  const FitProgress& progress_;
  std::vector<Trial>& trials_;
  double sd_;
  double spacing_;
  double second_spacing_;
};

/// The best single field for a central window, if the sample is large and the window has a say.
std::optional<Choice> pilot(const Sample& sample, const Options& options,
                            const FitProgress& progress, std::vector<Trial>& trials) {
  if (!sample.times.empty() || sample.size() <= 2 * window_size) return std::nullopt;
  const Sample window = central_window(sample, window_size);
  if (std::ranges::min(window.values) == std::ranges::max(window.values)) return std::nullopt;
  try {
    const Layout layout = lay_out(window, {}, 0);
    const Projections projections = layout.project(window.points.view(), {}, options);
    return Search(window, layout, projections, options, progress, trials).one_field();
  } catch (const NotConverged&) {
    return std::nullopt;
  } catch (const InvalidInput&) {  // The window is one place, measured over and over.
    return std::nullopt;
  }
}

}  // namespace

Choice choose_model(const Sample& sample, const Layout& layout, const Projections& projections,
                    const Options& options, const FitProgress& progress,
                    std::vector<Trial>& trials) {
  int evaluations = 0;
  const FitProgress counted = [&](int /*of_this_fit*/, double log_likelihood) {
    return !progress || progress(++evaluations, log_likelihood);
  };
  const Search search(sample, layout, projections, options, counted, trials);
  const std::optional<Choice> guess = pilot(sample, options, counted, trials);
  const std::optional<Choice> confirmed =
      guess ? search.try_fit(guess->form, guess->values) : std::nullopt;
  if (!confirmed) trials.clear();
  Choice best = confirmed ? *confirmed : search.one_field();
  search.try_second_field(best);
  return best;
}

}  // namespace gmrf::krige
