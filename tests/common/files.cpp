#include "common/files.hpp"

#include <cstdlib>
#include <fstream>
#include <iostream>
#include <set>
#include <sstream>

#include "gmrf/support/errors.hpp"

namespace gmrf::testing {

namespace fs = std::filesystem;

Folder::Folder() {
  std::string name = fs::temp_directory_path() / "gmrf-test-XXXXXX";
  BOOST_REQUIRE(mkdtemp(name.data()) != nullptr);
  root_ = name;
}

Folder::~Folder() {
  std::error_code ignored;
  fs::remove_all(root_, ignored);
}

std::string Folder::write(const std::string& name, const std::string& content) const {
  std::ofstream(root_ / name, std::ios::binary) << content;
  return path(name);
}

std::string Folder::read(const std::string& name) const {
  std::ostringstream content;
  content << std::ifstream(root_ / name, std::ios::binary).rdbuf();
  return content.str();
}

std::string Folder::listing() const {
  std::set<std::string> names;
  for (const auto& entry : fs::directory_iterator(root_)) names.insert(entry.path().filename());
  std::string text;
  for (const std::string& name : names) text += (text.empty() ? "" : " ") + name;
  return text;
}

std::string data_path(const std::string& name) {
  const char* folder = std::getenv("GMRF_SHARED_DATA");
  return fs::path(folder != nullptr ? folder : GMRF_SHARED_DATA) / name;
}

boost::test_tools::assertion_result has_real_data(boost::unit_test::test_unit_id test) {
  const bool is_present = fs::exists(data_path(""));
  if (!is_present) {
    std::cout << boost::unit_test::framework::get<boost::unit_test::test_unit>(test).p_name
              << ": skipped, as the real data are absent\n";
  }
  return is_present;
}

boost::test_tools::assertion_result mentions(const std::string& text, const std::string& part) {
  boost::test_tools::assertion_result result = text.find(part) != std::string::npos;
  result.message() << "looked for [" << part << "] in [" << text << "]";
  return result;
}

std::string refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const InvalidInput& error) {
    return error.what();
  }
  return "accepted";
}

}  // namespace gmrf::testing
