#include "gmrf/workflows/inpaint.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "common/files.hpp"
#include "common/random_fields.hpp"
#include "io/png.hpp"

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

double psnr_of_thin_plate(const io::Picture& picture, const Mask& missing) {
  const std::vector<double> truth(picture.samples.begin(), picture.samples.end());
  const Inpainting result =
      inpaint({truth, picture.height, picture.width, picture.colours}, missing);
  std::vector<double> filled = truth;
  result.paste(result.mean, filled);
  double sum = 0;
  for (std::size_t k = 0; k < truth.size(); ++k)
    sum += std::pow(std::clamp(filled[k], 0.0, 255.0) - truth[k], 2);
  return 10 * std::log10(255.0 * 255.0 * result.mean.size() / sum);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(inpainting)

BOOST_AUTO_TEST_CASE(means_and_sds_equal_the_dense_formulas) {
  Random random(1);
  for (const InpaintPrior prior : {InpaintPrior::membrane, InpaintPrior::thin_plate}) {
    for (const auto& [height, width] : {std::pair{1, 9}, {9, 1}, {2, 2}, {3, 4}, {4, 5}, {8, 11}}) {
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
      const Eigen::MatrixXd schur =
          precision(b, b).eval() - across.transpose() * covariance * across;
      const Eigen::MatrixXd scale = known.transpose() * schur * known / (b.size() - 1.0);

      const Inpainting result = inpaint({values, height, width, 2}, missing, {prior, true});
      BOOST_TEST(difference(by_channel(result.mean, 2), -covariance * across * known) < 1e-10);
      BOOST_TEST(difference(by_channel(result.sd, 2).cwiseAbs2(),
                            covariance.diagonal() * scale.diagonal().transpose()) < 1e-10);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_fill_may_overshoot_and_sds_come_only_on_request) {
  const std::vector<double> row{0, 5, 0, 0, 0, 5, 0};
  const Inpainting result = inpaint({row, 1, 7}, Mask{0, 0, 1, 1, 1, 0, 0});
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
  BOOST_TEST(mentions(attempt({1, 2, 3}, {1, 1, 1}), "every pixel is missing"));
  BOOST_TEST(mentions(attempt({1, 2, 3}, {0, 1, 1}), "one known pixel"));
}

// The expected figures are those of scikit-image's inpaint_biharmonic.
BOOST_AUTO_TEST_CASE(the_thin_plate_matches_scikit_image_on_the_example) {
  const io::Picture picture = load(GMRF_EXAMPLE_PHOTOGRAPH);
  const double psnr = psnr_of_thin_plate(picture, numpy_half_mask(picture.pixels()));
  BOOST_TEST(std::abs(psnr - 32.59) < 0.05, "it gives " << psnr);
}

BOOST_AUTO_TEST_CASE(the_thin_plate_matches_scikit_image_on_other_photographs,
                     *boost::unit_test::precondition(has_real_data)) {
  Mask text;
  for (const auto sample : load(data_path("images/text_mask_inverted.png")).samples)
    text.push_back(sample == 0 ? 1 : 0);
  const auto check = [&](const std::string& name, bool has_text, double expected) {
    const io::Picture picture = load(data_path("images/" + name + ".png"));
    const double psnr =
        psnr_of_thin_plate(picture, has_text ? text : numpy_half_mask(picture.pixels()));
    BOOST_TEST(std::abs(psnr - expected) < 0.05, name << " gives " << psnr << " for " << expected);
  };
  check("camera", false, 28.42);
  check("astronaut", false, 29.28);
  check("coffee", false, 26.86);
  check("camera", true, 24.29);
  check("astronaut", true, 25.63);
}

BOOST_AUTO_TEST_SUITE_END()
