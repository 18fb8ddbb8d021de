#include "io/image_file.hpp"

#include "gmrf/support/errors.hpp"
#include "io/pictures/tiff.hpp"
#include "support/format.hpp"

namespace gmrf::io {

ImageFile::ImageFile(const std::string& path, const Options& options) {
  const InputFile file(path);
  name_ = file.name();
  if (format_of(file) == PictureFormat::tiff) pages_ = count_tiff_pages(file);
  if (is_raster(file)) {
    if (!std::filesystem::is_regular_file(path))
      file.refuse("this is no plain PNG, JPEG or TIFF picture, and other rasters cannot be piped");
    raster_ = gis_module().open_raster(path);
    cells_ = raster_->read(options);
    image_ = {cells_, raster_->height, raster_->width, raster_->bands};
    return;
  }
  picture_ = read_picture(file, options);
  format_ = *format_of(file);
  image_ = {{}, picture_.height, picture_.width, picture_.colours};
  std::visit([&](const auto& all) { image_.values = std::span(all); }, picture_.samples);
  if (picture_.has_alpha) {
    image_.skipped = 1;
    image_.opaque = picture_.maximum();
  }
}

MaskSettings ImageFile::as_mask(bool invert) const {
  if (raster_) return {MaskKind::numbers, invert, raster_->colour_table};
  return {format_ == PictureFormat::jpeg ? MaskKind::lossy_drawing : MaskKind::drawing, invert};
}

PictureFormat ImageFile::format_for_fill(const std::string& path) const {
  if (!raster_) {
    const PictureFormat format = format_named(path).value_or(format_);
    require_format_holds(path, format, picture_);
    return format;
  }
  if (raster_->has_classes) {
    throw InvalidInput(formatted(
        "{}: the cells are classes with a colour table, which cannot be interpolated", name_));
  }
  const std::string extension = lower_case(std::filesystem::path(path).extension().string());
  if (!extension.empty() && extension != ".tif" && extension != ".tiff")
    throw InvalidInput(path + ": a raster is written as a GeoTIFF, so the name must end in .tif");
  return PictureFormat::tiff;
}

void ImageFile::write_fill(OutputFile& file, PictureFormat format, const Inpainting& result,
                           const std::vector<double>& values, std::span<const Index> erased,
                           bool in_place) {
  if (raster_) {
    const std::scoped_lock lock(raster_mutex_);
    return file.write(raster_->changed_copy(result.pixels, values));
  }
  std::optional<Picture> copy;
  Picture& filled = in_place ? picture_ : copy.emplace(picture_);
  const double* value = values.data();
  for (const Index p : result.pixels) {
    for (int c = 0; c < filled.colours; ++c) filled.set(p, c, *value++);
  }
  for (const Index p : erased) filled.set(p, filled.colours, filled.maximum());
  write_picture(file, format, filled);
}

void ImageFile::write_numbers(OutputFile& file, const Raster& numbers) {
  if (raster_) {
    const std::scoped_lock lock(raster_mutex_);
    return file.write(raster_->companion(numbers.values));
  }
  write_tiff(file, {numbers.width, numbers.height, numbers.channels, false, 32,
                    Buffer<float>(numbers.values.begin(), numbers.values.end())});
}

}  // namespace gmrf::io
