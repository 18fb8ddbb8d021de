#include <tiffio.h>
#include <zlib.h>
#include <cmath>

#include "common/encoded_pictures.hpp"
#include "common/files.hpp"
#include "common/pictures.hpp"
#include "gmrf/support/errors.hpp"
#include "io/pictures/picture_file.hpp"
#include "io/pictures/png.hpp"
#include "io/pictures/tiff.hpp"
#include "io/plots/heat_map.hpp"

using namespace gmrf;
using namespace gmrf::testing;

namespace {

io::Picture load(const std::string& path) { return io::read_picture(io::InputFile(path), {}); }

std::vector<int> description(const io::Picture& picture) {
  std::vector<int> all{static_cast<int>(picture.width), picture.channels(), picture.depth};
  std::ranges::copy(samples_of<int>(picture), std::back_inserter(all));
  return all;
}

struct Pictures : Folder {
  [[nodiscard]] io::Picture rewritten(const io::Picture& picture,
                                      const std::string& name = "copy.png") const {
    io::Outputs outputs;
    io::write_picture(outputs.add(path(name)), *io::format_named(name), picture);
    outputs.commit();
    return load(path(name));
  }

  void check_read_and_written(const std::string& bytes, const std::vector<int>& expected) const {
    const io::Picture picture = load(write("in.png", bytes));
    BOOST_TEST(description(picture) == expected);
    BOOST_TEST(description(rewritten(picture)) == expected);
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(pictures, Pictures)

BOOST_AUTO_TEST_CASE(depth_alpha_and_colour_space_are_kept) {
  check_read_and_written(interlaced_grey_alpha_16, {2, 2, 16, 258, 65535, 1, 0, 40000, 513, 7, 9});
  check_read_and_written(transparent_palette_1,
                         {3, 4, 8, 40, 50, 60, 255, 10, 20, 30, 0, 40, 50, 60, 255});
  check_read_and_written(grey_2_with_gamma, {3, 1, 2, 3, 0, 2});
  BOOST_TEST(
      mentions(read("copy.png"), grey_2_with_gamma.substr(grey_2_with_gamma.find("gAMA"), 12)));
}

BOOST_AUTO_TEST_CASE(damaged_files_are_refused) {
  for (std::size_t size = 4; size < grey_2_with_gamma.size(); ++size) {
    const std::string file = write("cut.png", grey_2_with_gamma.substr(0, size));
    BOOST_TEST(mentions(refusal([&] { load(file); }), "cut.png: this is not a valid PNG file"));
  }
  std::string flipped = grey_2_with_gamma;
  flipped[flipped.find("IDAT") + 7] ^= 1;
  BOOST_TEST(mentions(refusal([&] { load(write("bad.png", flipped)); }), "not a valid PNG"));
}

BOOST_AUTO_TEST_CASE(damaged_jpegs_and_tiffs_are_refused) {
  for (const std::string& whole : {progressive_turned_right, tiled_planar_big_endian_16}) {
    for (std::size_t size = 0; size < whole.size(); ++size) {
      const std::string file = write("cut", whole.substr(0, size));
      BOOST_TEST(mentions(refusal([&] { load(file); }), "cut: this is not a"), size);
    }
  }
  std::string huge = progressive_turned_right;
  huge.replace(huge.find("\xFF\xC2") + 5, 4, "\xF0\x01\xF0\x01");
  BOOST_TEST(mentions(refusal([&] { load(write("huge", huge)); }), "too short for its 61441 by"));
  BOOST_CHECK_THROW(
      static_cast<void>(io::read_picture(io::InputFile(write("fax", fax)), {.memory_limit = 4})),
      MemoryLimitExceeded);
}

BOOST_AUTO_TEST_CASE(a_tile_far_larger_than_its_picture_counts_against_the_memory_limit) {
  // Two by two bilevel pixels, in a tile of 16 by 2²⁵.
  const std::string tiff = boost::algorithm::unhex(std::string(
      "49492a000a000000789c08000001040001000000020000000101040001000000020000000301040001000000"
      "0800000006010400010000000000000042010400010000001000000043010400010000000000000244010400"
      "010000000800000045010400010000000200000000000000"));
  const io::InputFile file(write("tile.tif", tiff));
  BOOST_CHECK_THROW(static_cast<void>(io::read_picture(file, {.memory_limit = 1'000'000})),
                    MemoryLimitExceeded);
}

BOOST_AUTO_TEST_CASE(tiffs_of_other_layouts_are_read) {
  check_read_and_written(tiled_planar_big_endian_16, {2, 3, 16, 1, 3, 65535, 258, 4, 6});
  check_read_and_written(fax, {3, 3, 8, 255, 255, 255, 0, 0, 0, 255, 255, 255});
  const io::Picture alpha = load(write("in.png", interlaced_grey_alpha_16));
  BOOST_TEST(description(rewritten(alpha, "copy.tif")) == description(alpha));
  BOOST_TEST(description(rewritten(load(write("in.png", grey_2_with_gamma)), "copy.tif")) ==
             (std::vector{3, 1, 8, 255, 0, 170}));
}

BOOST_AUTO_TEST_CASE(a_photograph_is_turned_upright_once) {
  std::vector<int> expected{1, 1, 8};
  expected.insert(expected.end(), 8, 40);
  expected.insert(expected.end(), 8, 200);
  check_read_and_written(progressive_turned_right, expected);
  const io::Picture again = rewritten(load(path("in.png")), "copy.jpg");
  BOOST_TEST(description(again) == expected);
  BOOST_TEST(!again.exif.empty());
}

// The expected orders are those of Pillow's exif_transpose.
BOOST_AUTO_TEST_CASE(every_orientation_is_understood) {
  const std::vector<std::string> orders{"012345", "210543", "543210", "345012",
                                        "031425", "304152", "524130", "251403"};
  io::Picture picture{3, 2, 1, false, 8, Buffer<std::uint8_t>{'0', '1', '2', '3', '4', '5'}};
  for (unsigned char code = 1; code <= 8; ++code) {
    picture.exif = {'M', 'M', 0, 42, 0, 0, 0,    8, 0, 1, 1, 18, 0,
                    3,   0,   0, 0,  1, 0, code, 0, 0, 0, 0, 0,  0};
    const io::Picture upright = rewritten(picture);
    BOOST_TEST(std::string(upright.row(0), upright.row(upright.height)) == orders[code - 1]);
    BOOST_TEST(upright.width == (code < 5 ? 3 : 2));
  }
}

BOOST_AUTO_TEST_CASE(a_wide_colour_picture_is_turned_whole) {
  io::Picture picture{3, 300, 3, false, 16};
  picture.allocate();
  for (Index k = 0; k < 2700; ++k) picture.set(k / 3, k % 3, k);
  picture.exif = {'M', 'M', 0, 42, 0, 0, 0, 8, 0, 1, 1, 18, 0,
                  3,   0,   0, 0,  1, 0, 6, 0, 0, 0, 0, 0,  0};
  std::vector<int> clockwise;
  for (int y = 0; y < 3; ++y) {
    for (int k = 0; k < 900; ++k) clockwise.push_back(((299 - k / 3) * 3 + y) * 3 + k % 3);
  }
  BOOST_TEST(samples_of<int>(rewritten(picture)) == clockwise);
}

BOOST_AUTO_TEST_CASE(a_colour_profile_passes_through_every_format) {
  // A header that libpng accepts, no tags, and bytes enough for two of JPEG's markers.
  std::string profile(70000, 0);
  for (std::size_t k = 132; k < profile.size(); ++k) profile[k] = static_cast<char>(k * k % 251);
  profile.replace(1, 3, "\x01\x11\x70").replace(12, 12, "mntrGRAYXYZ ").replace(36, 4, "acsp");
  io::Picture picture{1, 1, 1, false, 8, Buffer<std::uint8_t>{7}};
  picture.profile.assign(profile.begin(), profile.end());
  for (const char* name : {"copy.png", "copy.jpg", "copy.tif"})
    BOOST_TEST((rewritten(picture, name).profile == picture.profile), name);
}

BOOST_AUTO_TEST_CASE(a_scan_keeps_its_resolution_through_every_format) {
  io::Picture picture{1, 1, 1, false, 8, Buffer<std::uint8_t>{7}};
  BOOST_TEST(!rewritten(picture, "plain.tif").resolution.is_usable());
  picture.resolution = {600, 300, true};
  for (const char* name : {"copy.jpg", "copy.tif", "copy.png"}) picture = rewritten(picture, name);
  BOOST_TEST(picture.resolution.has_unit);
  BOOST_TEST(std::abs(picture.resolution.y - 300) < 0.01);
  // 23,622 and 11,811 pixels to the metre.
  BOOST_TEST(mentions(read("copy.png"), {"pHYs\0\0\x5C\x46\0\0\x2E\x23\x01", 13}));
}

BOOST_AUTO_TEST_CASE(sizes_are_checked_before_allocating) {
  std::string huge = grey_2_with_gamma;
  const std::size_t header = huge.find("IHDR");
  huge[header + 5] = huge[header + 9] = 15;
  const uLong checksum = crc32(0, reinterpret_cast<const Bytef*>(&huge[header]), 17);
  for (int k = 0; k < 4; ++k) huge[header + 17 + k] = static_cast<char>(checksum >> (24 - 8 * k));
  BOOST_TEST(mentions(refusal([&] { load(write("huge.png", huge)); }),
                      "too short for its 983043 by 983041 pixels"));
  const io::InputFile small(write("small.png", grey_2_with_gamma));
  BOOST_CHECK_THROW(static_cast<void>(io::read_png(small, {.memory_limit = 2})),
                    MemoryLimitExceeded);
}

BOOST_AUTO_TEST_CASE(pngsuite_is_read_and_written, *boost::unit_test::precondition(has_real_data)) {
  int twins = 0;
  for (const auto& entry : std::filesystem::directory_iterator(data_path("images/pngsuite"))) {
    if (entry.path().extension() != ".png") continue;
    std::string name = entry.path().filename();
    const io::Picture picture = load(entry.path());
    BOOST_TEST(description(rewritten(picture)) == description(picture), name);
    // A name gives the interlacing, the colour type and the depth: basi2c16.
    if (name[4] != '3' && name[0] != 't')
      BOOST_TEST(picture.depth == std::stoi(name.substr(6, 2)), name);
    if (name[3] != 'i' || name.starts_with("bg")) continue;
    name[3] = 'n';
    BOOST_TEST(description(load(entry.path().parent_path() / name)) == description(picture), name);
    ++twins;
  }
  BOOST_TEST(twins == 33);
}

BOOST_AUTO_TEST_CASE(a_tiff_holds_the_floats_exactly) {
  const io::Picture picture{1, 2, 3, false, 32, Buffer<float>{0, 0.1F, 1e-20F, 3, 65535.5F, 1e20F}};
  io::Outputs outputs;
  io::write_tiff(outputs.add(path("sd.tif")), picture);
  outputs.commit();
  const std::unique_ptr<TIFF, void (*)(TIFF*)> tiff(TIFFOpen(path("sd.tif").c_str(), "r"),
                                                    TIFFClose);
  BOOST_REQUIRE(tiff != nullptr);
  std::uint16_t format = 0;
  TIFFGetField(tiff.get(), TIFFTAG_SAMPLEFORMAT, &format);
  BOOST_TEST(format == SAMPLEFORMAT_IEEEFP);
  BOOST_REQUIRE(TIFFScanlineSize(tiff.get()) == 3 * sizeof(float));
  std::vector<float> values(6);
  for (std::uint32_t y = 0; y < 2; ++y) TIFFReadScanline(tiff.get(), &values[3 * y], y, 0);
  BOOST_TEST(values == samples_of<float>(picture));
}

BOOST_AUTO_TEST_CASE(a_heat_map_gets_lighter_with_the_value_at_any_scale) {
  for (const float unit : {1e-9F, 0.03F, 1.0F, 7e8F}) {
    io::Raster raster{21, 1, 1, {}};
    for (int x = 0; x < 21; ++x) raster.values.push_back(x * unit);
    const io::Picture picture = io::heat_map(raster);
    const auto lightness = [&](Index x) {
      return 0.3 * picture.at(x, 0) + 0.6 * picture.at(x, 1) + 0.1 * picture.at(x, 2);
    };
    BOOST_TEST(lightness(0) == 0);
    for (Index x = 1; x < 21; ++x) BOOST_TEST(lightness(x) > lightness(x - 1));
  }
}

BOOST_AUTO_TEST_CASE(a_signed_heat_map_spans_its_scale_and_leaves_gaps_white) {
  const io::Picture picture = io::heat_map({3, 1, 1, {-20, NAN, 30}}, -20, 30, "mean at time -1.5");
  const auto brightness = [&](Index x) {
    return picture.at(x, 0) + picture.at(x, 1) + picture.at(x, 2);
  };
  BOOST_TEST(brightness(0) == 0);
  BOOST_TEST(brightness(1) == 3 * 255);
  BOOST_TEST(brightness(2) == 255 + 250 + 190);
}

BOOST_AUTO_TEST_SUITE_END()
