// Files for tests: a folder of their own, and the real data that may lie beside the project.
#pragma once

#include <boost/test/unit_test.hpp>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace gmrf::testing {

/// A new empty folder, which is removed with all that it holds.
class Folder {
 public:
  Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder();

  [[nodiscard]] std::string path(const std::string& name = "") const { return root_ / name; }

  /// Writes a file and returns its path.
  std::string write(const std::string& name, const std::string& content) const;
  [[nodiscard]] std::string read(const std::string& name) const;

  /// The names of everything in it, sorted and separated by spaces.
  [[nodiscard]] std::string listing() const;

 private:
  std::filesystem::path root_;
};

/// The path of a file among the real data.
[[nodiscard]] std::string data_path(const std::string& name);

/// For boost::unit_test::precondition: says that the test is skipped if the real data are absent.
[[nodiscard]] boost::test_tools::assertion_result has_real_data(
    boost::unit_test::test_unit_id test);

/// Passes if `text` contains `part`.
[[nodiscard]] boost::test_tools::assertion_result mentions(const std::string& text,
                                                           const std::string& part);

/// The message of the InvalidInput that `action` throws, or "accepted".
[[nodiscard]] std::string refusal(const std::function<void()>& action);

}  // namespace gmrf::testing
