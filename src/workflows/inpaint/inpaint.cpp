#include "gmrf/workflows/inpaint.hpp"

#include <cmath>
#include <numeric>
#include <optional>
#include <string>

#include "workflows/inpaint/calibration.hpp"
#include "workflows/inpaint/posterior.hpp"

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

/// `root` is R, row by row, for a covariance RRᵀ between the channels.
std::vector<double> sds(const Posterior& posterior, const Levels& image,
                        const std::vector<double>& root, Tasks& tasks) {
  std::vector<double> scales;
  for (auto row = root.begin(); row != root.end(); row += image.channels) {
    scales.push_back(image.unit() *
                     std::sqrt(std::inner_product(row, row + image.channels, row, 0.0)));
  }
  const Buffer<double> variances = posterior.variances();
  return by_pixel(posterior.means(), tasks,
                  [&](Index node, Index c) { return scales[c] * std::sqrt(variances[node]); });
}

std::vector<double> sample(const Columns& means, const Columns& deviations, const Levels& image,
                           const std::vector<double>& root, Tasks& tasks) {
  return by_pixel(means, tasks, [&](Index node, Index c) {
    double level = means(node, c);
    for (Index d = 0; d < image.channels; ++d) {
      level += root[c * image.channels + d] * deviations(node, d);
    }
    return image.in_units(level, c);
  });
}

}  // namespace

Inpainting inpaint(const ImageView& image, std::span<const std::uint8_t> missing,
                   const InpaintSettings& settings, const Options& options,
                   const Progress& progress) {
  return inpaint(image, missing, nullptr, settings, options, progress);
}

Inpainting inpaint(const ImageView& image, std::span<const std::uint8_t> missing,
                   const HoleLayout* layout, const InpaintSettings& settings,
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
  } else if (layout == nullptr) {
    own_holes.emplace(image.height, image.width, missing, tasks);
  }
  const Holes& holes = own_holes ? *own_holes : layout->holes;
  const double sample_bytes =
      1.0 * sizeof(double) * holes.size() * image.channels + sizeof(std::vector<double>);
  require_memory("drawing " + std::to_string(settings.samples) + " samples",
                 sample_bytes * settings.samples, options);
  Inpainting result{{}, image.channels, {}, {}, {}};
  result.samples.resize(settings.samples);
  if (holes.size() == 0) return result;

  const bool needs_spread = settings.sd || settings.samples > 0;
  if ((needs_spread || noise > 0) && std::ranges::count(missing, 0) < 2) {
    throw InvalidInput("one known pixel says nothing about the image's variance");
  }
  // A trial comes first, so that its factor is gone before the real one is made.
  std::vector<double> root;
  if (needs_spread && noise == 0)
    root = calibrate(levels, holes, missing, settings.prior, options, tasks);
  result.pixels = holes.pixels();
  std::optional<HoleLayout> own_layout;
  if (own_holes)
    layout = &own_layout.emplace(*std::move(own_holes), settings.prior, options, tasks);
  std::optional<NoiseTrial> trial;
  if (needs_spread && noise > 0) trial.emplace(levels, *layout, missing, noise, options, tasks);
  const Posterior posterior(levels, *layout, missing, noise, options, tasks);
  if (trial) root = trial->calibrate(posterior);
  const Columns& means = posterior.means();
  result.mean = by_pixel(means, tasks,
                         [&](Index node, Index c) { return levels.in_units(means(node, c), c); });
  if (settings.sd) result.sd = sds(posterior, levels, root, tasks);
  for (Index s = 0; s < settings.samples; ++s) {
    result.samples[s] = sample(means, posterior.draw(settings.seed, s), levels, root, tasks);
  }
  return result;
}

}  // namespace gmrf
