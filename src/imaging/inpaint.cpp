#include "gmrf/imaging/inpaint.hpp"

#include <cmath>
#include <numeric>
#include <optional>

#include "imaging/calibration.hpp"
#include "imaging/posterior.hpp"
#include "support/format.hpp"

namespace gmrf {
namespace {

/// value(node, channel) for every node, with its channels together.
template <class Value>
std::vector<double> by_pixel(const Columns& shape, Tasks& tasks, const Value& value) {
  std::vector<double> values(shape.rows * shape.columns);
  tasks.for_ranges(shape.rows, rows_per_task, [&](Index begin, Index end) {
    for (Index node = begin; node < end; ++node) {
      for (Index c = 0; c < shape.columns; ++c) values[node * shape.columns + c] = value(node, c);
    }
  });
  return values;
}

/// A posterior's spread after calibration, in the image's units.
class Spread {
 public:
  Spread(const Posterior& posterior, const Levels& image, Calibration calibration, Tasks& tasks)
      : posterior_(posterior),
        image_(image),
        calibration_(std::move(calibration)),
        variances_(posterior.variances()),
        tasks_(tasks) {}

  [[nodiscard]] std::vector<double> sds() const {
    const std::vector<double>& root = calibration_.root;
    std::vector<double> scales;
    for (auto row = root.begin(); row != root.end(); row += image_.channels) {
      scales.push_back(image_.unit() *
                       std::sqrt(std::inner_product(row, row + image_.channels, row, 0.0)));
    }
    return by_pixel(posterior_.means(), tasks_, [&](Index node, Index c) {
      return scales[c] * calibration_.size(std::sqrt(variances_[node]));
    });
  }

  [[nodiscard]] std::vector<double> sample(std::uint64_t seed, Index number) const {
    const Columns deviations = posterior_.draw(seed, number);
    return by_pixel(deviations, tasks_, [&](Index node, Index c) {
      double mixed = 0;
      for (Index d = 0; d < image_.channels; ++d) {
        mixed += calibration_.root[c * image_.channels + d] * deviations(node, d);
      }
      const double sd = std::sqrt(variances_[node]);
      return image_.in_units(posterior_.means()(node, c) + calibration_.size(sd) / sd * mixed, c);
    });
  }

 private:
  const Posterior& posterior_;
  const Levels& image_;
  Calibration calibration_;
  Buffer<double> variances_;
  Tasks& tasks_;
};

/// `analysis` is that of `missing`, or null.
Inpainting fill_missing(const ImageView& image, std::span<const std::uint8_t> missing,
                        const HoleAnalysis* analysis, const InpaintSettings& settings,
                        const Options& options, const Progress& progress) {
  if (settings.samples < 0) throw InvalidInput("the number of samples is negative");
  if (!std::isfinite(settings.noise) || settings.noise < 0) {
    throw InvalidInput("the noise must be a finite sd that is not negative");
  }
  Tasks tasks(options, &progress);
  const Levels levels(image, missing, tasks);
  const double noise = settings.noise / levels.unit();
  std::optional<Holes> own_holes;
  if (noise > 0) {
    own_holes.emplace(image.height, image.width, Buffer<std::uint8_t>(missing.size(), 1), tasks);
  } else if (analysis == nullptr) {
    own_holes.emplace(image.height, image.width, missing, tasks);
  }
  const Holes& holes = own_holes ? *own_holes : analysis->holes;
  const double sample_bytes =
      1.0 * sizeof(double) * holes.size() * image.channels + sizeof(std::vector<double>);
  require_memory(formatted("drawing {} samples", settings.samples), sample_bytes * settings.samples,
                 options);
  Inpainting result{{}, image.channels, {}, {}, {}};
  result.samples.resize(settings.samples);
  if (holes.size() == 0) return result;

  const bool needs_spread = settings.sd || settings.samples > 0;
  if ((needs_spread || noise > 0) && std::ranges::count(missing, 0) < 2) {
    throw InvalidInput("one known pixel says nothing about the image's variance");
  }
  // Calibration comes first, so that its factor is freed before the fill's is made.
  Calibration calibration;
  if (needs_spread && noise == 0)
    calibration = calibrate(levels, holes, missing, settings.prior, options, tasks);
  result.pixels = holes.pixels();
  std::optional<HoleAnalysis> own_analysis;
  if (own_holes)
    analysis = &own_analysis.emplace(*std::move(own_holes), settings.prior, options, tasks);
  std::optional<NoiseTrial> trial;
  if (needs_spread && noise > 0) trial.emplace(levels, *analysis, missing, noise, options, tasks);
  const Posterior posterior(levels, *analysis, missing, noise, options, tasks);
  if (trial) calibration.root = trial->calibrate(posterior);
  const Columns& means = posterior.means();
  result.mean = by_pixel(means, tasks,
                         [&](Index node, Index c) { return levels.in_units(means(node, c), c); });
  if (!needs_spread) return result;
  const Spread spread(posterior, levels, std::move(calibration), tasks);
  if (settings.sd) result.sd = spread.sds();
  for (Index s = 0; s < settings.samples; ++s) result.samples[s] = spread.sample(settings.seed, s);
  return result;
}

/// Puts the image's own values back in the places that MissingPixels::kept lists.
void restore_kept(const ImageView& image, std::span<const Index> kept, Inpainting& result) {
  for (const Index place : kept) {
    const auto [pixel, channel] = std::div(place, image.channels);
    const auto found = std::ranges::lower_bound(result.pixels, pixel);
    if (place < 0 || found == result.pixels.end() || *found != pixel)
      throw InvalidInput("value {} is to be kept, but its pixel is not missing", {place});
    const Index k = (found - result.pixels.begin()) * image.channels + channel;
    result.mean[k] = image.at(pixel, channel);
    if (!result.sd.empty()) result.sd[k] = 0;
    for (std::vector<double>& sample : result.samples) sample[k] = result.mean[k];
  }
}

}  // namespace

Inpainting inpaint(const ImageView& image, std::span<const std::uint8_t> missing,
                   const InpaintSettings& settings, const Options& options,
                   const Progress& progress) {
  return fill_missing(image, missing, nullptr, settings, options, progress);
}

Inpainting inpaint(const ImageView& image, const MissingPixels& missing,
                   const InpaintSettings& settings, const Options& options,
                   const Progress& progress) {
  return inpaint(image, missing, std::nullopt, settings, options, progress);
}

Inpainting inpaint(const ImageView& image, const MissingPixels& missing,
                   const std::optional<HoleAnalysis>& early, const InpaintSettings& settings,
                   const Options& options, const Progress& progress) {
  // find_missing() only adds pixels to a mask, so the same number means the same pixels.
  const bool is_current = early && early->holes.size() == count_marked(missing.mask);
  Inpainting result = fill_missing(image, missing.mask, is_current ? &*early : nullptr, settings,
                                   options, progress);
  if (settings.noise == 0) restore_kept(image, missing.kept, result);
  return result;
}

}  // namespace gmrf
