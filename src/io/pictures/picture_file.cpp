#include "io/pictures/picture_file.hpp"

#include <libexif/exif-data.h>

#include <cstdlib>
#include <memory>
#include <utility>

#include "gmrf/support/errors.hpp"
#include "io/pictures/jpeg.hpp"
#include "io/pictures/png.hpp"
#include "io/pictures/tiff.hpp"
#include "support/format.hpp"

namespace gmrf::io {
namespace {

using namespace std::string_view_literals;

constexpr Index longest_jpeg_side = 65500;

/// A picture is turned in bands of this many columns, whose sources stay in the cache.
constexpr Index turned_together = 128;

/// Moves the orientation from the Exif data to the picture, and drops their thumbnail.
void take_orientation(Picture& picture) {
  Bytes block(exif_prefix.size() + picture.exif.size());
  std::ranges::copy(picture.exif, std::ranges::copy(exif_prefix, block.begin()).out);
  const std::unique_ptr<ExifData, void (*)(ExifData*)> exif(exif_data_new(), exif_data_unref);
  exif_data_unset_option(exif.get(), EXIF_DATA_OPTION_IGNORE_UNKNOWN_TAGS);
  exif_data_unset_option(exif.get(), EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
  exif_data_set_option(exif.get(), EXIF_DATA_OPTION_DONT_CHANGE_MAKER_NOTE);
  exif_data_load_data(exif.get(), block.data(), block.size());
  ExifEntry* entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  if (entry != nullptr && entry->format == EXIF_FORMAT_SHORT && entry->size >= 2) {
    const ExifByteOrder order = exif_data_get_byte_order(exif.get());
    picture.orientation = exif_get_short(entry->data, order);
    exif_set_short(entry->data, order, 1);
  }
  if (picture.orientation == 1 && exif->size == 0) return;
  exif->size = 0;
  for (ExifContent* thumbnail = exif->ifd[EXIF_IFD_1]; thumbnail->count > 0;) {
    exif_content_remove_entry(thumbnail, thumbnail->entries[thumbnail->count - 1]);
  }
  unsigned char* saved = nullptr;
  unsigned size = 0;
  exif_data_save_data(exif.get(), &saved, &size);
  const std::unique_ptr<unsigned char, void (*)(void*)> owner(saved, std::free);
  picture.exif.assign(saved + std::min<std::size_t>(size, exif_prefix.size()), saved + size);
}

/// Codes 2, 3, 6 and 7 mirror the upright picture's x, 3, 4, 7 and 8 its y, and from 5 on the
/// result is stored transposed. `upright` has the new shape.
template <class Value>
void turn(Buffer<Value>& samples, const Picture& upright, int code) {
  const bool mirrors_x = code % 4 >= 2;
  const bool mirrors_y = (code - 1) % 4 >= 2;
  const int channels = upright.channels();
  Buffer<Value> turned(samples.size());
  for (Index left = 0; left < upright.width; left += turned_together) {
    const Index right = std::min(upright.width, left + turned_together);
    for (Index y = 0; y < upright.height; ++y) {
      const Index u = mirrors_x ? upright.width - 1 - left : left;
      const Index v = mirrors_y ? upright.height - 1 - y : y;
      const Index first = (code >= 5 ? u * upright.height + v : v * upright.width + u) * channels;
      const Index step = (mirrors_x ? -1 : 1) * (code >= 5 ? upright.height : 1) * channels;
      for (int c = 0; c < channels; ++c) {
        const Value* source = &samples[first + c];
        Value* target = &turned[(y * upright.width + left) * channels + c];
        for (Index k = 0; k < right - left; ++k) target[k * channels] = source[k * step];
      }
    }
  }
  samples = std::move(turned);
}

void turn_upright(Picture& picture) {
  const int code = std::exchange(picture.orientation, 1);
  if (code < 2 || code > 8) return;
  if (code >= 5) {
    std::swap(picture.width, picture.height);
    std::swap(picture.resolution.x, picture.resolution.y);
  }
  std::visit([&](auto& all) { turn(all, picture, code); }, picture.samples);
}

}  // namespace

std::optional<PictureFormat> format_of(const InputFile& file) {
  const std::string_view start = file.bytes().substr(0, 4);
  if (start == "\x89PNG") return PictureFormat::png;
  if (start.starts_with("\xFF\xD8\xFF")) return PictureFormat::jpeg;
  if (start == "II*\0"sv || start == "MM\0*"sv || start == "II+\0"sv || start == "MM\0+"sv) {
    return PictureFormat::tiff;
  }
  return {};
}

bool is_raster(const InputFile& file) {
  const std::optional<PictureFormat> format = format_of(file);
  return !format || (format == PictureFormat::tiff && is_raster_tiff(file));
}

std::optional<PictureFormat> format_named(const std::string& path) {
  const std::string extension = lower_case(std::filesystem::path(path).extension().string());
  if (extension.empty()) return {};
  if (extension == ".png") return PictureFormat::png;
  if (extension == ".jpg" || extension == ".jpeg") return PictureFormat::jpeg;
  if (extension == ".tif" || extension == ".tiff") return PictureFormat::tiff;
  throw InvalidInput(path + ": the name must end in .png, .jpg or .tif");
}

Picture read_picture(const InputFile& file, const Options& options) {
  const std::optional<PictureFormat> format = format_of(file);
  if (!format) file.refuse("this is not a PNG, JPEG or TIFF file");
  Picture picture = format == PictureFormat::png    ? read_png(file, options)
                    : format == PictureFormat::jpeg ? read_jpeg(file, options)
                                                    : read_tiff(file, options);
  if (!picture.exif.empty()) take_orientation(picture);
  turn_upright(picture);
  return picture;
}

void require_format_holds(const std::string& path, PictureFormat format, const Picture& picture) {
  if (format != PictureFormat::tiff && (picture.is_real() || picture.is_premultiplied)) {
    throw InvalidInput(
        formatted("{}: only a .tif can hold this image's {}", path,
                  picture.is_real() ? "floating-point samples" : "premultiplied alpha"));
  }
  if (format != PictureFormat::jpeg) return;
  const std::string lost = picture.has_alpha   ? "transparency"
                           : picture.depth > 8 ? "16 bits"
                           : std::max(picture.width, picture.height) > longest_jpeg_side ? "size"
                                                                                         : "";
  if (lost.empty()) return;
  throw InvalidInput(
      formatted("{}: a JPEG cannot hold this image's {}; use .png or .tif", path, lost));
}

void write_picture(OutputFile& file, PictureFormat format, const Picture& picture) {
  if (format == PictureFormat::png) return write_png(file, picture);
  if (picture.depth < 8) {
    Picture deeper = picture;
    deeper.depth = 8;
    const int factor = 255 / picture.maximum();  // Whole, for 1, 2 and 4 bits.
    for (std::uint8_t& sample : std::get<Buffer<std::uint8_t>>(deeper.samples)) sample *= factor;
    return write_picture(file, format, deeper);
  }
  if (format == PictureFormat::jpeg) return write_jpeg(file, picture);
  write_tiff(file, picture);
}

}  // namespace gmrf::io
