#include "gmrf/imaging/inpaint.hpp"

#include <Eigen/LU>
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "common/configurations.hpp"
#include "common/files.hpp"
#include "common/pictures.hpp"
#include "common/random_fields.hpp"
#include "gmrf/support/errors.hpp"
#include "io/pictures/png.hpp"

using namespace gmrf;
using namespace gmrf::testing;

namespace {

using Mask = std::vector<std::uint8_t>;

/// Values that come pixel by pixel, with a column for each channel.
Eigen::MatrixXd by_channel(const std::vector<double>& values, Index channels) {
  return Eigen::MatrixXd::Map(values.data(), channels, std::ssize(values) / channels).transpose();
}

Eigen::MatrixXd dense_prior(InpaintPrior prior, int height, int width) {
  Graph grid{"grid", height * width, {}};
  for (int pixel = 0; pixel < grid.nodes; ++pixel) {
    if (pixel % width > 0) grid.edges.emplace_back(pixel - 1, pixel);
    if (pixel >= width) grid.edges.emplace_back(pixel - width, pixel);
  }
  const Eigen::MatrixXd membrane = laplacian(grid);
  return prior == InpaintPrior::membrane ? membrane : membrane.lazyProduct(membrane).eval();
}

/// The adaptive prior, from its definition: whole-image matrices of one-sided differences.
struct AdaptiveOracle {
  using Tensors = std::vector<Eigen::Matrix2d>;

  [[nodiscard]] int nearest(int x, int y) const {
    return std::clamp(y, 0, height - 1) * width + std::clamp(x, 0, width - 1);
  }

  /// The matrix of the energy Σ ∇uᵀD∇u, averaged over the four gradients.
  [[nodiscard]] Sparse energy(const Tensors& d) const {
    std::vector<Eigen::Triplet<double>> terms;
    for (int k = 0; k < 4 * height * width; ++k) {
      const int p = k / 4;
      const std::array<int, 2> signs{k % 2 * 2 - 1, k / 2 % 2 * 2 - 1};
      const std::array<int, 2> others{nearest(p % width + signs[0], p / width),
                                      nearest(p % width, p / width + signs[1])};
      for (int entry = 0; entry < 4; ++entry) {
        const int i = entry / 2;
        const int j = entry % 2;
        const double value = signs[i] * signs[j] * d[p](i, j) / 4;
        terms.insert(terms.end(), {{others[i], others[j], value},
                                   {others[i], p, -value},
                                   {p, others[j], -value},
                                   {p, p, value}});
      }
    }
    Sparse matrix(height * width, height * width);
    matrix.setFromTriplets(terms.begin(), terms.end());
    return matrix;
  }

  [[nodiscard]] Eigen::Matrix2d structure_tensor(const Eigen::MatrixXd& u, int p) const {
    Eigen::Matrix2d sum = Eigen::Matrix2d::Zero();
    double total = 0;
    for (int k = 0; k < 121; ++k) {
      const int dx = k % 11 - 5;
      const int dy = k / 11 - 5;
      const int x = p % width + dx;
      const int y = p / width + dy;
      const double weight = std::exp(-(dx * dx + dy * dy) / 8.0);
      for (int c = 0; c < u.cols(); ++c, total += weight) {
        const Eigen::Vector2d slope((u(nearest(x + 1, y), c) - u(nearest(x - 1, y), c)) / 2,
                                    (u(nearest(x, y + 1), c) - u(nearest(x, y - 1), c)) / 2);
        sum += weight * slope * slope.transpose();
      }
    }
    return sum / total + 2 * Eigen::Matrix2d::Identity();
  }

  [[nodiscard]] Sparse precision(const Eigen::MatrixXd& u) const {
    Tensors d;
    Tensors weighted;
    Eigen::VectorXd w(u.rows());
    for (int p = 0; p < u.rows(); ++p) {
      const Eigen::Matrix2d j = structure_tensor(u, p);
      const double smaller = j.trace() / 2 - std::sqrt(j.trace() * j.trace() / 4 - j.determinant());
      w[p] = std::pow(smaller, -0.75) * std::pow(j.trace() - smaller, -0.25);
      d.emplace_back(smaller * j.inverse());
      weighted.emplace_back(w[p] * d.back());
    }
    const Sparse a = energy(d);
    return Sparse(a * w.asDiagonal()) * a + 0.2 * energy(weighted);
  }

  /// `u` has a row for each pixel, and spans 255.
  [[nodiscard]] Eigen::MatrixXd fill(Eigen::MatrixXd u, const std::vector<int>& holes) const {
    const Sparse grid = energy(Tensors(u.rows(), Eigen::Matrix2d::Identity()));
    const auto channels = Eigen::seqN(0, u.cols());
    for (int round = 0; round < 4; ++round) {
      const Eigen::MatrixXd prior = round == 0 ? Sparse(grid * grid + 0.5 * grid) : precision(u);
      const Eigen::MatrixXd pull = prior.lazyProduct(u);
      u(holes, channels) -= dense_inverse(prior(holes, holes)).lazyProduct(pull(holes, channels));
    }
    return u(holes, channels);
  }

  int height;
  int width;
};

/// NumPy's default_rng(0).random(count) < 0.5: the top bits of PCG64, from that seed's state.
Mask numpy_half_mask(Index count) {
  __extension__ using Wide = unsigned __int128;
  const auto wide = [](std::uint64_t high, std::uint64_t low) { return Wide{high} << 64 | low; };
  Wide state = wide(0x1AA1B5345996452D, 0x09585EB7A69561E3);
  Mask mask(count);
  for (std::uint8_t& missing : mask) {
    state = state * wide(0x2360ED051FC65DA4, 0x4385DF649FCCF645) +
            wide(0x418DDADB3AF71A82, 0x588133BC447873A9);
    const auto folded = static_cast<std::uint64_t>(state >> 64 ^ state);
    missing = std::rotr(folded, static_cast<int>(state >> 122)) >> 63 == 0 ? 1 : 0;
  }
  return mask;
}

io::Picture load(const std::string& path) { return io::read_png(io::InputFile(path), {}); }

Mask text_mask() {
  Mask text;
  for (const auto sample : samples_of<int>(load(data_path("images/text_mask_inverted.png"))))
    text.push_back(sample == 0 ? 1 : 0);
  return text;
}

struct Score {
  double psnr;
  double coverage;       ///< Of the 95% intervals.
  double edge_coverage;  ///< On the steepest tenth of the missing pixels.
};

Score score(const io::Picture& picture, const Mask& missing, const InpaintSettings& settings) {
  const std::vector<double> truth = samples_of<double>(picture);
  const Index channels = picture.colours;
  const Inpainting result =
      inpaint({truth, picture.height, picture.width, channels}, missing, settings);
  const auto at = [&](Index k) { return truth[std::clamp<Index>(k, 0, std::ssize(truth) - 1)]; };
  const Index row = picture.width * channels;
  double squares = 0;
  std::vector<std::pair<double, bool>> outcomes;
  for (Index k = 0; k < std::ssize(result.mean); ++k) {
    const Index i = result.pixels[k / channels] * channels + k % channels;
    squares += std::pow(std::clamp(result.mean[k], 0.0, 255.0) - truth[i], 2);
    outcomes.emplace_back(
        std::hypot(at(i + channels) - at(i - channels), at(i + row) - at(i - row)),
        settings.sd && std::abs(result.mean[k] - truth[i]) <= 1.96 * result.sd[k]);
  }
  const auto steep = outcomes.end() - std::ssize(outcomes) / 10;
  std::ranges::nth_element(outcomes, steep);
  const auto share_from = [&](auto first) {
    return 1.0 * std::count_if(first, outcomes.end(), [](const auto& o) { return o.second; }) /
           (outcomes.end() - first);
  };
  return {10 * std::log10(255.0 * 255.0 * result.mean.size() / squares),
          share_from(outcomes.begin()), share_from(steep)};
}

/// Checks the thin plate against scikit-image's inpaint_biharmonic, and the default's intervals.
/// Returns the default's gain in dB.
double gain_over_biharmonic(const io::Picture& picture, const Mask& missing, double biharmonic) {
  BOOST_TEST(std::abs(score(picture, missing, {InpaintPrior::thin_plate}).psnr - biharmonic) <
             0.05);
  const Score adaptive = score(picture, missing, {.sd = true});
  BOOST_TEST(adaptive.coverage >= 0.92);
  BOOST_TEST(adaptive.coverage <= 0.97);
  BOOST_TEST(adaptive.edge_coverage >= 0.88);
  return adaptive.psnr - biharmonic;
}

/// A slanted step from 50 to 200, one pixel wide.
std::vector<double> slanted_edge(int side) {
  std::vector<double> values;
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x)
      values.push_back(125 + 75 * std::tanh(x - 0.5 * y - 0.25 * side));
  }
  return values;
}

double rms_error(const Inpainting& result, const std::vector<double>& truth) {
  double sum = 0;
  for (std::size_t k = 0; k < result.mean.size(); ++k)
    sum += std::pow(result.mean[k] - truth[result.pixels[k]], 2);
  return std::sqrt(sum / result.mean.size());
}

}  // namespace

BOOST_AUTO_TEST_SUITE(inpainting)

BOOST_AUTO_TEST_CASE(means_and_relative_sds_equal_the_dense_formulas) {
  Random random(1);
  for (const InpaintPrior prior : {InpaintPrior::membrane, InpaintPrior::thin_plate}) {
    for (const auto& [height, width] :
         {std::pair{1, 9}, {9, 1}, {2, 2}, {3, 4}, {4, 5}, {8, 11}, {3, 40}}) {
      const int count = height * width;
      const Eigen::MatrixXd image = random_matrix(2, count, random);
      std::vector<double> values(image.data(), image.data() + image.size());
      Mask missing(count, 0);
      for (const int pixel : random_nodes(count, count / 2, random)) {
        missing[pixel] = 255;
        values[2 * pixel] = NAN;
      }
      std::vector<int> a;
      std::vector<int> b;
      for (int pixel = 0; pixel < count; ++pixel) (missing[pixel] != 0 ? a : b).push_back(pixel);
      const Eigen::MatrixXd precision = dense_prior(prior, height, width);
      const Eigen::MatrixXd known = image.transpose()(b, std::array{0, 1});
      const Eigen::MatrixXd across = precision(a, b);
      const Eigen::MatrixXd covariance = dense_inverse(precision(a, a));

      const Inpainting result = inpaint({values, height, width, 2}, missing, {prior, true});
      BOOST_TEST(difference(by_channel(result.mean, 2), -covariance * across * known) < 1e-10);
      const Eigen::VectorXd variances = by_channel(result.sd, 2).col(1).cwiseAbs2();
      BOOST_TEST(difference(variances / variances[0], covariance.diagonal() / covariance(0, 0)) <
                 1e-10);
    }
  }
}

BOOST_AUTO_TEST_CASE(the_default_equals_its_definition_on_every_simd_target) {
  Random random(4);
  for (const AdaptiveOracle oracle : {AdaptiveOracle{1, 9}, {7, 2}, {11, 70}, {37, 36}}) {
    const int count = oracle.height * oracle.width;
    Eigen::MatrixXd image = 9 * random_matrix(2, count, random);
    for (int p = 0; p < count; ++p)
      image(0, p) += 90 * std::tanh(p % oracle.width - 0.7 * p / oracle.width);
    std::vector<int> holes = random_nodes(count, std::min(count / 2, 150), random);
    std::ranges::sort(holes);
    Mask missing(count, 0);
    for (const int pixel : holes) missing[pixel] = 1;
    const int known = static_cast<int>(std::ranges::find(missing, 0) - missing.begin());
    for (const int pixel : holes) image.col(pixel) = image.col(known);
    image *= 255 / (image.rowwise().maxCoeff() - image.rowwise().minCoeff()).maxCoeff();
    const Eigen::MatrixXd expected = oracle.fill(image.transpose(), holes);
    const std::vector<double> values(image.data(), image.data() + image.size());
    for_each_simd_target([&] {
      const Inpainting result = inpaint({values, oracle.height, oracle.width, 2}, missing);
      BOOST_TEST(difference(by_channel(result.mean, 2), expected) < 1e-9);
    });
  }
}

BOOST_AUTO_TEST_CASE(narrow_values_and_skipped_ones_give_the_same_fill) {
  std::vector<double> grey = slanted_edge(48);
  for (double& value : grey) value = std::round(value);
  Mask band(grey.size(), 0);
  std::fill_n(band.begin() + 21 * 48, 6 * 48, 1);
  const std::vector<double> expected = inpaint({grey, 48, 48}, band).mean;
  const auto with_alpha = [&](auto alpha) {
    std::vector values(2 * grey.size(), alpha);
    for (std::size_t p = 0; p < grey.size(); ++p) values[2 * p] = band[p] != 0 ? alpha : grey[p];
    return inpaint({values, 48, 48, 1, 1}, band).mean;
  };
  BOOST_TEST(with_alpha(std::uint8_t{255}) == expected);
  BOOST_TEST(with_alpha(std::uint16_t{60000}) == expected);
  BOOST_TEST(with_alpha(NAN) == expected);
}

BOOST_AUTO_TEST_CASE(a_fill_may_overshoot_and_sds_come_only_on_request) {
  const std::vector<double> row{0, 5, 0, 0, 0, 5, 0};
  const Inpainting result =
      inpaint({row, 1, 7}, Mask{0, 0, 1, 1, 1, 0, 0}, {InpaintPrior::thin_plate});
  BOOST_TEST(difference(by_channel(result.mean, 1), Eigen::Vector3d(8, 9, 8)) < 1e-12);
  BOOST_TEST(result.sd.empty());
}

BOOST_AUTO_TEST_CASE(samples_have_the_sds_and_keep_the_colours_together) {
  std::vector<double> row;
  for (const double grey : {0, 5, 0, 0, 0, 5, 0})
    row.insert(row.end(), {2 * grey, grey, -3 * grey});
  const Inpainting result =
      inpaint({row, 1, 7, 3}, Mask{0, 0, 1, 1, 1, 0, 0}, {.sd = true, .samples = 4000, .seed = 3});
  double squares = 0;
  double discord = 0;
  for (const std::vector<double>& sample : result.samples) {
    squares += std::pow((sample[3] - result.mean[3]) / result.sd[3], 2);
    discord += std::abs(sample[3] - 2 * sample[4]) + std::abs(sample[5] + 3 * sample[4]);
  }
  BOOST_TEST(std::abs(squares / 4000 - 1) < 0.1);
  BOOST_TEST(discord / 4000 < 1e-5);
}

BOOST_AUTO_TEST_CASE(bad_arguments_are_refused) {
  const auto attempt = [](const std::vector<double>& row, const Mask& missing) {
    return refusal([&] { static_cast<void>(inpaint({row, 1, 3}, missing, {.sd = true})); });
  };
  BOOST_TEST(mentions(attempt({1, 2}, {0, 0, 1}), "but has 2 values"));
  BOOST_TEST(mentions(attempt({1, 2, 3}, {0, 1}), "the mask has 2 values"));
  BOOST_TEST(mentions(attempt({1, NAN, 3}, {0, 0, 1}), "row 0 and column 1 is not finite"));
  BOOST_TEST(mentions(attempt({1, 2, -HUGE_VAL}, {0, 0, 0}), "row 0 and column 2 is not finite"));
  BOOST_TEST(mentions(attempt({1, 2, 3}, {1, 1, 1}), "every pixel is missing"));
  BOOST_TEST(mentions(attempt({1, 2, 3}, {0, 1, 1}), "one known pixel"));
  BOOST_TEST(mentions(attempt({-1e308, 2, 1e308}, {0, 1, 0}), "overflow"));
  const std::vector<double> row{1, 2, 3};
  BOOST_TEST(mentions(
      refusal([&] { static_cast<void>(inpaint({row, 1, 3}, Mask(3), {.noise = -1})); }), "noise"));
}

BOOST_AUTO_TEST_CASE(a_hole_too_long_for_the_thin_plate_is_refused) {
  const std::vector<double> row(200'000, 1);
  Mask missing(row.size(), 1);
  missing[0] = missing[1] = 0;
  const ImageView image{row, 1, std::ssize(row)};
  BOOST_CHECK_THROW(static_cast<void>(inpaint(image, missing, {InpaintPrior::thin_plate})),
                    NotPositiveDefinite);
  BOOST_TEST(inpaint(image, missing).mean.back() == 1);
}

BOOST_AUTO_TEST_CASE(the_default_carries_an_edge_across_a_gap) {
  const std::vector<double> edge = slanted_edge(48);
  Mask band(edge.size(), 0);
  std::fill_n(band.begin() + 21 * 48, 6 * 48, 1);
  BOOST_TEST(rms_error(inpaint({edge, 48, 48}, band), edge) <
             0.5 * rms_error(inpaint({edge, 48, 48}, band, {InpaintPrior::thin_plate}), edge));
}

// Mirroring moves the patches' seams and swaps the sign of the mixed terms.
BOOST_AUTO_TEST_CASE(the_default_ignores_units_mirroring_and_threads) {
  Random random(2);
  const int side = 45;
  std::vector<double> values = slanted_edge(side);
  const Eigen::MatrixXd texture = random_matrix(side, side, random);
  for (int k = 0; k < side * side; ++k) values[k] += 5 * texture(k);
  const Mask missing = numpy_half_mask(side * side);
  const auto mirror = [&](Index p) { return p - p % side + side - 1 - p % side; };
  std::vector<double> other(values.size());
  Mask other_missing(missing.size());
  for (int p = 0; p < side * side; ++p) {
    other[mirror(p)] = 3 + 1e-4 * values[p];
    other_missing[mirror(p)] = missing[p];
  }
  const Inpainting result = inpaint({values, side, side}, missing, {.sd = true});
  const Inpainting mirrored = inpaint({other, side, side}, other_missing);
  mirrored.paste(mirrored.mean, other);
  double worst = 0;
  for (std::size_t k = 0; k < result.mean.size(); ++k)
    worst = std::max(worst, std::abs((other[mirror(result.pixels[k])] - 3) * 1e4 - result.mean[k]));
  BOOST_TEST(worst < 1e-6);
  const Inpainting serial = inpaint({values, side, side}, missing, {.sd = true}, {.threads = 1});
  BOOST_TEST((serial.mean == result.mean && serial.sd == result.sd));
}

BOOST_AUTO_TEST_CASE(denoising_lowers_the_error_and_fills_the_holes) {
  Random random(3);
  const std::vector<double> edge = slanted_edge(48);
  std::normal_distribution<double> noise(0, 10);
  std::vector<double> noisy = edge;
  for (double& value : noisy) value += noise(random);
  Mask missing(edge.size(), 0);
  missing[100] = 1;
  noisy[100] = NAN;
  const auto error = [&](InpaintPrior prior) {
    const Inpainting result = inpaint({noisy, 48, 48}, missing, {.prior = prior, .noise = 10});
    BOOST_TEST(result.pixels.size() == edge.size());
    return rms_error(result, edge);
  };
  BOOST_TEST(error(InpaintPrior::membrane) < 9);
  BOOST_TEST(error(InpaintPrior::thin_plate) < 7);
  BOOST_TEST(error(InpaintPrior::adaptive) < 4);
}

BOOST_AUTO_TEST_CASE(a_denoised_photograph_has_honest_intervals) {
  const io::Picture picture = load(GMRF_EXAMPLE_PHOTOGRAPH);
  std::vector<double> truth = samples_of<double>(picture);
  const Index height = 60;
  truth.erase(truth.begin(), truth.begin() + 100 * picture.width * 3);
  truth.resize(height * picture.width * 3);
  Random random(5);
  for (const double noise : {5, 25}) {
    std::vector<double> noisy = truth;
    for (double& value : noisy) value += std::normal_distribution<double>(0, noise)(random);
    const Inpainting result = inpaint({noisy, height, picture.width, 3}, Mask(truth.size() / 3, 0),
                                      {.sd = true, .noise = noise});
    double covered = 0;
    for (std::size_t k = 0; k < truth.size(); ++k)
      covered += std::abs(result.mean[k] - truth[k]) <= 1.96 * result.sd[k] ? 1 : 0;
    BOOST_TEST(covered / truth.size() > 0.92);
    BOOST_TEST(covered / truth.size() < 0.97);
  }
}

// The prior alone gives a clear sky too large an sd, and one scale then leaves the rest too small.
BOOST_AUTO_TEST_CASE(intervals_and_samples_are_honest_in_smooth_and_rough_parts_alike) {
  constexpr Index side = 200;
  constexpr Index horizon = 130 * side;
  constexpr Index samples = 10;
  Random random(6);
  std::vector<double> truth(side * side);
  for (Index p = 0; p < side * side; ++p) {
    truth[p] = std::normal_distribution<double>(0, p < horizon ? 0.1 : 30)(random);
  }
  const Inpainting result =
      inpaint({truth, side, side}, numpy_half_mask(side * side), {.sd = true, .samples = samples});
  const Index sky = std::ranges::lower_bound(result.pixels, horizon) - result.pixels.begin();
  for (const auto& [begin, end] : {std::pair{Index{0}, sky}, {sky, std::ssize(result.pixels)}}) {
    double covered = 0;
    double squares = 0;
    for (Index k = begin; k < end; ++k) {
      covered += std::abs(result.mean[k] - truth[result.pixels[k]]) <= 1.96 * result.sd[k] ? 1 : 0;
      for (const std::vector<double>& sample : result.samples) {
        squares += std::pow((sample[k] - result.mean[k]) / result.sd[k], 2) / samples;
      }
    }
    BOOST_TEST(std::abs(covered / (end - begin) - 0.95) < 0.04);
    BOOST_TEST(std::abs(squares / (end - begin) - 1) < 0.05);
  }
}

BOOST_AUTO_TEST_CASE(the_example_beats_scikit_image_with_honest_intervals) {
  const io::Picture picture = load(GMRF_EXAMPLE_PHOTOGRAPH);
  BOOST_TEST(gain_over_biharmonic(picture, numpy_half_mask(picture.pixels()), 32.59) > 1);
}

BOOST_AUTO_TEST_CASE(so_do_other_photographs, *boost::unit_test::precondition(has_real_data)) {
  const auto gain = [&](const std::string& name, bool has_text, double biharmonic) {
    BOOST_TEST_INFO_SCOPE(name << (has_text ? " with text" : ""));
    const io::Picture picture = load(data_path("images/" + name + ".png"));
    return gain_over_biharmonic(picture, has_text ? text_mask() : numpy_half_mask(picture.pixels()),
                                biharmonic);
  };
  BOOST_TEST(gain("camera", false, 28.42) > 0.7);
  BOOST_TEST(gain("astronaut", false, 29.28) > 2.1);
  BOOST_TEST(gain("coffee", false, 26.86) > 1.4);
  BOOST_TEST(gain("camera", true, 24.29) > 2.9);
  BOOST_TEST(gain("astronaut", true, 25.63) > 1.6);
}

BOOST_AUTO_TEST_SUITE_END()
