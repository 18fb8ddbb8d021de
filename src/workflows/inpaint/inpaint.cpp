#include "gmrf/workflows/inpaint.hpp"

#include <Eigen/Cholesky>
#include <string>

#include "gmrf/field/field.hpp"
#include "workflows/inpaint/holes.hpp"

namespace gmrf {
namespace {

using ByPixel = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// The rows of `matrix`, one after another.
std::vector<double> by_pixel(const Eigen::MatrixXd& matrix) {
  std::vector<double> values(matrix.size());
  ByPixel::Map(values.data(), matrix.rows(), matrix.cols()) = matrix;
  return values;
}

/// x_a given x_b, in canonical form, so that no row of a known pixel is ever assembled.
Field posterior(const Holes& holes, const GridPrior& prior, Index channels, const Options& options,
                Tasks& tasks) {
  Eigen::MatrixXd linear(holes.size(), channels);
  holes.linear_term(prior, linear, tasks);
  return Field::canonical(holes.precision(prior, tasks), linear, options);
}

/// R with RᵀR = S. The colours of a grey photograph make S singular.
Eigen::MatrixXd square_root(const Eigen::MatrixXd& covariance) {
  const Eigen::LDLT<Eigen::MatrixXd> factor(covariance);
  const Eigen::MatrixXd upper = factor.matrixU();
  const Eigen::PermutationMatrix<Eigen::Dynamic> order(factor.transpositionsP());
  return factor.vectorD().cwiseMax(0).cwiseSqrt().asDiagonal() * upper * order;
}

/// The field's channels are independent and of unit scale; R gives them the covariance S.
std::vector<std::vector<double>> draw(const Field& field, const Eigen::MatrixXd& means,
                                      const Eigen::MatrixXd& root, const InpaintSettings& settings,
                                      const Progress& progress) {
  const Eigen::MatrixXd draws = field.sample(settings.samples, settings.seed, progress);
  std::vector<std::vector<double>> samples(settings.samples);
  for (Index s = 0; s < settings.samples; ++s) {
    const Eigen::MatrixXd deviations = draws.middleCols(s * means.cols(), means.cols()) - means;
    samples[s] = by_pixel(means + deviations.lazyProduct(root));
  }
  return samples;
}

}  // namespace

Inpainting inpaint(const ImageView& image, std::span<const std::uint8_t> missing,
                   const InpaintSettings& settings, const Options& options,
                   const Progress& progress) {
  if (settings.samples < 0) throw InvalidInput("the number of samples is negative");
  Tasks tasks(options);
  const Holes holes(image, missing, tasks);
  const double sample_bytes =
      2.0 * sizeof(double) * holes.size() * image.channels + sizeof(std::vector<double>);
  require_memory("drawing " + std::to_string(settings.samples) + " samples",
                 sample_bytes * settings.samples, options);
  Inpainting result{holes.pixels(), image.channels, {}, {}, {}};
  if (holes.size() == 0) {
    result.samples.resize(settings.samples);
    return result;
  }

  const GridPrior prior(settings.prior, image.height, image.width);
  const Field field = posterior(holes, prior, image.channels, options, tasks);
  const Eigen::MatrixXd means = field.means(progress);
  result.mean = by_pixel(means);
  if (!settings.sd && settings.samples == 0) return result;

  const std::vector<double> covariance = holes.channel_covariance(prior, means, tasks);
  const Eigen::MatrixXd root =
      square_root(Eigen::MatrixXd::Map(covariance.data(), image.channels, image.channels));
  if (settings.sd) {
    result.sd = by_pixel(field.variances(progress).cwiseSqrt() * root.colwise().norm());
  }
  if (settings.samples > 0) result.samples = draw(field, means, root, settings, progress);
  return result;
}

}  // namespace gmrf
