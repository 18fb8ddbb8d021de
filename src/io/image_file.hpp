#pragma once

#include <mutex>

#include "gmrf/imaging/inpaint.hpp"
#include "io/gis/module.hpp"
#include "io/pictures/picture_file.hpp"

namespace gmrf::io {

/// A picture or a georeferenced raster, as an image to fill or as a mask.
class ImageFile {
 public:
  /// @throws InvalidInput, MemoryLimitExceeded
  ImageFile(const std::string& path, const Options& options);

  /// A raster's cells without data are NaN.
  [[nodiscard]] const ImageView& image() const { return image_; }
  /// The value that is shown as white, or 0 if the values have no such scale.
  [[nodiscard]] double white() const {
    return raster_ || picture_.is_real() ? 0 : picture_.maximum();
  }
  /// Only the first is read.
  [[nodiscard]] int pages() const { return pages_; }

  /// How to read this file as a mask.
  [[nodiscard]] MaskSettings as_mask(bool invert) const;

  /// The format for a fill called `path`: the name's, or else this file's own.
  /// @throws InvalidInput if it cannot hold the image, or if the image is one of classes.
  [[nodiscard]] PictureFormat format_for_fill(const std::string& path) const;

  /// Writes this file with `values`, one of the lists in `result`, in the result's pixels, and with
  /// the `erased` pixels opaque. Many threads may call it, unless `in_place`, which saves a copy by
  /// changing image().
  void write_fill(OutputFile& file, PictureFormat format, const Inpainting& result,
                  const std::vector<double>& values, std::span<const Index> erased, bool in_place);

  /// A TIFF of floats, which lies where this file does.
  void write_numbers(OutputFile& file, const Raster& numbers);

 private:
  std::string name_;
  PictureFormat format_ = PictureFormat::tiff;
  int pages_ = 1;
  Picture picture_;                    ///< Empty for a raster.
  std::unique_ptr<GeoRaster> raster_;  ///< Null for a picture.
  Buffer<double> cells_;
  std::mutex raster_mutex_;
  ImageView image_;
};

}  // namespace gmrf::io
