// libpng's error callbacks must not return; here they throw.
#include "io/pictures/png.hpp"

#include <png.h>
#include <zlib.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <stdexcept>
#include "support/format.hpp"

namespace gmrf::io {
namespace {

/// The chunks that say how to show the samples, and that stay true when some samples change.
constexpr char carried_chunks[] = "gAMA\0cHRM\0sRGB\0cICP";
constexpr int chunk_name_bytes = 5;

/// Deflate cannot shrink data more than this, so a file's size bounds its honest dimensions.
constexpr double greatest_compression = 1032;

constexpr double metres_per_inch = centimetres_per_inch / 100;

void carry_chunks(png_structp png) {
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS,
                              reinterpret_cast<png_const_bytep>(carried_chunks),
                              sizeof(carried_chunks) / chunk_name_bytes);
  // libpng would drop the sRGB profile that most cameras and editors embed, as "known incorrect".
  png_set_option(png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
}

/// Has libpng exchange each sample as one byte, or as two in the machine's order.
void use_whole_samples(png_structp png) {
  png_set_packing(png);
  if constexpr (std::endian::native == std::endian::little) png_set_swap(png);
}

void ignore_warning(png_structp /*png*/, png_const_charp /*message*/) {}

class PngReader {
 public:
  explicit PngReader(const InputFile& file) : file_(file), rest_(file.bytes()) {
    png_set_read_fn(png, this, [](png_structp source, png_bytep out, std::size_t size) {
      std::string_view& rest = static_cast<PngReader*>(png_get_io_ptr(source))->rest_;
      if (size > rest.size()) png_error(source, "it ends too soon");
      std::memcpy(out, rest.data(), size);
      rest.remove_prefix(size);
    });
  }
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png, &info, nullptr); }

  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, this, refuse, ignore_warning);
  png_infop info = png_create_info_struct(png);

 private:
  static void refuse(png_structp source, png_const_charp message) {
    static_cast<PngReader*>(png_get_error_ptr(source))
        ->file_.refuse(std::string("this is not a valid PNG file: ") + message);
  }

  const InputFile& file_;
  std::string_view rest_;
};

class Writer {
 public:
  explicit Writer(OutputFile& file) {
    const auto write = [](png_structp sink, png_bytep data, std::size_t size) {
      static_cast<OutputFile*>(png_get_io_ptr(sink))->write({reinterpret_cast<char*>(data), size});
    };
    png_set_write_fn(png, &file, write, [](png_structp /*sink*/) {});
  }
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer() { png_destroy_write_struct(&png, &info); }

  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, fail, ignore_warning);
  png_infop info = png_create_info_struct(png);

 private:
  static void fail(png_structp /*sink*/, png_const_charp message) {
    throw std::runtime_error(std::string("cannot encode a PNG file: ") + message);
  }
};

/// Reads up to the first pixel. A palette or a transparent colour is expanded.
Picture read_header(png_structp png, png_infop info) {
  carry_chunks(png);
  png_read_info(png, info);
  Picture picture;
  picture.width = png_get_image_width(png, info);
  picture.height = png_get_image_height(png, info);
  picture.depth = png_get_bit_depth(png, info);
  if (png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE ||
      png_get_valid(png, info, PNG_INFO_tRNS) != 0) {
    png_set_expand(png);
    picture.depth = std::max(picture.depth, 8);
  }
  use_whole_samples(png);
  png_unknown_chunkp chunks = nullptr;
  const int count = png_get_unknown_chunks(png, info, &chunks);
  for (int k = 0; k < count; ++k) {
    picture.chunks.push_back({reinterpret_cast<const char*>(chunks[k].name),
                              {chunks[k].data, chunks[k].data + chunks[k].size}});
  }
  return picture;
}

void read_metadata(png_structp png, png_infop info, Picture& picture) {
  png_charp name = nullptr;
  int compression = 0;
  png_bytep data = nullptr;
  png_uint_32 size = 0;
  if (png_get_iCCP(png, info, &name, &compression, &data, &size) != 0) {
    picture.profile.assign(data, data + size);
  }
  if (png_get_eXIf_1(png, info, &size, &data) != 0) picture.exif.assign(data, data + size);
  png_uint_32 x = 0;
  png_uint_32 y = 0;
  if (int unit = 0; png_get_pHYs(png, info, &x, &y, &unit) != 0) {
    const double scale = unit == PNG_RESOLUTION_METER ? metres_per_inch : 1;
    picture.resolution = {scale * x, scale * y, unit == PNG_RESOLUTION_METER};
  }
}

void write_metadata(png_structp png, png_infop info, const Picture& picture) {
  png_set_benign_errors(png, 1);  // A profile that does not suit the picture is left out.
  if (!picture.profile.empty()) {
    png_set_iCCP(png, info, "ICC profile", PNG_COMPRESSION_TYPE_BASE, picture.profile.data(),
                 picture.profile.size());
  }
  if (const auto& [x, y, has_unit] = picture.resolution; picture.resolution.is_usable()) {
    const double scale = has_unit ? metres_per_inch : 1;
    png_set_pHYs(png, info, std::lround(x / scale), std::lround(y / scale),
                 has_unit ? PNG_RESOLUTION_METER : PNG_RESOLUTION_UNKNOWN);
  }
  if (!picture.exif.empty()) {
    png_set_eXIf_1(png, info, picture.exif.size(), const_cast<png_bytep>(picture.exif.data()));
  }
}

void write_header(png_structp png, png_infop info, const Picture& picture) {
  const int type = (picture.colours == 3 ? PNG_COLOR_MASK_COLOR : 0) |
                   (picture.has_alpha ? PNG_COLOR_MASK_ALPHA : 0);
  png_set_IHDR(png, info, picture.width, picture.height, picture.depth, type, PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  carry_chunks(png);
  for (const Picture::Chunk& carried : picture.chunks) {
    png_unknown_chunk chunk{
        {}, const_cast<png_bytep>(carried.data.data()), carried.data.size(), PNG_HAVE_IHDR};
    carried.name.copy(reinterpret_cast<char*>(chunk.name), chunk_name_bytes - 1);
    png_set_unknown_chunks(png, info, &chunk, 1);
  }
  write_metadata(png, info, picture);
  png_write_info(png, info);
}

}  // namespace

Picture read_png(const InputFile& file, const Options& options) {
  PngReader reader(file);
  png_structp png = reader.png;
  Picture picture = read_header(png, reader.info);
  const std::string shape = picture.shape();
  const double stored_bytes =
      static_cast<double>(png_get_rowbytes(png, reader.info)) * picture.height;
  if (stored_bytes > greatest_compression * file.bytes().size()) {
    file.refuse(formatted("the file is too short for its {} pixels", shape));
  }
  png_set_interlace_handling(png);
  png_read_update_info(png, reader.info);
  const int type = png_get_color_type(png, reader.info);
  picture.colours = (type & PNG_COLOR_MASK_COLOR) != 0 ? 3 : 1;
  picture.has_alpha = (type & PNG_COLOR_MASK_ALPHA) != 0;

  require_memory(formatted("reading the {} pixels of {}", shape, file.name()),
                 1.0 * picture.row_bytes() * picture.height, options);
  picture.allocate();
  std::vector<png_bytep> rows(picture.height);
  for (Index y = 0; y < picture.height; ++y) rows[y] = picture.row(y);
  png_read_image(png, rows.data());
  png_read_end(png, reader.info);
  read_metadata(png, reader.info, picture);
  return picture;
}

void write_png(OutputFile& file, const Picture& picture) {
  Writer writer(file);
  png_structp png = writer.png;
  // On photographs this is several times faster than libpng's default, at nearly the same size.
  png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_PAETH);
  png_set_compression_strategy(png, Z_RLE);
  write_header(png, writer.info, picture);
  use_whole_samples(png);
  for (Index y = 0; y < picture.height; ++y) png_write_row(png, picture.row(y));
  png_write_end(png, nullptr);
}

}  // namespace gmrf::io
