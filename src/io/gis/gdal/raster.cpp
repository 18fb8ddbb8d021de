#include "io/gis/gdal/raster.hpp"

#include <gdal_priv.h>

#include <cmath>
#include <mdspan>

#include "gmrf/support/errors.hpp"
#include "support/format.hpp"

namespace gmrf::io {
namespace {

void require_encoded(bool succeeded) {
  if (!succeeded)
    throw std::runtime_error(formatted("cannot encode a GeoTIFF file: {}", CPLGetLastErrorMsg()));
}

GDALDatasetUniquePtr created(GDALDataset* dataset) {
  require_encoded(dataset != nullptr);
  return GDALDatasetUniquePtr(dataset);
}

GDALDriver& driver_named(const char* name) {
  return *GetGDALDriverManager()->GetDriverByName(name);
}

/// Reads or writes a whole band, whose values are `stride` bytes apart in memory.
bool transfer(GDALRasterBand& band, GDALRWFlag direction, void* values, GDALDataType type,
              Index stride) {
  const int width = band.GetXSize();
  const int height = band.GetYSize();
  return band.RasterIO(direction, 0, 0, width, height, values, width, height, type, stride,
                       stride * width, nullptr) == CE_None;
}

std::string as_geotiff(GDALDataset& dataset) {
  const char* const path = "/vsimem/gmrf.tif";
  const char* options[] = {"COMPRESS=DEFLATE", "ZLEVEL=1", "BIGTIFF=IF_SAFER", nullptr};
  created(driver_named("GTiff").CreateCopy(path, &dataset, FALSE, const_cast<char**>(options),
                                           nullptr, nullptr));
  vsi_l_offset size = 0;
  const std::unique_ptr<void, decltype(&VSIFree)> bytes(VSIGetMemFileBuffer(path, &size, TRUE),
                                                        VSIFree);
  require_encoded(bytes != nullptr);
  return {static_cast<const char*>(bytes.get()), size};
}

/// Puts values that lie `stride` apart in a band's cells. One that would round to the no-data value
/// gets its neighbour.
void change_band(GDALRasterBand& band, std::span<const Index> cells, const double* values,
                 int stride) {
  const GDALDataType type = band.GetRasterDataType();
  const auto stored = [&](double value) {
    return GDALAdjustValueToDataType(type, value, nullptr, nullptr);
  };
  int has_gap = 0;
  const double gap = band.GetNoDataValue(&has_gap);
  const bool is_whole = GDALDataTypeIsInteger(type) != 0;
  const double next = is_whole ? gap + 1 : std::nextafter(static_cast<float>(gap), HUGE_VALF);
  const double substitute = stored(next) != gap ? next : gap - 1;

  Buffer<double> all(Index{band.GetXSize()} * band.GetYSize());
  require_encoded(transfer(band, GF_Read, all.data(), GDT_Float64, sizeof(double)));
  for (Index k = 0; k < std::ssize(cells); ++k) {
    const double value = stored(values[k * stride]);
    all[cells[k]] = has_gap != 0 && value == gap ? substitute : value;
  }
  require_encoded(transfer(band, GF_Write, all.data(), GDT_Float64, sizeof(double)));
}

class GdalRaster final : public GeoRaster {
 public:
  explicit GdalRaster(const std::string& path)
      : path_(path),
        dataset_(GDALDataset::Open(path.c_str(), GDAL_OF_RASTER | GDAL_OF_VERBOSE_ERROR)) {
    if (!dataset_) {
      refuse("this is not a PNG, JPEG or TIFF picture, nor a raster that GDAL can open: ",
             CPLGetLastErrorMsg());
    }
    width = dataset_->GetRasterXSize();
    height = dataset_->GetRasterYSize();
    bands = dataset_->GetRasterCount();
    if (bands == 0) refuse("the file has no bands of its own; extract one of its datasets");
    for (GDALRasterBand* band : dataset_->GetBands()) {
      const GDALDataType type = band->GetRasterDataType();
      if (GDALDataTypeIsConversionLossy(type, GDT_Float64) != 0)
        refuse("complex numbers and 64-bit integers cannot be filled");
      // Before 3.7, GDAL reads signed bytes as unsigned, and only this item tells them apart.
      const char* kind = band->GetMetadataItem("PIXELTYPE", "IMAGE_STRUCTURE");
      if (type == GDT_Byte && kind != nullptr && std::string_view(kind) == "SIGNEDBYTE")
        refuse("signed bytes need GDAL 3.7 or later; convert them to 16 bits first");
      if (band->GetColorInterpretation() != GCI_PaletteIndex) continue;
      has_classes = true;
      const GDALColorTable* table = band->GetBand() == 1 ? band->GetColorTable() : nullptr;
      for (int k = 0; table != nullptr && k < table->GetColorEntryCount(); ++k) {
        const GDALColorEntry& colour = *table->GetColorEntry(k);
        colour_table.push_back({1.0 * colour.c1, 1.0 * colour.c2, 1.0 * colour.c3});
      }
    }
  }

  [[nodiscard]] Buffer<double> read(const Options& options) const override {
    // Room for the values, and later for a changed copy and its encoding.
    require_memory(formatted("reading the {} by {} cells of {}", width, height, path_),
                   3.0 * sizeof(double) * width * height * bands, options);
    Buffer<double> all(width * height * bands);
    const std::mdspan values(all.data(), width * height, bands);
    Buffer<std::uint8_t> validity(width * height);
    for (int k = 0; k < bands; ++k) {
      GDALRasterBand& band = *dataset_->GetRasterBand(k + 1);
      if (!transfer(band, GF_Read, &values[0, k], GDT_Float64, bands * Index{sizeof(double)}) ||
          !transfer(*band.GetMaskBand(), GF_Read, validity.data(), GDT_Byte, 1)) {
        refuse("the raster cannot be read: ", CPLGetLastErrorMsg());
      }
      const bool is_alpha = band.GetColorInterpretation() == GCI_AlphaBand;
      for (Index cell = 0; cell < width * height; ++cell) {
        if (validity[cell] == 0 || (is_alpha && values[cell, k] == 0)) values[cell, k] = NAN;
      }
    }
    return all;
  }

  [[nodiscard]] std::string changed_copy(std::span<const Index> cells,
                                         std::span<const double> values) const override {
    const auto copy = created(
        driver_named("MEM").CreateCopy("", dataset_.get(), FALSE, nullptr, nullptr, nullptr));
    for (int k = 0; k < bands && !cells.empty(); ++k)
      change_band(*copy->GetRasterBand(k + 1), cells, &values[k], bands);
    // A mask of the whole dataset would go on hiding the cells that were filled.
    GDALRasterBand& first = *copy->GetRasterBand(1);
    if (first.GetMaskFlags() == GMF_PER_DATASET) first.GetMaskBand()->Fill(255);
    return as_geotiff(*copy);
  }

  [[nodiscard]] std::string companion(std::span<const float> values) const override {
    const auto result =
        created(driver_named("MEM").Create("", width, height, bands, GDT_Float32, nullptr));
    // The C functions take a transform in the same way in every version of GDAL.
    if (double transform[6]; GDALGetGeoTransform(dataset_.get(), transform) == CE_None)
      GDALSetGeoTransform(result.get(), transform);
    result->SetSpatialRef(dataset_->GetSpatialRef());
    if (const int points = dataset_->GetGCPCount(); points > 0)
      result->SetGCPs(points, dataset_->GetGCPs(), dataset_->GetGCPSpatialRef());
    for (int k = 0; k < bands; ++k) {
      require_encoded(transfer(*result->GetRasterBand(k + 1), GF_Write,
                               const_cast<float*>(&values[k]), GDT_Float32,
                               bands * Index{sizeof(float)}));
    }
    return as_geotiff(*result);
  }

 private:
  [[noreturn]] void refuse(std::string_view cause, std::string_view detail = "") const {
    throw InvalidInput(formatted("{}: {}{}", path_, cause, detail));
  }

  std::string path_;
  GDALDatasetUniquePtr dataset_;
};

}  // namespace

std::unique_ptr<GeoRaster> open_gdal_raster(const std::string& path) {
  return std::make_unique<GdalRaster>(path);
}

}  // namespace gmrf::io
