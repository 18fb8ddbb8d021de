// libjpeg's error callbacks must not return; here they throw.
#include "io/pictures/jpeg.hpp"

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <stdexcept>

// jpeglib.h needs <cstdio> before it.
#include <jpeglib.h>

#include <jerror.h>
#include "support/format.hpp"

namespace gmrf::io {
namespace {

constexpr int exif_marker = JPEG_APP0 + 1;
constexpr int profile_marker = JPEG_APP0 + 2;
constexpr std::size_t longest_marker = 65533;

/// JFIF's codes for the unit of resolution.
enum Unit : UINT8 { none, inch, centimetre };

/// High enough that a photograph's second compression cannot be seen.
constexpr int quality = 95;

constexpr std::size_t output_block_bytes = 1 << 16;

std::string message_of(j_common_ptr codec) {
  char text[JMSG_LENGTH_MAX];
  codec->err->format_message(codec, text);
  return text;
}

struct Decoder : jpeg_decompress_struct {
  explicit Decoder(const InputFile& file) : jpeg_decompress_struct{} {
    err = jpeg_std_error(&errors);
    client_data = const_cast<InputFile*>(&file);
    errors.error_exit = [](j_common_ptr codec) {
      static_cast<InputFile*>(codec->client_data)
          ->refuse("this is not a valid JPEG file: " + message_of(codec));
    };
    // After most warnings libjpeg makes up the pixels that it cannot decode.
    errors.emit_message = [](j_common_ptr codec, int level) {
      const int code = codec->err->msg_code;
      const bool is_harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR ||
                               code == JWRN_NOT_SEQUENTIAL || code == JWRN_BOGUS_ICC;
      if (level < 0 && !is_harmless) codec->err->error_exit(codec);
    };
    jpeg_create_decompress(this);
  }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() { jpeg_destroy_decompress(this); }

  jpeg_error_mgr errors{};
};

struct Encoder : jpeg_compress_struct {
  explicit Encoder(OutputFile& output) : jpeg_compress_struct{}, file(output) {
    err = jpeg_std_error(&errors);
    errors.error_exit = [](j_common_ptr codec) {
      throw std::runtime_error("cannot encode a JPEG file: " + message_of(codec));
    };
    jpeg_create_compress(this);
    dest = &sink;
    sink.init_destination = [](j_compress_ptr codec) { static_cast<Encoder*>(codec)->flush(0); };
    sink.empty_output_buffer = [](j_compress_ptr codec) -> boolean {
      static_cast<Encoder*>(codec)->flush(output_block_bytes);
      return TRUE;
    };
    sink.term_destination = [](j_compress_ptr codec) {
      static_cast<Encoder*>(codec)->flush(output_block_bytes - codec->dest->free_in_buffer);
    };
  }
  Encoder(const Encoder&) = delete;
  Encoder& operator=(const Encoder&) = delete;
  ~Encoder() { jpeg_destroy_compress(this); }

  void flush(std::size_t bytes) {
    file.write({reinterpret_cast<const char*>(block.data()), bytes});
    sink.next_output_byte = block.data();
    sink.free_in_buffer = block.size();
  }

  OutputFile& file;
  Bytes block = Bytes(output_block_bytes);
  jpeg_error_mgr errors{};
  jpeg_destination_mgr sink{};
};

void read_metadata(Decoder& decoder, Picture& picture) {
  const double scale = decoder.density_unit == centimetre ? centimetres_per_inch : 1;
  picture.resolution = {scale * decoder.X_density, scale * decoder.Y_density,
                        decoder.density_unit != none};
  JOCTET* profile = nullptr;
  unsigned size = 0;
  if (jpeg_read_icc_profile(&decoder, &profile, &size) == TRUE) {
    const std::unique_ptr<JOCTET, void (*)(void*)> owner(profile, std::free);
    picture.profile.assign(profile, profile + size);
  }
  for (auto* marker = decoder.marker_list; marker != nullptr; marker = marker->next) {
    const std::string_view data(reinterpret_cast<char*>(marker->data), marker->data_length);
    if (marker->marker != exif_marker || !data.starts_with(exif_prefix)) continue;
    picture.exif.assign(data.begin() + exif_prefix.size(), data.end());
    return;
  }
}

void write_metadata(Encoder& encoder, const Picture& picture) {
  Bytes exif(exif_prefix.size() + picture.exif.size());
  std::ranges::copy(picture.exif, std::ranges::copy(exif_prefix, exif.begin()).out);
  if (!picture.exif.empty() && exif.size() <= longest_marker) {
    jpeg_write_marker(&encoder, exif_marker, exif.data(), exif.size());
  }
  if (!picture.profile.empty()) {
    jpeg_write_icc_profile(&encoder, picture.profile.data(), picture.profile.size());
  }
}

}  // namespace

Picture read_jpeg(const InputFile& file, const Options& options) {
  Decoder decoder(file);
  jpeg_mem_src(&decoder, reinterpret_cast<const unsigned char*>(file.bytes().data()),
               file.bytes().size());
  jpeg_save_markers(&decoder, exif_marker, longest_marker);
  jpeg_save_markers(&decoder, profile_marker, longest_marker);
  jpeg_read_header(&decoder, TRUE);
  if (decoder.out_color_space != JCS_GRAYSCALE && decoder.out_color_space != JCS_RGB) {
    file.refuse("the JPEG is neither grey nor RGB; convert it from CMYK first");
  }
  Picture picture;
  picture.width = decoder.image_width;
  picture.height = decoder.image_height;
  picture.colours = decoder.num_components;
  // Huffman codes spend at least a bit on each block of 8 × 8.
  if (decoder.arith_code == FALSE && picture.pixels() / DCTSIZE2 > 8 * std::ssize(file.bytes())) {
    file.refuse(formatted("the file is too short for its {} pixels", picture.shape()));
  }
  // A progressive file's coefficients take two bytes for each sample.
  require_memory(formatted("reading the {} pixels of {}", picture.shape(), file.name()),
                 3.0 * picture.pixels() * picture.colours, options);
  read_metadata(decoder, picture);

  jpeg_start_decompress(&decoder);
  picture.allocate();
  for (Index y = 0; y < picture.height; ++y) {
    JSAMPROW row = picture.row(y);
    jpeg_read_scanlines(&decoder, &row, 1);
  }
  jpeg_finish_decompress(&decoder);
  return picture;
}

void write_jpeg(OutputFile& file, const Picture& picture) {
  Encoder encoder(file);
  encoder.image_width = picture.width;
  encoder.image_height = picture.height;
  encoder.input_components = picture.colours;
  encoder.in_color_space = picture.colours == 3 ? JCS_RGB : JCS_GRAYSCALE;
  jpeg_set_defaults(&encoder);
  jpeg_set_quality(&encoder, quality, TRUE);
  encoder.comp_info[0].h_samp_factor = encoder.comp_info[0].v_samp_factor = 1;  // Full chroma.
  if (picture.resolution.is_usable()) {
    encoder.X_density = std::lround(picture.resolution.x);
    encoder.Y_density = std::lround(picture.resolution.y);
    encoder.density_unit = picture.resolution.has_unit ? inch : none;
  }
  jpeg_start_compress(&encoder, TRUE);
  write_metadata(encoder, picture);
  for (Index y = 0; y < picture.height; ++y) {
    auto* row = const_cast<JSAMPROW>(picture.row(y));
    jpeg_write_scanlines(&encoder, &row, 1);
  }
  jpeg_finish_compress(&encoder);
}

}  // namespace gmrf::io
