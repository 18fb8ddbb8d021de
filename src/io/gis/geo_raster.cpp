#include "io/gis/geo_raster.hpp"

#ifdef GMRF_GDAL_LIBRARY

#include <cpl_vsi.h>
#include <dlfcn.h>
#include <gdal.h>

#include <filesystem>
#include <stdexcept>

/// One of GDAL's functions, from the loaded library.
#define GMRF_GDAL(name) reinterpret_cast<decltype(&(name))>(dlsym(library(), #name))

namespace gmrf::io {
namespace {

using Dataset = std::shared_ptr<void>;

/// Null if it cannot be loaded.
void* library() {
  static void* const handle = dlopen(GMRF_GDAL_LIBRARY, RTLD_LAZY | RTLD_LOCAL);
  return handle;
}

std::string last_error() { return GMRF_GDAL(CPLGetLastErrorMsg)(); }

void require_written(bool succeeded) {
  if (!succeeded) throw std::runtime_error("cannot encode a GeoTIFF file: " + last_error());
}

Dataset own(GDALDatasetH dataset) {
  require_written(dataset != nullptr);
  return {dataset, GMRF_GDAL(GDALClose)};
}

GDALRasterBandH band_of(const Dataset& dataset, int band) {
  return GMRF_GDAL(GDALGetRasterBand)(dataset.get(), band + 1);
}

/// Reads or writes a whole band, whose values are `stride` bytes apart in memory.
bool transfer(GDALRasterBandH band, GDALRWFlag direction, void* values, GDALDataType type,
              Index stride) {
  const int width = GMRF_GDAL(GDALGetRasterBandXSize)(band);
  const int height = GMRF_GDAL(GDALGetRasterBandYSize)(band);
  return GMRF_GDAL(GDALRasterIOEx)(band, direction, 0, 0, width, height, values, width, height,
                                   type, stride, stride * width, nullptr) == CE_None;
}

/// The brightest primary of each entry in the band's colour table, if it has one.
std::vector<double> brightnesses(GDALRasterBandH band) {
  if (GMRF_GDAL(GDALGetRasterColorInterpretation)(band) != GCI_PaletteIndex) return {};
  GDALColorTableH table = GMRF_GDAL(GDALGetRasterColorTable)(band);
  std::vector<double> levels(table == nullptr ? 0 : GMRF_GDAL(GDALGetColorEntryCount)(table));
  for (int k = 0; k < std::ssize(levels); ++k) {
    const GDALColorEntry* colour = GMRF_GDAL(GDALGetColorEntry)(table, k);
    levels[k] = std::max({colour->c1, colour->c2, colour->c3});
  }
  return levels;
}

Dataset copy_of(const Dataset& source, const char* driver, const char* path,
                CSLConstList options = nullptr) {
  return own(GMRF_GDAL(GDALCreateCopy)(GMRF_GDAL(GDALGetDriverByName)(driver), path, source.get(),
                                       FALSE, options, nullptr, nullptr));
}

void write_geotiff(OutputFile& file, const Dataset& dataset) {
  const char* const path = "/vsimem/gmrf.tif";
  const char* const options[] = {"COMPRESS=DEFLATE", "ZLEVEL=1", "BIGTIFF=IF_SAFER", nullptr};
  copy_of(dataset, "GTiff", path, const_cast<CSLConstList>(options));
  vsi_l_offset size = 0;
  const std::shared_ptr<void> bytes(GMRF_GDAL(VSIGetMemFileBuffer)(path, &size, TRUE),
                                    GMRF_GDAL(VSIFree));
  require_written(bytes != nullptr);
  file.write({static_cast<const char*>(bytes.get()), size});
}

/// Puts new values in a band's cells. None may round to the value that stands for no data.
void change_band(GDALRasterBandH band, const double* values, int stride, Index count) {
  const GDALDataType type = GMRF_GDAL(GDALGetRasterDataType)(band);
  const auto adjust = GMRF_GDAL(GDALAdjustValueToDataType);
  const auto stored = [&](double value) { return adjust(type, value, nullptr, nullptr); };
  int has_gap = 0;
  const double gap = GMRF_GDAL(GDALGetRasterNoDataValue)(band, &has_gap);
  const bool is_whole = GMRF_GDAL(GDALDataTypeIsInteger)(type) != 0;
  const double next = is_whole ? gap + 1 : std::nextafter(static_cast<float>(gap), HUGE_VALF);
  const double substitute = stored(next) != gap ? next : gap - 1;

  Buffer<double> cells(count);
  require_written(transfer(band, GF_Read, cells.data(), GDT_Float64, sizeof(double)));
  for (Index k = 0; k < count; ++k) {
    if (std::isnan(values[k * stride])) continue;
    const double value = stored(values[k * stride]);
    cells[k] = has_gap != 0 && value == gap ? substitute : value;
  }
  require_written(transfer(band, GF_Write, cells.data(), GDT_Float64, sizeof(double)));
}

}  // namespace

GeoRaster::GeoRaster(const InputFile& file) : file_(file) {
  if (library() == nullptr) {
    file.refuse("this is no plain PNG, JPEG or TIFF picture, and " GMRF_GDAL_LIBRARY
                ", which reads other rasters, cannot be loaded");
  }
  if (!std::filesystem::is_regular_file(file.name())) {
    file.refuse("this is no plain PNG, JPEG or TIFF picture, and other rasters cannot be piped");
  }
  [[maybe_unused]] static const bool is_registered = [] {
    GMRF_GDAL(CPLSetErrorHandler)(GMRF_GDAL(CPLQuietErrorHandler));
    GMRF_GDAL(GDALAllRegister)();
    return true;
  }();
  GDALDatasetH opened = GMRF_GDAL(GDALOpen)(file.name().c_str(), GA_ReadOnly);
  if (opened == nullptr) {
    file.refuse("this is not a PNG, JPEG or TIFF picture, nor a raster that GDAL can open: " +
                last_error());
  }
  dataset_ = own(opened);
  width = GMRF_GDAL(GDALGetRasterXSize)(opened);
  height = GMRF_GDAL(GDALGetRasterYSize)(opened);
  bands = GMRF_GDAL(GDALGetRasterCount)(opened);
  if (bands == 0) file.refuse("the file has no bands of its own; extract one of its datasets");
  for (int k = 0; k < bands; ++k) {
    GDALRasterBandH band = band_of(dataset_, k);
    const GDALDataType type = GMRF_GDAL(GDALGetRasterDataType)(band);
    if (GMRF_GDAL(GDALDataTypeIsConversionLossy)(type, GDT_Float64) != 0) {
      file.refuse("complex numbers and 64-bit integers cannot be filled");
    }
    // An older GDAL reads them as unsigned, and says so only here.
    const char* kind = GMRF_GDAL(GDALGetMetadataItem)(band, "PIXELTYPE", "IMAGE_STRUCTURE");
    if (type == GDT_Byte && kind != nullptr && std::string_view(kind) == "SIGNEDBYTE") {
      file.refuse("signed bytes need GDAL 3.7 or later; convert them to 16 bits first");
    }
    has_colour_table |= GMRF_GDAL(GDALGetRasterColorInterpretation)(band) == GCI_PaletteIndex;
  }
}

Buffer<double> GeoRaster::read(const Options& options) const {
  // The values, the changes to them, and the copy that takes the changes.
  require_memory("reading the " + std::to_string(width) + " by " + std::to_string(height) +
                     " cells of " + file_.name(),
                 3.0 * sizeof(double) * width * height * bands, options);
  Buffer<double> values(width * height * bands);
  Buffer<std::uint8_t> validity(width * height);
  for (int k = 0; k < bands; ++k) {
    GDALRasterBandH band = band_of(dataset_, k);
    if (!transfer(band, GF_Read, &values[k], GDT_Float64, bands * Index{sizeof(double)}) ||
        !transfer(GMRF_GDAL(GDALGetMaskBand)(band), GF_Read, validity.data(), GDT_Byte, 1)) {
      file_.refuse("the raster is damaged: " + last_error());
    }
    const std::vector<double> levels = brightnesses(band);
    const bool is_alpha = GMRF_GDAL(GDALGetRasterColorInterpretation)(band) == GCI_AlphaBand;
    for (Index cell = 0; cell < width * height; ++cell) {
      double& value = values[cell * bands + k];
      if (value >= 0 && value < std::ssize(levels)) value = levels[static_cast<Index>(value)];
      if (validity[cell] == 0 || (is_alpha && value == 0)) value = NAN;
    }
  }
  return values;
}

void GeoRaster::write_changed(OutputFile& file, std::span<const double> values) const {
  const Dataset copy = copy_of(dataset_, "MEM", "");
  for (int k = 0; k < bands; ++k) change_band(band_of(copy, k), &values[k], bands, width * height);
  // A mask of the whole dataset would go on hiding the cells that were filled.
  if (GMRF_GDAL(GDALGetMaskFlags)(band_of(copy, 0)) == GMF_PER_DATASET) {
    GMRF_GDAL(GDALFillRaster)(GMRF_GDAL(GDALGetMaskBand)(band_of(copy, 0)), 255, 0);
  }
  write_geotiff(file, copy);
}

void GeoRaster::write_alongside(OutputFile& file, const Raster& raster) const {
  const Dataset result = own(GMRF_GDAL(GDALCreate)(GMRF_GDAL(GDALGetDriverByName)("MEM"), "", width,
                                                   height, bands, GDT_Float32, nullptr));
  GDALDatasetH source = dataset_.get();
  double transform[6];
  if (GMRF_GDAL(GDALGetGeoTransform)(source, transform) == CE_None) {
    GMRF_GDAL(GDALSetGeoTransform)(result.get(), transform);
  }
  GMRF_GDAL(GDALSetSpatialRef)(result.get(), GMRF_GDAL(GDALGetSpatialRef)(source));
  if (const int points = GMRF_GDAL(GDALGetGCPCount)(source); points > 0) {
    const auto set_points = GMRF_GDAL(GDALSetGCPs);
    set_points(result.get(), points, GMRF_GDAL(GDALGetGCPs)(source),
               GMRF_GDAL(GDALGetGCPProjection)(source));
  }
  for (int k = 0; k < bands; ++k) {
    require_written(transfer(band_of(result, k), GF_Write, const_cast<float*>(&raster.values[k]),
                             GDT_Float32, bands * Index{sizeof(float)}));
  }
  write_geotiff(file, result);
}

}  // namespace gmrf::io

#else

namespace gmrf::io {

// Without GDAL the constructor always throws, so the methods are never reached.
GeoRaster::GeoRaster(const InputFile& file) : file_(file) {
  file.refuse(
      "this is not a PNG, JPEG or TIFF picture; GeoTIFF and other rasters need a build with GDAL");
}

Buffer<double> GeoRaster::read(const Options& /*options*/) const { return {}; }
void GeoRaster::write_changed(OutputFile& /*file*/, std::span<const double> /*values*/) const {}
void GeoRaster::write_alongside(OutputFile& /*file*/, const Raster& /*raster*/) const {}

}  // namespace gmrf::io

#endif
