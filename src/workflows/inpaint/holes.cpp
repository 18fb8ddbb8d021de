#include "workflows/inpaint/holes.hpp"

#include <cmath>
#include <limits>
#include <numeric>
#include <string>

#include "gmrf/support/errors.hpp"

namespace gmrf {
namespace {

/// A task's share of a pass: some hundreds of microseconds.
constexpr Index pixels_per_task = 16384;

void check_sizes(const ImageView& image, Index mask_size) {
  const std::string shape = "the image is " + std::to_string(image.width) + " by " +
                            std::to_string(image.height) + " with " +
                            std::to_string(image.channels) + " channels";
  if (image.height < 1 || image.width < 1 || image.channels < 1) throw InvalidInput(shape);
  const double pixels = static_cast<double>(image.height) * image.width;
  if (pixels > std::numeric_limits<Node>::max()) {
    throw InvalidInput(shape + ", but the most pixels is " +
                       std::to_string(std::numeric_limits<Node>::max()));
  }
  if (pixels * image.channels != std::ssize(image.values)) {
    throw InvalidInput(shape + ", but has " + std::to_string(image.values.size()) + " values");
  }
  if (pixels != mask_size) {
    throw InvalidInput(shape + ", but the mask has " + std::to_string(mask_size) + " values");
  }
}

}  // namespace

Holes::Holes(const ImageView& image, std::span<const std::uint8_t> missing, Tasks& tasks)
    : image_(image), missing_(missing) {
  const Index count = std::ssize(missing);
  check_sizes(image, count);
  tasks.for_ranges(count, pixels_per_task, [&](Index begin, Index end) {
    for (Index k = begin * image.channels; k < end * image.channels; ++k) {
      if (std::isfinite(image.values[k]) || missing[k / image.channels] != 0) continue;
      const Index pixel = k / image.channels;
      throw InvalidInput("the known pixel in row {} and column {} is not finite",
                         {pixel / image.width, pixel % image.width});
    }
  });
  nodes_.resize(count);
  for (Index pixel = 0; pixel < count; ++pixel) {
    if (missing[pixel] == 0) continue;
    nodes_[pixel] = static_cast<Node>(pixels_.size());
    pixels_.push_back(pixel);
  }
  if (size() == count)
    throw InvalidInput("every pixel is missing, so there is nothing to fill from");
}

SparseView Holes::precision(const GridPrior& prior, Tasks& tasks) const {
  const auto nodes = static_cast<Node>(size());
  Pattern pattern{nodes, nodes, Buffer<Index>(nodes + 1), {}};
  pattern.starts[0] = 0;
  tasks.for_ranges(nodes, pixels_per_task, [&](Index begin, Index end) {
    for (Index node = begin; node < end; ++node) {
      const Index pixel = pixels_[node];
      pattern.starts[node + 1] = std::ranges::count_if(
          prior.row(pixel),
          [&](const Stencil::Term& term) { return missing_[pixel + term.offset] != 0; });
    }
  });
  std::partial_sum(pattern.starts.begin(), pattern.starts.end(), pattern.starts.begin());
  pattern.indices.resize(pattern.entries());
  Buffer<double> values(pattern.entries());
  tasks.for_ranges(nodes, pixels_per_task, [&](Index begin, Index end) {
    Index entry = pattern.starts[begin];
    for (Index node = begin; node < end; ++node) {
      for (const auto& [offset, weight] : prior.row(pixels_[node])) {
        if (missing_[pixels_[node] + offset] == 0) continue;
        pattern.indices[entry] = nodes_[pixels_[node] + offset];
        values[entry++] = weight;
      }
    }
  });
  return view_of(std::make_shared<const SparseMatrix>(
      SparseMatrix{std::make_shared<const Pattern>(std::move(pattern)), std::move(values)}));
}

void Holes::linear_term(const GridPrior& prior, const MatrixSpan& result, Tasks& tasks) const {
  tasks.for_ranges(size(), pixels_per_task, [&](Index begin, Index end) {
    for (Index node = begin; node < end; ++node) {
      for (Index c = 0; c < image_.channels; ++c) result(node, c) = 0;
      for (const auto& [offset, weight] : prior.row(pixels_[node])) {
        const Index other = pixels_[node] + offset;
        if (missing_[other] != 0) continue;
        for (Index c = 0; c < image_.channels; ++c) result(node, c) -= weight * known(other, c);
      }
    }
  });
}

// The known pixels have the precision Λ_bb − Λ_ba Λ_aa⁻¹ Λ_ab, whose quadratic form is XᵀΛX for the
// filled image X, and whose null space is the constants. So S = XᵀΛX / (known pixels − 1). The rows
// of ΛX vanish in the holes, and differences keep a large mean level from cancelling.
std::vector<double> Holes::channel_covariance(const GridPrior& prior, const MatrixView& means,
                                              Tasks& tasks) const {
  const Index count = std::ssize(missing_);
  const Index freedom = count - size() - 1;
  if (freedom < 1) throw InvalidInput("one known pixel says nothing about the image's variance");
  const Index channels = image_.channels;
  const Index reference = std::ranges::find(missing_, 0) - missing_.begin();
  const auto filled = [&](Index pixel, Index c) {
    return missing_[pixel] != 0 ? means(nodes_[pixel], c) : known(pixel, c);
  };
  std::vector<std::vector<double>> parts((count + pixels_per_task - 1) / pixels_per_task);
  tasks.for_ranges(count, pixels_per_task, [&](Index begin, Index end) {
    std::vector<double> sum(channels * channels, 0.0);
    for (Index pixel = begin; pixel < end; ++pixel) {
      if (missing_[pixel] != 0) continue;
      const Stencil& row = prior.row(pixel);
      for (Index c = 0; c < channels; ++c) {
        double force = 0;
        for (const auto& [offset, weight] : row)
          force += weight * (filled(pixel + offset, c) - known(pixel, c));
        for (Index d = 0; d < channels; ++d) {
          sum[c * channels + d] += force * (known(pixel, d) - known(reference, d));
        }
      }
    }
    parts[begin / pixels_per_task] = std::move(sum);
  });
  std::vector<double> covariance(channels * channels, 0.0);
  for (const std::vector<double>& part : parts) {
    for (std::size_t k = 0; k < part.size(); ++k) covariance[k] += part[k] / freedom;
  }
  return covariance;
}

}  // namespace gmrf
