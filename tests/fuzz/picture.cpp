// The codecs are other people's; what is tried is how their sizes and rows become a Picture.
#include <zlib.h>

#include <array>

#include "common/encoded_pictures.hpp"
#include "harness.hpp"
#include "io/pictures/picture_file.hpp"

namespace gmrf::fuzz {
namespace {

/// An uncompressed TIFF of 3 by 2 pixels, in which a changed tag changes the layout.
std::string plain_tiff(int bits, int channels, int photometric, int sample_format) {
  const int bytes = 6 * channels * bits / 8;
  std::vector<std::array<int, 2>> tags{
      {256, 3},        {257, 2}, {258, bits},  {259, 1}, {262, photometric},  {273, 8}, {274, 6},
      {277, channels}, {278, 2}, {279, bytes}, {284, 1}, {339, sample_format}};
  if (channels % 2 == 0) tags.insert(tags.end() - 1, {338, 2});  // The last channel is alpha.
  std::string file = "II";
  const auto put = [&](std::initializer_list<int> words) {
    for (const int word : words) file += {static_cast<char>(word), static_cast<char>(word >> 8)};
  };
  put({42, 8 + bytes, 0});
  file.append(bytes, '?');
  put({static_cast<int>(tags.size())});
  for (const auto& [tag, value] : tags) put({tag, 3, 1, 0, value, 0});
  put({0, 0});
  return file;
}

/// Without this, libpng would refuse nearly every changed file at its first checksum.
void mend_checksums(io::Bytes& png) {
  constexpr std::size_t framing = 12;  // A chunk's length, name and checksum.
  for (std::size_t at = 8; at + framing <= png.size();) {
    std::size_t length = 0;
    for (std::size_t k = 0; k < 4; ++k) length = length << 8 | png[at + k];
    if (length > png.size() - at - framing) return;
    const uLong sum = crc32(0, &png[at + 4], length + 4);
    at += length + framing;
    for (std::size_t k = 0; k < 4; ++k) png[at - 1 - k] = sum >> (8 * k);
  }
}

}  // namespace

std::vector<std::string> seeds() {
  using namespace testing;
  return {interlaced_grey_alpha_16, transparent_palette_1,      grey_2_with_gamma,
          progressive_turned_right, tiled_planar_big_endian_16, fax,
          plain_tiff(8, 4, 2, 1),   plain_tiff(16, 2, 1, 1),    plain_tiff(32, 1, 1, 3)};
}

void read(std::string_view bytes) {
  io::Bytes mended(bytes.begin(), bytes.end());
  if (bytes.starts_with("\x89PNG")) mend_checksums(mended);
  const io::InputFile file("input", {reinterpret_cast<const char*>(mended.data()), mended.size()});
  if (io::is_raster(file)) file.refuse("this is for GDAL");
  const io::Picture picture = io::read_picture(file, options);
  expect(picture.pixels() > 0);
  expect(std::visit([](const auto& all) { return std::ssize(all); }, picture.samples) ==
         picture.pixels() * picture.channels());
  io::require_format_holds("output", *io::format_of(file), picture);
  io::OutputFile output("/dev/null");
  io::write_picture(output, *io::format_of(file), picture);
}

}  // namespace gmrf::fuzz
