#include "io/outputs.hpp"

#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <thread>

#include "common/files.hpp"
#include "io/input_file.hpp"

using namespace gmrf;
using namespace gmrf::testing;
namespace fs = std::filesystem;

namespace {
/// If set, it is shown each descriptor that is synced, and returns the error of the disk, or 0.
std::function<int(int)> disk;
}  // namespace

extern "C" int fsync(int fd) {
  if (!disk) return static_cast<int>(syscall(SYS_fsync, fd));
  errno = disk(fd);
  return errno == 0 ? 0 : -1;
}

BOOST_FIXTURE_TEST_SUITE(outputs, Folder)

BOOST_AUTO_TEST_CASE(files_appear_only_at_the_commit_and_keep_their_permissions) {
  fs::permissions(write("old", "before"), fs::perms::owner_read | fs::perms::owner_write);
  io::Outputs outputs;
  io::OutputFile& replaced = outputs.add(path("old"));
  BOOST_TEST(listing() == "old");
  replaced.write("after");
  outputs.add(path("new")).write("text");
  BOOST_TEST(read("old") == "before");
  BOOST_TEST(!fs::exists(path("new")));
  outputs.commit();
  BOOST_TEST(listing() == "new old");
  BOOST_TEST(read("old") + read("new") == "aftertext");
  BOOST_TEST(static_cast<int>(fs::status(path("old")).permissions()) == 0600);
}

#ifndef GMRF_SANITIZE_THREAD  // It delivers no signals to the child of a process with threads.
BOOST_AUTO_TEST_CASE(a_signal_leaves_earlier_output_whole) {
  write("old", "before");
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    const pid_t child = fork();
    if (child == 0) {
      std::signal(signal, SIG_DFL);
      io::Outputs outputs;
      outputs.add(path("old")).write("half");
      outputs.add(path("new")).write("half");
      std::raise(signal);
      _exit(0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    BOOST_TEST((WIFSIGNALED(status) && WTERMSIG(status) == signal));
    BOOST_TEST(listing() == "old");
    BOOST_TEST(read("old") == "before");
  }
}
#endif

BOOST_AUTO_TEST_CASE(every_file_is_synced_whole_before_any_is_renamed) {
  std::string large(9'000'000, ' ');
  for (std::size_t k = 0; k < large.size(); ++k) large[k] = static_cast<char>('a' + k % 23);
  for (const int error : {EIO, 0}) {
    write("old", "before");
    std::vector<off_t> sizes;
    disk = [&](int descriptor) {
      struct stat status{};
      fstat(descriptor, &status);
      sizes.push_back(status.st_size);
      BOOST_TEST((read("old") == "before"));
      return sizes.size() == 2 ? error : 0;
    };
    {
      io::Outputs outputs;
      outputs.add(path("old")).write(large);
      outputs.add(path("new")).write("text");
      if (error == 0) outputs.commit();
      if (error != 0) BOOST_CHECK_THROW(outputs.commit(), std::system_error);
    }
    disk = nullptr;
    BOOST_TEST(sizes == (std::vector<off_t>{9'000'000, 4}));
    BOOST_TEST(listing() == (error == 0 ? "new old" : "old"));
    BOOST_TEST((read("old") == (error == 0 ? large : "before")));
  }
}

BOOST_AUTO_TEST_CASE(links_are_followed_and_kept) {
  write("old", "before");
  fs::create_symlink("old", path("link"));
  fs::create_symlink("new", path("loose"));
  io::Outputs outputs;
  outputs.add(path("link")).write("one");
  outputs.add(path("loose")).write("two");
  outputs.commit();
  BOOST_TEST((fs::is_symlink(path("link")) && fs::is_symlink(path("loose"))));
  BOOST_TEST(read("old") + read("new") == "onetwo");
}

BOOST_AUTO_TEST_CASE(a_pipe_is_written_and_read_in_place) {
  BOOST_REQUIRE(mkfifo(path("pipe").c_str(), 0600) == 0);
  const std::string sent(300'000, 'x');
  std::string received;
  std::thread reader([&] { received = io::InputFile(path("pipe")).bytes(); });
  io::Outputs outputs;
  outputs.add(path("pipe")).write(sent);
  outputs.commit();
  reader.join();
  BOOST_TEST((received == sent));
  BOOST_TEST(fs::is_fifo(path("pipe")));
}

BOOST_AUTO_TEST_CASE(bad_destinations_are_refused_at_once) {
  const std::string input = write("input", "precious");
  fs::create_symlink("loop", path("loop"));
  const auto attempt = [&](const std::string& name) {
    return refusal([&] {
      io::Outputs outputs({input});
      outputs.add(path("first"));
      outputs.add(path(name));
    });
  };
  BOOST_TEST(mentions(attempt("absent/out"), "absent/out: No such file or directory"));
  BOOST_TEST(mentions(attempt("absent/"), "No such file or directory"));
  BOOST_TEST(mentions(attempt("."), "Is a directory"));
  BOOST_TEST(mentions(attempt("loop"), "symbolic links"));
  BOOST_TEST(mentions(attempt("./input"), "is also an input"));
  BOOST_TEST(mentions(attempt("./first"), "is given for two outputs"));
  BOOST_TEST(listing() == "input loop");
}

BOOST_AUTO_TEST_SUITE_END()
