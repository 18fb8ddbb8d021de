// The module that holds GDAL: when it is loaded, and that it reads only local files.
#include <netinet/in.h>
#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <format>
#include <thread>

#include "cli/program.hpp"

using namespace gmrf::testing;

namespace {

/// A port on the loopback interface that counts connections and closes each at once.
class Listener {
 public:
  Listener() {
    address_.sin_family = AF_INET;
    address_.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    socklen_t size = sizeof address_;
    BOOST_REQUIRE(bind(socket_, address(), size) == 0);
    BOOST_REQUIRE(listen(socket_, SOMAXCONN) == 0);
    BOOST_REQUIRE(getsockname(socket_, address(), &size) == 0);
    thread_ = std::jthread([this](const std::stop_token& stop) {
      for (pollfd waiting{socket_, POLLIN, 0}; !stop.stop_requested();) {
        if (poll(&waiting, 1, 20) <= 0) continue;
        ++connections;
        close(accept(socket_, nullptr, nullptr));
      }
      close(socket_);
    });
  }

  [[nodiscard]] int port() const { return ntohs(address_.sin_port); }

  /// Connects, and waits to be cut off.
  void visit() {
    const int client = socket(AF_INET, SOCK_STREAM, 0);
    char byte = 0;
    BOOST_REQUIRE(connect(client, address(), sizeof address_) == 0);
    BOOST_REQUIRE(read(client, &byte, 1) == 0);
    close(client);
  }

  std::atomic<int> connections = 0;

 private:
  sockaddr* address() { return reinterpret_cast<sockaddr*>(&address_); }

  int socket_ = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  sockaddr_in address_{};
  std::jthread thread_;
};

std::string virtual_raster(const std::string& source, const std::string& system = "") {
  return std::format(R"(<VRTDataset rasterXSize="3" rasterYSize="1"><SRS>{}</SRS>
    <VRTRasterBand dataType="Float32" band="1"><NoDataValue>0</NoDataValue>
      <SimpleSource><SourceFilename>{}</SourceFilename></SimpleSource>
    </VRTRasterBand></VRTDataset>)",
                     system, source);
}

struct Rasters : Program {
  Rasters() {
    write("cells.asc",
          "ncols 3\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 1\nNODATA_value 0\n1 0 3\n");
  }

  /// Without a proxy, a request that did get out would go to the listener and nowhere else.
  [[nodiscard]] Outcome fill(const std::string& raster) const {
    write("in.vrt", raster);
    return shell("no_proxy='*' NO_PROXY='*' gmrf inpaint in.vrt --prior membrane -o out.tif");
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(gis_module, Rasters)

BOOST_AUTO_TEST_CASE(gdal_is_loaded_only_for_a_raster) {
  const auto loads_gdal = [&](const std::string& arguments) {
    const Outcome outcome = shell("LD_DEBUG=files gmrf " + arguments);
    BOOST_TEST(outcome.status == 0);
    return outcome.errors.contains("libgdal");
  };
  BOOST_TEST(loads_gdal("inpaint cells.asc -o out.tif --sd sd.png"));
  BOOST_TEST(!loads_gdal("inpaint sd.png --denoise 1 --prior membrane -o smooth.tif"));
  BOOST_TEST(!loads_gdal("--version"));
}

BOOST_AUTO_TEST_CASE(a_virtual_raster_may_name_local_files_only) {
  Listener listener;
  const std::string url = std::format("http://127.0.0.1:{}/cells", listener.port());
  write("inner.vrt", virtual_raster("cells.asc"));
  BOOST_TEST(fill(virtual_raster("inner.vrt")).status == 0);
  BOOST_TEST(fill(virtual_raster("/vsisubfile/0,cells.asc")).status == 0);

  write("inner.vrt", virtual_raster("/vsicurl/" + url));
  write("service.xml",
        std::format(R"(<GDAL_WMS><Service name="TMS"><ServerUrl>{}</ServerUrl></Service>
    <DataWindow><UpperLeftX>0</UpperLeftX><UpperLeftY>1</UpperLeftY><LowerRightX>1</LowerRightX>
    <LowerRightY>0</LowerRightY><TileLevel>0</TileLevel></DataWindow></GDAL_WMS>)",
                    url));
  for (const std::string& source : std::vector<std::string>{
           "inner.vrt", "service.xml", url, "/vsicurl/" + url, "/vsicurl_streaming/" + url,
           "/vsizip//vsicurl/" + url + ".zip/cells.asc", "NETCDF:\"" + url + "\":z",
           std::format("/vsicurl?url=http%3A%2F%2F127.0.0.1%3A{}%2Fcells", listener.port()),
           std::format("PG:host=127.0.0.1 port={} dbname=cells", listener.port())}) {
    BOOST_TEST(fill(virtual_raster(source)).status == 2, source);
    BOOST_TEST(listener.connections.exchange(0) == 0, source);
  }
  BOOST_TEST(mentions(fill(virtual_raster(url)).errors, url + " is not a local file"));
  (void)fill(virtual_raster("cells.asc", url));
  BOOST_TEST(listener.connections.load() == 0);
  listener.visit();
  BOOST_TEST(listener.connections.load() == 1);
}

BOOST_AUTO_TEST_SUITE_END()
