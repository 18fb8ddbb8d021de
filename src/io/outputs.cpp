#include "io/outputs.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <functional>
#include <optional>
#include <random>
#include <system_error>
#include <utility>

#include "gmrf/support/errors.hpp"
#include "support/format.hpp"

namespace gmrf::io {
namespace {

namespace fs = std::filesystem;

/// The outputs that a signal must clean up; null while their list is changing.
std::atomic<const Outputs*> pending{nullptr};

/// Once files are being renamed, the run is as good as over and is left to finish.
std::atomic<bool> is_committing{false};

/// Each finished part of this size is sent to the disk while the next is made, so that little is
/// left to wait for at the end.
constexpr off_t write_back_bytes = off_t{4} << 20;

/// A file's device and inode, which are the same through every name, link and descriptor.
struct FileIdentity {
  dev_t device;
  ino_t inode;
  mode_t type;

  bool operator==(const FileIdentity&) const = default;
};

/// That of the file at `path`, if there is one. "-" is the file behind `standard_stream`.
std::optional<FileIdentity> file_identity(const std::string& path, int standard_stream) {
  struct stat status{};
  if ((path == "-" ? fstat(standard_stream, &status) : stat(path.c_str(), &status)) != 0) return {};
  return FileIdentity{status.st_dev, status.st_ino, status.st_mode & S_IFMT};
}

/// A terminal or /dev/null that is given by name is not, so that it may take several outputs.
bool is_standard_output(const std::string& path) {
  const auto file = file_identity(path, STDOUT_FILENO);
  return path == "-" ||
         (file && file->type != S_IFCHR && file == file_identity("-", STDOUT_FILENO));
}

bool overwrites(const std::string& output, const std::string& input) {
  const auto file = file_identity(input, STDIN_FILENO);
  return file && file->type == S_IFREG && file == file_identity(output, STDOUT_FILENO);
}

/// Where a write to `path` would land, even through a link to a file that does not exist yet.
fs::path destination(fs::path path) {
  while (fs::is_symlink(path)) path = path.parent_path() / fs::read_symlink(path);
  return fs::weakly_canonical(fs::absolute(path));
}

}  // namespace

OutputFile::OutputFile(const std::string& path)
    : name_(path == "-" ? "standard output" : path), is_standard_output_(is_standard_output(path)) {
  const auto refuse = [&](int error) {
    throw InvalidInput(formatted("cannot write {}: {}", name_, std::strerror(error)));
  };
  if (is_standard_output_) return;
  struct stat status{};
  const bool exists = stat(path.c_str(), &status) == 0;
  if (!exists && (errno != ENOENT || !fs::path(path).has_filename())) refuse(errno);
  if (S_ISDIR(status.st_mode)) refuse(EISDIR);
  if (exists && access(path.c_str(), W_OK) != 0) refuse(errno);
  if (exists && !S_ISREG(status.st_mode)) return;

  target_ = destination(path);
  temporary_ = target_.parent_path() / formatted(".gmrf-{}-{}", getpid(), std::random_device()());
  // The file is made again when there is something to write, so even SIGKILL during the
  // computation leaves nothing.
  if (!open()) refuse(errno);
  discard();
}

OutputFile::~OutputFile() { discard(); }

bool OutputFile::open() {
  if (is_standard_output_) {
    descriptor_ = dup(STDOUT_FILENO);
  } else if (target_.empty()) {
    descriptor_ = ::open(name_.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    descriptor_ = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (struct stat old{}; descriptor_ >= 0 && stat(target_.c_str(), &old) == 0) {
      fchmod(descriptor_, old.st_mode & 0777);
    }
  }
  return descriptor_ >= 0;
}

void OutputFile::discard() noexcept {
  if (descriptor_ >= 0) ::close(std::exchange(descriptor_, -1));
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::fail() const {
  const int error = errno;
  throw std::system_error(error, std::generic_category(), "cannot write " + name_);
}

void OutputFile::write(std::string_view bytes) {
  if (descriptor_ < 0 && !open()) fail();
  while (!bytes.empty()) {
    const std::string_view part = bytes.substr(0, write_back_bytes - size_ % write_back_bytes);
    const ssize_t written = ::write(descriptor_, part.data(), part.size());
    if (written < 0 && errno != EINTR) fail();
    if (written <= 0) continue;
    bytes.remove_prefix(written);
    size_ += written;
    // This only starts the transfer. fsync() reports what goes wrong with it.
    if (is_regular() && size_ % write_back_bytes == 0)
      sync_file_range(descriptor_, size_ - write_back_bytes, write_back_bytes,
                      SYNC_FILE_RANGE_WRITE);
  }
}

void OutputFile::close() {
  if (std::exchange(is_closed_, true)) return;
  write({});
  // Otherwise a power cut could keep the rename and lose the data. Some file systems cannot sync.
  if (is_regular() && fsync(descriptor_) != 0 && errno != EINVAL) fail();
  if (::close(std::exchange(descriptor_, -1)) != 0) fail();
}

Outputs::Outputs(std::vector<std::string> inputs) : inputs_(std::move(inputs)) {
  if (std::ranges::count(inputs_, "-") > 1)
    throw InvalidInput("standard input is given for two inputs");
  is_committing = false;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE}) {
    if (std::signal(signal, on_signal) == SIG_IGN) std::signal(signal, SIG_IGN);  // as under nohup
  }
  std::signal(SIGXFSZ, SIG_IGN);  // A file-size limit is then an error like a full disk.
}

Outputs::~Outputs() {
  for (OutputFile& file : files_) file.discard();
  pending = nullptr;
}

void Outputs::on_signal(int signal) {
  if (is_committing) return;
  const int interrupted_error = errno;
  if (const Outputs* outputs = pending) {
    for (const OutputFile& file : outputs->files_) unlink(file.temporary_.c_str());
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
  errno = interrupted_error;
}

OutputFile& Outputs::add(const std::string& path) {
  pending = nullptr;
  OutputFile& file = files_.emplace_back(path);
  pending = this;
  if (std::ranges::any_of(inputs_, std::bind_front(overwrites, path)))
    throw InvalidInput(file.name_ + " is also an input; give the output another name");
  for (const OutputFile& other : files_) {
    const bool is_same =
        file.is_standard_output_
            ? other.is_standard_output_
            : !file.target_.empty() && file.target_.native() == other.target_.native();
    if (is_same && &other != &file) throw InvalidInput(file.name_ + " is given for two outputs");
  }
  return file;
}

void Outputs::commit() {
  for (OutputFile& file : files_) file.close();
  is_committing = true;
  for (const OutputFile& file : files_) {
    if (file.target_.empty()) continue;
    if (std::rename(file.temporary_.c_str(), file.target_.c_str()) != 0) file.fail();
  }
  is_committing = false;
}

}  // namespace gmrf::io
