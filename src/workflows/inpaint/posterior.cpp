#include "workflows/inpaint/posterior.hpp"

#include <cmath>
#include <numeric>

#include "factor/error_estimate.hpp"
#include "support/random.hpp"

namespace gmrf {
namespace {

/// The adaptive prior first fills with G² + 0.5 G, then follows the edges of its latest fill.
/// Further rounds change little.
constexpr double first_tension = 0.5;
constexpr double adaptive_tension = 0.2;
constexpr int adaptive_rounds = 3;

/// The search for τ ends when a step changes it by less than this factor, which no eye can see.
constexpr double settled_ratio = 1.1;
constexpr int most_weight_steps = 8;
/// An image of pure noise would send τ to infinity, and one with none to zero.
constexpr double least_weight = 1e-8;
constexpr double greatest_weight = 1e7;

/// Rounding reaches the thin plate's fourth digit only in holes some hundreds of pixels wide, or
/// along a strip of that length. Fewer unknown pixels than this cannot form one.
constexpr Index least_risky_size = 256;

Index reach_of(InpaintPrior kind) {
  if (kind == InpaintPrior::membrane) return 1;
  return kind == InpaintPrior::thin_plate ? 2 : 4;
}

}  // namespace

Posterior::Posterior(const Holes& holes, std::span<const std::uint8_t> missing, InpaintPrior kind,
                     double noise, const Options& options, Tasks& tasks)
    : holes_(holes), missing_(missing), noise_(noise), tasks_(tasks) {
  for (Index dy = -2; dy <= 2; ++dy) {
    for (Index dx = -2; dx <= 2; ++dx) {
      if (std::abs(dx) + std::abs(dy) <= reach_of(kind)) steps_.push_back({dx, dy});
    }
  }
  require_memory("filling " + std::to_string(holes.size()) + " pixels",
                 2.0 * sizeof(double) * holes.size() * holes.image().channels, options);
  precision_.pattern = make_pattern();
  Options planned = options;
  if (kind == InpaintPrior::adaptive) planned.expected_factorisations = 1 + adaptive_rounds;
  factor_.emplace(analyse(precision_.pattern, planned, tasks), options);
  precision_.values.resize(precision_.pattern->entries());

  if (kind == InpaintPrior::membrane) {
    condition({0, 1}, 1);
  } else if (kind == InpaintPrior::thin_plate) {
    condition({1, 0}, 1);
    if (holes.size() >= least_risky_size) require_accuracy();
  } else {
    condition({1, first_tension}, 1);
    double weight = noise * noise;  // The weights w make the prior's own scale about 1.
    for (int round = 0; round < adaptive_rounds; ++round) {
      const Columns guide = means_;
      weight = condition({1, adaptive_tension, &guide}, weight);
    }
  }
}

std::shared_ptr<const Pattern> Posterior::make_pattern() const {
  const Levels& image = holes_.image();
  const auto for_neighbours = [&](Index node, const auto& visit) {
    const Index pixel = holes_.pixels()[node];
    const Index y = pixel / image.width;
    const Index x = pixel % image.width;
    for (const Step& step : steps_) {
      const Index other = pixel + step.dy * image.width + step.dx;
      if (image.contains(x + step.dx, y + step.dy)) visit(other, holes_.has(other));
    }
  };
  const auto nodes = static_cast<Node>(holes_.size());
  Pattern pattern{nodes, nodes, Buffer<Index>(nodes + 1, 0), {}};
  tasks_.for_ranges(nodes, rows_per_task, [&](Index begin, Index end) {
    for (Index node = begin; node < end; ++node) {
      Index count = 0;
      for_neighbours(node, [&](Index /*other*/, bool is_node) { count += is_node ? 1 : 0; });
      pattern.starts[node + 1] = count;
    }
  });
  std::partial_sum(pattern.starts.begin(), pattern.starts.end(), pattern.starts.begin());
  pattern.indices.resize(pattern.entries());
  tasks_.for_ranges(nodes, rows_per_task, [&](Index begin, Index end) {
    Index entry = pattern.starts[begin];
    for (Index node = begin; node < end; ++node) {
      for_neighbours(node, [&](Index other, bool is_node) {
        if (is_node) pattern.indices[entry++] = holes_.node(other);
      });
    }
  });
  return std::make_shared<const Pattern>(std::move(pattern));
}

void Posterior::assemble(const Prior& prior, const Box& patch, const Columns& linear) {
  const Levels& image = holes_.image();
  const PatchPrior rows(prior, holes_, patch);
  const auto assemble_row = [&](Index x, Index y, Index pixel) {
    const Node node = holes_.node(pixel);
    const bool is_measured = missing_[pixel] == 0;
    Stencil<2> row = rows.row(x, y);
    if (is_measured) row(0, 0) += 1;
    // The entries for unknown pixels and the terms for known ones are sorted without a branch,
    // since a scattered mask would mispredict half of them.
    std::array<double, Stencil<2>::side * Stencil<2>::side> entries;
    std::array<std::pair<Index, double>, entries.size()> terms;
    Index entry_count = 0;
    Index term_count = 0;
    for (const Step& step : steps_) {
      if (!image.contains(x + step.dx, y + step.dy)) continue;
      const Index other = pixel + step.dy * image.width + step.dx;
      const auto is_node = static_cast<Index>(holes_.has(other));
      entries[entry_count] = row(step.dx, step.dy);
      terms[term_count] = {other, row(step.dx, step.dy)};
      entry_count += is_node;
      term_count += 1 - is_node;
    }
    std::copy_n(entries.begin(), entry_count, &precision_.values[precision_.pattern->starts[node]]);
    for (Index c = 0; c < image.channels; ++c) {
      double sum = is_measured ? image.at(pixel, c) : 0;
      for (Index k = 0; k < term_count; ++k) sum -= terms[k].second * image.at(terms[k].first, c);
      linear(node, c) = sum;
    }
  };
  for (Index y = patch.top; y < patch.bottom; ++y) {
    for (Index x = patch.left; x < patch.right; ++x) {
      if (holes_.has(y * image.width + x)) assemble_row(x, y, y * image.width + x);
    }
  }
}

void Posterior::solve(const Prior& prior) {
  means_ = Columns(holes_.size(), holes_.image().channels);
  tasks_.for_each(std::ssize(holes_.patches()),
                  [&](Index k) { assemble(prior, holes_.patches()[k], means_); });
  if (!factor_->factorise(precision_.values, tasks_)) {
    throw_not_positive_definite(*factor_, precision_, tasks_);
  }
  factor_->solve(means_, tasks_);
}

double Posterior::condition(Prior prior, double weight) {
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
  const Levels& image = holes_.image();
  const Buffer<double> leverages = variances();
  const double freedom =
      sum_over(holes_.size(), tasks_, [&](Index p) { return missing_[p] == 0 ? leverages[p] : 0; });
  const double energy = sum_over(holes_.size(), tasks_, [&](Index p) {
    double sum = 0;
    for (Index c = 0; c < image.channels && missing_[p] == 0; ++c) {
      sum += means_(p, c) * (image.at(p, c) - means_(p, c));
    }
    return sum;
  });
  if (energy <= 0) return weight;
  return std::clamp(weight * (freedom - 1) * image.channels / energy * noise_ * noise_,
                    least_weight, greatest_weight);
}

void Posterior::require_accuracy() const {
  const auto apply = [&](const MatrixSpan& columns) { factor_->solve(columns, tasks_); };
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
  factor_->inverse_diagonal(result, tasks_);
  return result;
}

Columns Posterior::draw(std::uint64_t seed, Index sample) const {
  Columns deviations(means_.rows, means_.columns);
  for_each_stretch(means_.rows, means_.columns, tasks_, [&](Index c, Index begin, Index end) {
    fill_normals(seed, sample * means_.columns + c, begin,
                 {deviations.column(c) + begin, deviations.column(c) + end});
  });
  factor_->correlate(deviations, tasks_);
  return deviations;
}

}  // namespace gmrf
