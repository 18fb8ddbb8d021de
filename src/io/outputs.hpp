#pragma once

#include <sys/types.h>

#include <deque>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace gmrf::io {

/// One destination. A regular file is written under a temporary name beside it, until
/// Outputs::commit. Standard output ("-"), devices and pipes are written directly. A symbolic link
/// is followed and stays a link.
class OutputFile {
 public:
  /// Checks the destination and leaves nothing behind. @throws InvalidInput if it is unwritable.
  explicit OutputFile(const std::string& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// Whether this is a regular file, as opposed to a stream or a device.
  [[nodiscard]] bool is_regular() const { return !target_.empty(); }

  /// @throws std::system_error, as when the disk is full.
  void write(std::string_view bytes);

  /// Waits until a regular file is on the disk, and frees the descriptor. Outputs::commit does it
  /// otherwise.
  /// @throws std::system_error
  void close();

 private:
  friend class Outputs;

  /// Sets errno and returns false on failure.
  bool open();
  void discard() noexcept;
  [[noreturn]] void fail() const;

  std::string name_;
  std::filesystem::path target_;  ///< The regular file to replace; empty for a direct write.
  std::string temporary_;
  bool is_standard_output_ = false;
  bool is_closed_ = false;
  int descriptor_ = -1;
  off_t size_ = 0;
};

/// The files of one run, which appear together and whole, or not at all. Until commit(), an
/// exception or a terminating signal removes what was written and leaves earlier files as they
/// were. A process has one at a time, as it installs signal handlers.
class Outputs {
 public:
  /// `inputs` are the paths that the run reads, which no output may replace or add to. "-" stands
  /// for the file behind standard input.
  /// @throws InvalidInput if two of them are standard input.
  explicit Outputs(std::vector<std::string> inputs = {});
  Outputs(const Outputs&) = delete;
  Outputs& operator=(const Outputs&) = delete;
  ~Outputs();

  /// Different files may then be written by different threads.
  /// @throws InvalidInput if `path` is unwritable, an input, or already an output.
  OutputFile& add(const std::string& path);

  /// @throws std::system_error
  void commit();

 private:
  static void on_signal(int signal);

  std::vector<std::string> inputs_;
  std::deque<OutputFile> files_;
};

}  // namespace gmrf::io
