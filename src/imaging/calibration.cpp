#include "imaging/calibration.hpp"

#include <Eigen/Core>
#include <cmath>
#include <numbers>

#include "sparse/dense_algebra.hpp"
#include "support/scramble.hpp"

namespace gmrf {
namespace {

constexpr double coverage = 0.95;
constexpr double normal_quantile = 1.959964;

/// Hidden pixels enough to fix the coverage to about a point.
constexpr Index enough_hidden = 4000;

/// The hidden pixels are ranked by their sd and grouped at these shares. The groups narrow towards
/// the edges, where the sd changes fastest.
constexpr std::array group_ends{0.5, 0.75, 0.88, 1.0};

/// Fewer independent errors than this would leave too few in a group's tail.
constexpr double least_to_group = 1000;

/// A mask is scattered if more than this share of the known pixels touch a hole. Hiding one known
/// pixel in so many then leaves its density nearly as it was.
constexpr double scattered_share = 0.5;
constexpr std::uint64_t scattered_period = 10;

/// Copies of the mask are tried along a spiral, from this distance out to the image's size.
constexpr double nearest_shift = 6;
constexpr int shift_count = 96;
constexpr double golden_angle = 2 * std::numbers::pi / (std::numbers::phi * std::numbers::phi);

/// The share of a copy that must land on known pixels. It is relaxed until some copy fits.
constexpr std::array<double, 4> landing_shares{0.85, 0.7, 0.45, 0.2};

/// A landing is judged by about this many of the copy's pixels.
constexpr Index judged_pixels = 2048;

/// The added noise, over the image's own: small, but not lost in the steps of the search for τ.
constexpr double nudge_share = 0.25;

/// The holes and some known pixels that resemble them.
class HidingTrial {
 public:
  HidingTrial(const Holes& holes, std::span<const std::uint8_t> missing)
      : mask(missing.begin(), missing.end()),
        holes_(holes),
        known_(std::ssize(missing) - holes.size()) {
    const double touching = touching_pixels();
    if (touching <= scattered_share * known_) hide_copies();
    const double share = hidden.empty() ? 1 : std::min(1.0, touching / holes.size());
    if (hidden.empty()) hide_scattered();
    independent = share * hidden.size();
  }

  Buffer<std::uint8_t> mask;
  std::vector<Index> hidden;
  /// Roughly how many of their errors are independent: a wide hole counts for its perimeter.
  double independent;

 private:
  /// The pixel dx to the right and dy below, if it is still known; otherwise −1.
  [[nodiscard]] Index known_at(Index pixel, Index dx, Index dy) const {
    const Index other = pixel + dy * holes_.width() + dx;
    const bool is_inside =
        holes_.contains(pixel % holes_.width() + dx, pixel / holes_.width() + dy);
    return is_inside && mask[other] == 0 ? other : -1;
  }

  [[nodiscard]] Index touching_pixels() const {
    std::vector<bool> touches(mask.size(), false);
    for (const Index pixel : holes_.pixels()) {
      for (const Index other : {known_at(pixel, -1, 0), known_at(pixel, 1, 0),
                                known_at(pixel, 0, -1), known_at(pixel, 0, 1)}) {
        if (other >= 0) touches[other] = true;
      }
    }
    return std::ranges::count(touches, true);
  }

  [[nodiscard]] double landing_share(Index dx, Index dy) const {
    const Index stride = 1 + holes_.size() / judged_pixels;
    double landed = 0;
    double judged = 0;
    for (Index k = 0; k < holes_.size(); k += stride) {
      landed += known_at(holes_.pixels()[k], dx, dy) >= 0 ? 1 : 0;
      ++judged;
    }
    return landed / judged;
  }

  /// Leaves at least half of the known pixels.
  void hide(Index pixel) {
    if (pixel < 0 || std::ssize(hidden) >= known_ / 2) return;
    mask[pixel] = 1;
    hidden.push_back(pixel);
  }

  /// Shifted copies have the holes' shapes, and the nearest have much the same surroundings.
  void hide_copies() {
    const double farthest = std::max(holes_.width(), holes_.height());
    const Index wanted = std::min<Index>(enough_hidden, known_ / scattered_period + 1);
    for (const double share : landing_shares) {
      for (int k = 0; k < shift_count && std::ssize(hidden) < wanted; ++k) {
        const double distance =
            nearest_shift * std::pow(farthest / nearest_shift, 1.0 * k / shift_count);
        const Index dx = std::lround(distance * std::cos(k * golden_angle));
        const Index dy = std::lround(distance * std::sin(k * golden_angle));
        if (landing_share(dx, dy) < share) continue;
        for (const Index pixel : holes_.pixels()) hide(known_at(pixel, dx, dy));
      }
      if (!hidden.empty()) return;
    }
  }

  void hide_scattered() {
    std::uint64_t seen = 0;
    for (Index pixel = 0; pixel < std::ssize(mask); ++pixel) {
      if (mask[pixel] != 0) continue;
      if (seen == 0 || scramble(seen) % scattered_period == 0) hide(pixel);
      ++seen;
    }
  }

  const Holes& holes_;
  Index known_;
};

/// How the hidden pixels were filled.
struct Outcome {
  Eigen::MatrixXd errors;   ///< A column for each.
  std::vector<double> sds;  ///< By a prior of unit scale.
};

Outcome fill_hidden(const Levels& image, const HidingTrial& trial, InpaintPrior kind,
                    const Options& options, Tasks& tasks) {
  const HoleAnalysis analysis({image.height, image.width, trial.mask, tasks}, kind, options, tasks);
  const Holes& holes = analysis.holes;
  const Posterior posterior(image, analysis, trial.mask, 0, options, tasks);
  const Buffer<double> variances = posterior.variances();
  const Index count = std::ssize(trial.hidden);
  Outcome outcome{Eigen::MatrixXd(image.channels, count), std::vector<double>(count)};
  for (Index k = 0; k < count; ++k) {
    const Node node = holes.node_from(trial.hidden[k] % image.width, trial.hidden[k] / image.width);
    outcome.sds[k] = std::sqrt(variances[node]);
    for (Index c = 0; c < image.channels; ++c) {
      outcome.errors(c, k) = image.level(trial.hidden[k], c) - posterior.means()(node, c);
    }
  }
  return outcome;
}

/// Errors have heavy tails, so this quantile sets their scale and not their variance.
double upper_quantile(std::vector<double>& sizes) {
  const auto quantile = sizes.begin() + static_cast<Index>(coverage * sizes.size());
  std::ranges::nth_element(sizes, quantile);
  return *quantile;
}

/// R with RRᵀ = S, less its negative part. The colours of a grey photograph make S singular.
Eigen::MatrixXd square_root(Eigen::MatrixXd matrix) {
  const std::vector<double> variances = diagonalise(matrix);
  for (Index k = 0; k < matrix.cols(); ++k) matrix.col(k) *= std::sqrt(std::max(variances[k], 0.0));
  return matrix;
}

/// ±1 at random, for the k-th value of an image.
double nudge_sign(Index k) { return scramble(k) % 2 == 0 ? 1 : -1; }

}  // namespace

SizeCurve::SizeCurve(std::span<const double> sds, std::span<const double> errors) {
  std::vector<std::pair<double, double>> ranked(sds.size());
  for (std::size_t k = 0; k < sds.size(); ++k) ranked[k] = {sds[k], errors[k] / sds[k]};
  std::vector<Knot> knots;
  auto first = ranked.begin();
  for (const double bound : group_ends) {
    const auto last = ranked.begin() + static_cast<Index>(bound * ranked.size());
    const auto middle = first + (last - first) / 2;
    std::nth_element(first, last, ranked.end());
    std::nth_element(first, middle, last);
    std::vector<double> ratios;
    for (; first != last; ++first) ratios.push_back(first->second);
    const double ratio = upper_quantile(ratios);
    if (ratio == 0) return;
    knots.push_back({middle->first, ratio * middle->first});
  }
  knots_ = std::move(knots);
}

double SizeCurve::operator()(double sd) const {
  const auto above = std::ranges::upper_bound(knots_, sd, {}, &Knot::sd);
  if (above == knots_.begin()) return sd / above->sd * above->size;
  const Knot& below = above[-1];
  if (above == knots_.end()) return sd / below.sd * below.size;
  return std::lerp(below.size, above->size, (sd - below.sd) / (above->sd - below.sd));
}

Calibration calibrate(const Levels& image, const Holes& holes,
                      std::span<const std::uint8_t> missing, InpaintPrior kind,
                      const Options& options, Tasks& tasks) {
  const HidingTrial trial(holes, missing);
  auto [errors, sds] = fill_hidden(image, trial, kind, options, tasks);
  std::vector<double> sizes(sds.size());
  Calibration result;
  if (kind == InpaintPrior::adaptive && trial.independent >= least_to_group) {
    for (Index k = 0; k < errors.cols(); ++k) sizes[k] = errors.col(k).norm();
    result.size = SizeCurve(sds, sizes);
  }
  for (Index k = 0; k < errors.cols(); ++k) errors.col(k) /= result.size(sds[k]);
  const Eigen::MatrixXd root = square_root(errors.lazyProduct(errors.transpose()));
  for (Index c = 0; c < errors.rows(); ++c) {
    for (Index k = 0; k < errors.cols(); ++k) sizes[k] = std::abs(errors(c, k));
    const double length = root.row(c).norm();
    const double scale = length > 0 ? upper_quantile(sizes) / normal_quantile / length : 0;
    for (Index d = 0; d < errors.rows(); ++d) result.root.push_back(scale * root(c, d));
  }
  return result;
}

NoiseTrial::NoiseTrial(const Levels& image, const HoleAnalysis& analysis,
                       std::span<const std::uint8_t> missing, double noise, const Options& options,
                       Tasks& tasks)
    : image_(image), missing_(missing), noise_(noise), means_(missing.size() * image.channels) {
  const Index channels = image.channels;
  std::vector<double> values(means_.size());
  for (Index k = 0; k < std::ssize(values); ++k) {
    values[k] = image.level(k / channels, k % channels) + nudge_share * noise * nudge_sign(k);
  }
  const Levels nudged({values, image.height, image.width, channels}, missing, tasks);
  const Posterior posterior(nudged, analysis, missing, noise / nudged.unit(), options, tasks);
  for (Index k = 0; k < std::ssize(means_); ++k) {
    means_[k] = nudged.in_units(posterior.means()(k / channels, k % channels), k % channels);
  }
}

// With residuals r = y − μ, signs b and the response d = (∂μ/∂y) b, the errors' outer products have
// the expected sum Σ rrᵀ + σ²(dbᵀ + bdᵀ − I). The noise that remains is σ² Σ ddᵀ of that, and the
// rest is bias, which cannot be negative.
std::vector<double> NoiseTrial::calibrate(const Posterior& posterior) const {
  const Index channels = image_.channels;
  const Buffer<double> variances = posterior.variances();
  Eigen::MatrixXd bias = Eigen::MatrixXd::Zero(channels, channels);
  Eigen::MatrixXd remaining = bias;
  Eigen::VectorXd residual(channels);
  Eigen::VectorXd response(channels);
  Eigen::VectorXd removed(channels);  // σ(b − d), since bbᵀ stands for I.
  double total_variance = 0;
  for (Index p = 0; p < std::ssize(missing_); ++p) {
    if (missing_[p] != 0) continue;
    for (Index c = 0; c < channels; ++c) {
      const double mean = posterior.means()(p, c);
      residual[c] = image_.level(p, c) - mean;
      response[c] = (means_[p * channels + c] - mean) / nudge_share;
      removed[c] = noise_ * nudge_sign(p * channels + c) - response[c];
    }
    bias += residual.lazyProduct(residual.transpose()) - removed.lazyProduct(removed.transpose());
    remaining += response.lazyProduct(response.transpose());
    total_variance += variances[p];
  }
  const Eigen::MatrixXd bias_root = square_root(bias);
  const Eigen::MatrixXd transposed =
      square_root((bias_root.lazyProduct(bias_root.transpose()) + remaining) / total_variance)
          .transpose();
  return {transposed.data(), transposed.data() + transposed.size()};
}

}  // namespace gmrf
