#include <tiffio.h>
#include <zlib.h>
#include <cmath>

#include <boost/algorithm/hex.hpp>

#include "common/files.hpp"
#include "gmrf/support/errors.hpp"
#include "io/heat_map.hpp"
#include "io/png.hpp"
#include "io/tiff.hpp"

using namespace gmrf;
using namespace gmrf::testing;

namespace {

// Encoded by PyPNG, which shares no code with libpng.
const std::string interlaced_grey_alpha_16 = boost::algorithm::unhex(std::string(
    "89504e470d0a1a0a0000000d4948445200000002000000021004000001ff28297a0000001b49444154789c63"
    "6064faff9f8181918181618e031323033b032700260302f245c7b2ad0000000049454e44ae426082"));
const std::string transparent_palette_1 = boost::algorithm::unhex(std::string(
    "89504e470d0a1a0a0000000d4948445200000003000000010103000000212e86f700000006504c54450a141e"
    "28323cd51bb4e90000000174524e530040e6d8660000000a49444154789c6358000000a200a1dc8db1cc0000"
    "000049454e44ae426082"));
const std::string grey_2_with_gamma = boost::algorithm::unhex(std::string(
    "89504e470d0a1a0a0000000d4948445200000003000000010200000000743b53c90000000467414d410000c3"
    "500099b5340000000a49444154789c6338010000ca00c999ca5d7e0000000049454e44ae426082"));

io::Picture load(const std::string& path) { return io::read_png(io::InputFile(path), {}); }

std::vector<int> description(const io::Picture& picture) {
  std::vector<int> all{static_cast<int>(picture.width), picture.channels(), picture.depth};
  all.insert(all.end(), picture.samples.begin(), picture.samples.end());
  return all;
}

struct Pictures : Folder {
  [[nodiscard]] io::Picture rewritten(const io::Picture& picture) const {
    io::Outputs outputs;
    io::write_png(outputs.add(path("copy.png")), picture);
    outputs.commit();
    return load(path("copy.png"));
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
  for (std::size_t size = 0; size < grey_2_with_gamma.size(); ++size) {
    const std::string file = write("cut.png", grey_2_with_gamma.substr(0, size));
    BOOST_TEST(mentions(refusal([&] { load(file); }), "cut.png: this is not a valid PNG file"));
  }
  std::string flipped = grey_2_with_gamma;
  flipped[flipped.find("IDAT") + 7] ^= 1;
  BOOST_TEST(mentions(refusal([&] { load(write("bad.png", flipped)); }), "not a valid PNG"));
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
  BOOST_CHECK_THROW(static_cast<void>(io::read_png(small, {.memory_limit = 4})),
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
  const io::Raster raster{1, 2, 3, {0, 0.1F, 1e-20F, 3, 65535.5F, 1e20F}};
  io::Outputs outputs;
  io::write_tiff(outputs.add(path("sd.tif")), raster);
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
  BOOST_TEST(values == raster.values);
}

BOOST_AUTO_TEST_CASE(a_heat_map_gets_lighter_with_the_value_at_any_scale) {
  for (const float unit : {1e-9F, 0.03F, 1.0F, 7e8F}) {
    io::Raster raster{21, 1, 1, {}};
    for (int x = 0; x < 21; ++x) raster.values.push_back(x * unit);
    const io::Picture picture = io::heat_map(raster);
    const auto lightness = [&](Index x) {
      return 0.3 * picture.pixel(x)[0] + 0.6 * picture.pixel(x)[1] + 0.1 * picture.pixel(x)[2];
    };
    BOOST_TEST(lightness(0) == 0);
    for (Index x = 1; x < 21; ++x) BOOST_TEST(lightness(x) > lightness(x - 1));
  }
}

BOOST_AUTO_TEST_CASE(a_signed_heat_map_spans_its_scale_and_leaves_gaps_white) {
  const io::Picture picture = io::heat_map({3, 1, 1, {-20, NAN, 30}}, -20, 30, "mean at time -1.5");
  const auto brightness = [&](Index x) {
    return picture.pixel(x)[0] + picture.pixel(x)[1] + picture.pixel(x)[2];
  };
  BOOST_TEST(brightness(0) == 0);
  BOOST_TEST(brightness(1) == 3 * 255);
  BOOST_TEST(brightness(2) == 255 + 250 + 190);
}

BOOST_AUTO_TEST_SUITE_END()
