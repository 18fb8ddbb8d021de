#include "io/pictures/tiff.hpp"

#include <tiffio.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <tiffio.hxx>
#include "support/format.hpp"

namespace gmrf::io {
namespace {

/// GeoTIFF's pixel scale, tie points, transformation and keys, and GDAL's no-data value.
constexpr std::uint32_t raster_tags[] = {33550, 33922, 34264, 34735, 42113};

using Handle = std::unique_ptr<TIFF, void (*)(TIFF*)>;

/// libtiff's handlers are global, and its calls report only that they failed.
thread_local std::string last_error;

void keep_errors() {
  [[maybe_unused]] static const bool is_done = [] {
    TIFFSetWarningHandler(nullptr);
    TIFFSetErrorHandler([](const char* /*module*/, const char* format, va_list arguments) {
      char text[256];
      std::vsnprintf(text, sizeof text, format, arguments);
      last_error = text;
    });
    return true;
  }();
  last_error = "its sizes or offsets are impossible";  // Some failures have no message.
}

class TiffReader {
 public:
  explicit TiffReader(const InputFile& file) : file_(file), stream_(std::string(file.bytes())) {
    keep_errors();
    tiff_.reset(TIFFStreamOpen("TIFF", &stream_));
    require(tiff_ != nullptr);
  }

  [[nodiscard]] bool is_raster() const {
    const auto has = [&](std::uint32_t tag) {
      return TIFFFindField(tiff_.get(), tag, TIFF_ANY) != nullptr;
    };
    const bool is_picture = get(TIFFTAG_SAMPLEFORMAT) == SAMPLEFORMAT_UINT
                                ? get(TIFFTAG_BITSPERSAMPLE) <= 16
                                : is_float();
    const bool has_bands =
        is_direct() && get(TIFFTAG_SAMPLESPERPIXEL) != colours() + (alpha_kind() != 0 ? 1 : 0);
    return std::ranges::any_of(raster_tags, has) || !is_picture || has_bands;
  }

  /// It leaves the reader at the last.
  [[nodiscard]] int count_pages() {
    int pages = 1;
    while (TIFFReadDirectory(tiff_.get()) == 1) {
      const auto kind = get<std::uint32_t>(TIFFTAG_SUBFILETYPE);
      if ((kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0) ++pages;
    }
    return pages;
  }

  [[nodiscard]] Picture read(const Options& options) {
    if (get(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_SEPARATED) {
      file_.refuse("the TIFF is neither grey nor RGB; convert it from CMYK first");
    }
    const int depth = get(TIFFTAG_BITSPERSAMPLE);
    const bool is_kept = is_direct() && (depth == 8 || depth == 16 || is_float());
    if (!is_kept && depth > 8) file_.refuse("this kind of TIFF is read only up to 8 bits");
    Picture picture = describe();
    picture.depth = is_kept ? depth : 8;
    picture.colours = is_kept ? colours() : 3;
    picture.is_premultiplied = is_kept ? alpha_kind() == EXTRASAMPLE_ASSOCALPHA : picture.has_alpha;
    // A conversion needs four bytes more for each pixel.
    const double pixel_bytes = picture.channels() * picture.sample_bytes() + (is_kept ? 0 : 4);
    require_memory(formatted("reading the {} pixels of {}", picture.shape(), file_.name()),
                   pixel_bytes * picture.width * picture.height, options);
    picture.allocate();
    if (is_kept) {
      std::visit([&](auto& all) { read_blocks(picture, all.data(), options); }, picture.samples);
    } else {
      read_converted(picture, options);
    }
    return picture;
  }

 private:
  void require(bool succeeded) const {
    if (!succeeded) file_.refuse("this is not a valid TIFF file: " + last_error);
  }

  template <class Field = std::uint16_t>
  [[nodiscard]] Field get(std::uint32_t tag) const {
    Field value = 0;
    TIFFGetFieldDefaulted(tiff_.get(), tag, &value);
    return value;
  }

  [[nodiscard]] bool is_float() const {
    return get(TIFFTAG_SAMPLEFORMAT) == SAMPLEFORMAT_IEEEFP && get(TIFFTAG_BITSPERSAMPLE) == 32;
  }
  [[nodiscard]] int colours() const { return get(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_RGB ? 3 : 1; }
  [[nodiscard]] bool is_direct() const {
    return colours() == 3 || get(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_MINISBLACK;
  }

  /// An EXTRASAMPLE code, which is 0 without alpha.
  [[nodiscard]] int alpha_kind() const {
    std::uint16_t count = 0;
    std::uint16_t* kinds = nullptr;
    TIFFGetField(tiff_.get(), TIFFTAG_EXTRASAMPLES, &count, &kinds);
    return count == 1 ? kinds[0] : 0;
  }

  [[nodiscard]] Picture describe() const {
    Picture picture;
    picture.width = get<std::uint32_t>(TIFFTAG_IMAGEWIDTH);
    picture.height = get<std::uint32_t>(TIFFTAG_IMAGELENGTH);
    picture.has_alpha = alpha_kind() != 0;
    picture.orientation = get(TIFFTAG_ORIENTATION);
    const int unit = get(TIFFTAG_RESOLUTIONUNIT);
    const double scale = unit == RESUNIT_CENTIMETER ? centimetres_per_inch : 1;
    picture.resolution = {scale * get<float>(TIFFTAG_XRESOLUTION),
                          scale * get<float>(TIFFTAG_YRESOLUTION), unit != RESUNIT_NONE};
    std::uint32_t size = 0;
    unsigned char* profile = nullptr;
    if (TIFFGetField(tiff_.get(), TIFFTAG_ICCPROFILE, &size, &profile) == 1) {
      picture.profile.assign(profile, profile + size);
    }
    return picture;
  }

  /// A block is a strip or a tile, of all channels or of one.
  template <class Value>
  void read_blocks(const Picture& picture, Value* samples, const Options& options) const {
    TIFF* tiff = tiff_.get();
    const bool is_tiled = TIFFIsTiled(tiff) != 0;
    const Index width = is_tiled ? get<std::uint32_t>(TIFFTAG_TILEWIDTH) : picture.width;
    const Index height = std::min<Index>(
        picture.height, get<std::uint32_t>(is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP));
    const int channels = picture.channels();
    const int together = get(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_CONTIG ? channels : 1;
    require_memory("reading a tile of " + file_.name(),
                   1.0 * sizeof(Value) * width * height * together, options);
    Buffer<Value> block(width * height * together);
    const auto read_block = [&](Index left, Index top, int first) {
      const Index rows = std::min(height, picture.height - top);
      const Index bytes = rows * width * together * Index{sizeof(Value)};
      require(bytes == (is_tiled
                            ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, left, top, 0, first),
                                                  block.data(), bytes)
                            : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, top, first),
                                                   block.data(), bytes)));
      for (Index y = 0; y < rows; ++y) {
        Value* row = samples + ((top + y) * picture.width + left) * channels + first;
        const Index count = std::min(width, picture.width - left) * together;
        const Index step = channels / together;
        for (Index k = 0; k < count; ++k) row[k * step] = block[y * width * together + k];
      }
    };
    for (int first = 0; first < channels; first += together) {
      for (Index top = 0; top < picture.height; top += height) {
        for (Index left = 0; left < picture.width; left += width) read_block(left, top, first);
      }
    }
  }

  /// Palettes, bilevel scans and JPEG's colour space.
  void read_converted(Picture& picture, const Options& options) const {
    // libtiff decodes a whole block of up to four planes, however little of it is in the picture.
    TIFF* tiff = tiff_.get();
    const double block = TIFFIsTiled(tiff) != 0 ? TIFFTileSize64(tiff) : TIFFStripSize64(tiff);
    const int planes = get(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_CONTIG ? 1 : 4;
    require_memory("reading a tile of " + file_.name(), planes * block, options);
    Buffer<std::uint32_t> packed(picture.pixels());
    require(TIFFReadRGBAImageOriented(tiff, picture.width, picture.height, packed.data(),
                                      picture.orientation, 1) == 1);
    unsigned char* sample = picture.row(0);
    for (const std::uint32_t pixel : packed) {
      for (int c = 0; c < picture.channels(); ++c) *sample++ = pixel >> 8 * c & 255;
    }
  }

  const InputFile& file_;
  std::istringstream stream_;
  Handle tiff_{nullptr, TIFFClose};
};

void require_written(bool succeeded) {
  if (!succeeded) throw std::runtime_error("cannot encode a TIFF file: " + last_error);
}

void write_tags(TIFF* tiff, const Picture& picture) {
  const auto set = [&](std::uint32_t tag, Index value, auto... more) {
    require_written(TIFFSetField(tiff, tag, static_cast<std::uint32_t>(value), more...) == 1);
  };
  set(TIFFTAG_IMAGEWIDTH, picture.width);
  set(TIFFTAG_IMAGELENGTH, picture.height);
  set(TIFFTAG_SAMPLESPERPIXEL, picture.channels());
  set(TIFFTAG_BITSPERSAMPLE, picture.depth);
  set(TIFFTAG_SAMPLEFORMAT, picture.is_real() ? SAMPLEFORMAT_IEEEFP : SAMPLEFORMAT_UINT);
  set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  set(TIFFTAG_PHOTOMETRIC, picture.colours == 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
  set(TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
  set(TIFFTAG_ZIPQUALITY, 1);  // Slower levels gain little on photographs or on runs of zeros.
  if (!picture.is_real()) set(TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
  set(TIFFTAG_ROWSPERSTRIP, TIFFDefaultStripSize(tiff, 0));
  const std::uint16_t alpha =
      picture.is_premultiplied ? EXTRASAMPLE_ASSOCALPHA : EXTRASAMPLE_UNASSALPHA;
  if (picture.has_alpha) set(TIFFTAG_EXTRASAMPLES, 1, &alpha);
  if (picture.resolution.is_usable()) {
    set(TIFFTAG_RESOLUTIONUNIT, picture.resolution.has_unit ? RESUNIT_INCH : RESUNIT_NONE);
    require_written(TIFFSetField(tiff, TIFFTAG_XRESOLUTION, picture.resolution.x) == 1 &&
                    TIFFSetField(tiff, TIFFTAG_YRESOLUTION, picture.resolution.y) == 1);
  }
  if (!picture.profile.empty()) {
    set(TIFFTAG_ICCPROFILE, std::ssize(picture.profile), picture.profile.data());
  }
}

}  // namespace

bool is_raster_tiff(const InputFile& file) { return TiffReader(file).is_raster(); }

int count_tiff_pages(const InputFile& file) { return TiffReader(file).count_pages(); }

Picture read_tiff(const InputFile& file, const Options& options) {
  TiffReader reader(file);
  if (reader.is_raster()) file.refuse("this TIFF is a raster and not a picture");
  return reader.read(options);
}

void write_tiff(OutputFile& file, const Picture& picture) {
  keep_errors();
  // libtiff seeks while it writes, which a pipe cannot do.
  std::ostringstream encoded;
  Handle tiff(TIFFStreamOpen("TIFF", &encoded), TIFFClose);
  require_written(tiff != nullptr);
  write_tags(tiff.get(), picture);
  Bytes row(picture.row_bytes());  // The predictor works in place.
  for (Index y = 0; y < picture.height; ++y) {
    std::copy_n(picture.row(y), row.size(), row.begin());
    require_written(TIFFWriteScanline(tiff.get(), row.data(), static_cast<std::uint32_t>(y), 0) ==
                    1);
  }
  require_written(TIFFFlush(tiff.get()) == 1);
  tiff.reset();
  file.write(encoded.view());
}

}  // namespace gmrf::io
