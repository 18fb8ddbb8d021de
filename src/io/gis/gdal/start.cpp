// Starts GDAL without its ways to a network. A small file, such as a VRT, can name any other
// dataset, and GDAL would fetch it. The ways are closed inside GDAL and not by reading the file, so
// that they stay closed however deeply files are nested, and in every format.
#include <cpl_http.h>
#include <cpl_vsi_virtual.h>
#include <gdal_priv.h>
#include <ogr_srs_api.h>

#include <algorithm>

#include "io/gis/gdal/raster.hpp"

namespace gmrf::io {
namespace {

/// Raster drivers that are clients of a service or a database.
constexpr std::string_view network_drivers[] = {
    "DAAS",   "EEDAI",    "GeoRaster", "HTTP",          "JPIPKAK",  "NGW",
    "OGCAPI", "PLMOSAIC", "PLSCENES",  "PostGISRaster", "RASDAMAN", "STACIT",
    "STACTA", "TileDB",   "WCS",       "WMS",           "WMTS"};

/// The virtual file systems that stay: memory, archives, and parts of other files.
constexpr std::string_view local_file_systems[] = {"/vsi7z/",  "/vsigzip/",   "/vsimem/",
                                                   "/vsirar/", "/vsisparse/", "/vsisubfile/",
                                                   "/vsitar/", "/vsizip/"};

void report_not_local(const char* name) {
  CPLError(CE_Failure, CPLE_OpenFailed, "%s is not a local file, and only those are read", name);
}

/// The libraries beneath some file formats, such as netCDF and FITS, fetch a URL by themselves.
/// This driver is asked first, and its error ends GDAL's search for another.
GDALDataset* refuse_url(GDALOpenInfo* request) {
  std::string name = request->pszFilename;
  std::erase_if(name, [](char c) { return c == '"' || c == '\\'; });  // Drivers remove quoting.
  const bool is_hdf5_path = name.starts_with("HDF5:");                // As in HDF5:file://group.
  if (name.contains("http:") || name.contains("ftp:") || (name.contains("://") && !is_hdf5_path))
    report_not_local(request->pszFilename);
  return nullptr;
}

void register_local_drivers() {
  GDALAllRegister();
  GDALDriverManager& manager = *GetGDALDriverManager();
  std::vector<GDALDriver*> drivers;
  while (manager.GetDriverCount() > 0)
    manager.DeregisterDriver(drivers.emplace_back(manager.GetDriver(0)));

  auto* guard = new GDALDriver;  // The manager owns it.
  guard->SetDescription("LocalOnly");
  guard->SetMetadataItem(GDAL_DCAP_RASTER, "YES");
  guard->pfnOpen = refuse_url;
  manager.RegisterDriver(guard);
  for (GDALDriver* driver : drivers) {
    const std::string_view name = driver->GetDescription();
    const bool is_wanted = driver->GetMetadataItem(GDAL_DCAP_RASTER) != nullptr ||
                           name == "SQLite";  // MBTiles and Rasterlite are read through it.
    if (is_wanted && !std::ranges::contains(network_drivers, name)) {
      manager.RegisterDriver(driver);
    } else {
      delete driver;
    }
  }
}

/// Puts a file system that has no files in the place of each one that is not local.
void close_remote_file_systems() {
  // GDAL borrows the prefixes, and does not free the handlers that are replaced.
  static auto& prefixes = *new CPLStringList(VSIGetFileSystemsPrefixes());
  static auto& replaced = *new std::vector<VSIFilesystemHandler*>;
  prefixes.AddString("/vsicurl?");  // The list leaves out this spelling.
  VSIFilesystemPluginCallbacksStruct* empty = VSIAllocFilesystemPluginCallbacksStruct();
  empty->open = [](void* /*data*/, const char* name, const char* /*access*/) -> void* {
    report_not_local(name);
    return nullptr;
  };
  for (int k = 0; k < prefixes.size(); ++k) {
    if (std::ranges::contains(local_file_systems, std::string_view(prefixes[k]))) continue;
    replaced.push_back(VSIFileManager::GetHandler(prefixes[k]));
    VSIInstallPluginHandler(prefixes[k], empty);
  }
  VSIFreeFilesystemPluginCallbacksStruct(empty);
}

/// Answers GDAL's own requests, such as for a coordinate system that is given as a URL.
CPLHTTPResult* refuse_request(const char* url, CSLConstList /*options*/,
                              GDALProgressFunc /*progress*/, void* /*progress_data*/,
                              CPLHTTPFetchWriteFunc /*write*/, void* /*write_data*/,
                              void* /*data*/) {
  report_not_local(url);
  auto* result = static_cast<CPLHTTPResult*>(CPLCalloc(1, sizeof(CPLHTTPResult)));
  result->nStatus = 1;
  result->pszErrBuf = CPLStrdup(CPLGetLastErrorMsg());
  return result;
}

}  // namespace
}  // namespace gmrf::io

const gmrf::io::GisModule* gmrf_gis_start() {
  using namespace gmrf::io;
  CPLSetErrorHandler(CPLQuietErrorHandler);
  CPLSetConfigOption("GDAL_VRT_ENABLE_PYTHON", "NO");
  OSRSetPROJEnableNetwork(FALSE);
  CPLHTTPSetFetchCallback(refuse_request, nullptr);
  close_remote_file_systems();
  register_local_drivers();
  static constexpr GisModule interface{open_gdal_raster};
  return &interface;
}
