#include "imaging/posterior.hpp"

#include <bit>
#include <cmath>
#include <numeric>

#include "solver/numeric/error_estimate.hpp"
#include "support/format.hpp"
#include "support/random.hpp"

namespace gmrf {
namespace {

/// The adaptive prior first fills with G² + 0.5 G, then follows edges with less tension.
constexpr double first_tension = 0.5;
constexpr double adaptive_tension = 0.2;

/// The search for τ ends when a step changes it by less than this factor, which no eye can see.
constexpr double settled_ratio = 1.1;
constexpr int most_weight_steps = 8;
/// An image of pure noise would send τ to infinity, and one with none to zero.
constexpr double least_weight = 1e-8;
constexpr double greatest_weight = 1e7;

/// Rounding reaches the thin plate's fourth digit only in holes some hundreds of pixels wide, or
/// along a strip of that length. Fewer unknown pixels than this cannot form one.
constexpr Index least_risky_size = 256;

/// A task's scratch takes as long to set up as a patch or two.
constexpr Index patches_per_task = 32;

}  // namespace

Posterior::Posterior(const Levels& image, const HoleAnalysis& analysis,
                     std::span<const std::uint8_t> missing, double noise, const Options& options,
                     Tasks& tasks)
    : image_(image),
      holes_(analysis.holes),
      reach_(analysis.reach),
      missing_(missing),
      noise_(noise),
      tasks_(tasks),
      factor_(analysis.structure, options, Keep::what_fits) {
  require_memory(formatted("filling {} pixels", holes_.size()),
                 2.0 * sizeof(double) * holes_.size() * image.channels, options);
  precision_.pattern = analysed_pattern(*analysis.structure);
  precision_.values.resize(precision_.pattern->entries());
  means_ = Columns(holes_.size(), image.channels);

  if (analysis.prior == InpaintPrior::membrane) {
    condition({0, 1}, 1);
  } else if (analysis.prior == InpaintPrior::thin_plate) {
    condition({1, 0}, 1);
    if (holes_.size() >= least_risky_size) require_accuracy();
  } else {
    condition({1, first_tension}, 1);
    double weight = noise * noise;  // The weights w make the prior's own scale about 1.
    Columns guide(means_.rows, means_.columns);
    for (int round = 0; round < adaptive_rounds; ++round) {
      std::swap(guide, means_);
      weight = condition({1, adaptive_tension, &guide}, weight);
    }
  }
}

void Posterior::add_measurements() {
  const Neighbours earlier = reach_ & ((1U << neighbour_bit(0, 0)) - 1);
  tasks_.for_ranges(holes_.size(), rows_per_task, [&](Index begin, Index end) {
    for (Index p = begin; p < end; ++p) {
      if (missing_[p] != 0) continue;
      const Index diagonal =
          precision_.pattern->starts[p] + std::popcount(holes_.neighbours(p) & earlier);
      precision_.values[diagonal] += 1;
      for (Index c = 0; c < image_.channels; ++c) means_(p, c) += image_.level(p, c);
    }
  });
}

void Posterior::solve(const PixelPrior& prior) {
  const std::span<const Box> patches = holes_.patches();
  const auto assemble = [&] {
    tasks_.for_ranges(std::ssize(patches), patches_per_task, [&](Index begin, Index end) {
      assemble_patches(prior, image_, holes_, patches.subspan(begin, end - begin),
                       {reach_, precision_, means_});
    });
    if (noise_ > 0) add_measurements();
  };
  const FirstSolve first{means_, assemble};
  factor_.refactor(precision_, tasks_, &first);
  factor_.correlate(means_, tasks_);
}

double Posterior::condition(PixelPrior prior, double weight) {
  if (noise_ == 0) {
    solve(prior);
    return weight;
  }
  weight = std::clamp(weight, least_weight, greatest_weight);
  for (int step = 1;; ++step) {
    solve({weight * prior.bending, weight * prior.tension, prior.guide});
    if (step == most_weight_steps) return weight;
    const double next = likelier_weight(weight);
    if (std::max(next / weight, weight / next) < settled_ratio) return weight;
    weight = next;
  }
}

// MacKay's fixed point for the marginal likelihood: τ xᵀΛx = σ²(γ − 1) for each channel, where
// γ = tr(M (τΛ + M)⁻¹) counts the degrees of freedom. At the mean, τ xᵀΛx = xᵀM(y − x).
double Posterior::likelier_weight(double weight) const {
  const Buffer<double> leverages = variances();
  const double freedom =
      sum_over(holes_.size(), tasks_, [&](Index p) { return missing_[p] == 0 ? leverages[p] : 0; });
  const double energy = sum_over(holes_.size(), tasks_, [&](Index p) {
    double sum = 0;
    for (Index c = 0; c < image_.channels && missing_[p] == 0; ++c) {
      sum += means_(p, c) * (image_.level(p, c) - means_(p, c));
    }
    return sum;
  });
  if (energy <= 0) return weight;
  return std::clamp(weight * (freedom - 1) * image_.channels / energy * noise_ * noise_,
                    least_weight, greatest_weight);
}

void Posterior::require_accuracy() const {
  const auto apply = [&](const MatrixSpan& columns) { factor_.solve(columns, tasks_); };
  const Buffer<double> scales = rounding_scales(precision_, tasks_);
  const Columns probe(holes_.size(), 1);
  write_probe(scales, probe.data, tasks_);
  apply(probe);
  if (screen(scales, probe.data, tasks_) < clear_screen) return;
  const ErrorEstimate estimate = estimate_error(scales, apply, probe.data, tasks_);
  if (!is_accurate(estimate, precision_, scales, apply, tasks_)) {
    throw_along(NotPositiveDefinite::Cause::singular, estimate.direction);
  }
}

Buffer<double> Posterior::variances() const {
  Buffer<double> result(holes_.size());
  factor_.inverse_diagonal(result, tasks_);
  return result;
}

Columns Posterior::draw(std::uint64_t seed, Index sample) const {
  Columns deviations(means_.rows, means_.columns);
  for_each_stretch(means_.rows, means_.columns, tasks_, [&](Index c, Index begin, Index end) {
    fill_normals(seed, sample * means_.columns + c, begin,
                 {deviations.column(c) + begin, deviations.column(c) + end});
  });
  factor_.correlate(deviations, tasks_);
  return deviations;
}

}  // namespace gmrf
