// The image that is filled, whether a picture or a georeferenced raster, and its holes.
#pragma once

#include <memory>

#include "cli/commands.hpp"
#include "io/picture_file.hpp"

namespace gmrf::cli {

using Mask = Buffer<std::uint8_t>;

class Source {
 public:
  /// @throws InvalidInput, MemoryLimitExceeded
  [[nodiscard]] static std::unique_ptr<Source> open(const std::string& path,
                                                    const Options& options);
  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  /// The format for a fill called `path`: the name's, or else the source's own.
  /// @throws InvalidInput if it cannot hold the image.
  [[nodiscard]] virtual io::PictureFormat format_for(const std::string& path) const = 0;

  /// The pixels that the file itself marks as missing: those that are not finite and, if
  /// `with_transparent`, the transparent ones, which become opaque.
  [[nodiscard]] virtual Mask take_gaps(bool with_transparent) = 0;

  /// The source with `values`, one of the lists in `result`, in the result's pixels. Where
  /// a pixel is not `marked`, only the channels that have no value change.
  virtual void write_fill(io::OutputFile& file, io::PictureFormat format, const Inpainting& result,
                          const std::vector<double>& values, const Mask& marked) const = 0;

  /// A TIFF of floats.
  virtual void write_numbers(io::OutputFile& file, const io::Raster& raster) const = 0;

  ImageView image;  ///< Without alpha.
  /// The value that is shown as white, or 0 if the values have no such scale.
  double white = 0;
};

/// The pixels that the mask file marks.
/// @throws InvalidInput if its size is not the image's.
[[nodiscard]] Mask read_mask(const InpaintArguments& arguments, const ImageView& image,
                             const Options& options);

/// Adds every pixel within `radius` of a marked one.
void grow(Mask& mask, const ImageView& image, Index radius);

}  // namespace gmrf::cli
