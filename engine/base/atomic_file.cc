#include "engine/base/atomic_file.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <optional>

#include "absl/cleanup/cleanup.h"
#include "engine/base/status.h"

namespace tarn {
namespace {

using Pieces = absl::Span<const absl::string_view>;

// 0, or a value of errno.
using Error = int;
Error ErrorOf(int64_t result) { return result < 0 ? errno : 0; }

constexpr mode_t kNewFileMode = 0666;

// Keeps the signals that end a process waiting, while a temporary name exists.
class HeldSignals {
 public:
  HeldSignals() {
    sigset_t held;
    sigemptyset(&held);
    for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXFSZ}) {
      sigaddset(&held, number);
    }
    pthread_sigmask(SIG_BLOCK, &held, &before_);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_ = {};
};

Error WriteAll(int file, Pieces pieces) {
  for (absl::string_view rest : pieces) {
    while (!rest.empty()) {
      const ssize_t written =
          write(file, rest.data(), std::min<size_t>(rest.size(), 1 << 30));
      if (written < 0 && errno != EINTR) return errno;
      rest.remove_prefix(std::max<ssize_t>(written, 0));
    }
  }
  return 0;
}

Error WriteInPlace(const std::string& path, Pieces pieces) {
  const int file = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  if (file < 0) return errno;
  const absl::Cleanup closer = [file] { close(file); };
  return WriteAll(file, pieces);
}

// A new file beside its target: a rename is atomic only within one file system.
class Replacement {
 public:
  Replacement(const std::string& target, Pieces pieces,
              std::optional<mode_t> mode, Durability durability)
      : target_(target),
        folder_(target.substr(0, target.rfind('/') + 1)),
        pieces_(pieces),
        mode_(mode),
        durability_(durability) {
    static std::atomic<int> count = 0;
    temporary_ = absl::StrCat(
        folder_, ".tarn-", getpid(), "-", ++count, "-",
        std::chrono::system_clock::now().time_since_epoch().count());
  }

  Error Commit() const {
    if (const std::optional<Error> error = CommitNameless()) return *error;
    const HeldSignals held;
    const int file =
        open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
             kNewFileMode);
    if (file < 0) return errno;
    const Error filled = Fill(file);
    // A network file system may report a full disk only now.
    const Error closed = ErrorOf(close(file));
    return RenameUnless(filled != 0 ? filled : closed);
  }

 private:
  // A file without a name vanishes with its process, however that dies. Nothing
  // if the system has no such files.
  std::optional<Error> CommitNameless() const {
#ifdef O_TMPFILE
    const int file = open((folder_ + ".").c_str(),
                          O_WRONLY | O_TMPFILE | O_CLOEXEC, kNewFileMode);
    if (file < 0) return std::nullopt;
    const absl::Cleanup closer = [file] { close(file); };
    if (const Error error = Fill(file)) return error;
    const HeldSignals held;
    if (linkat(AT_FDCWD, absl::StrCat("/proc/self/fd/", file).c_str(), AT_FDCWD,
               temporary_.c_str(), AT_SYMLINK_FOLLOW) == 0) {
      return RenameUnless(0);
    }
#endif
    return std::nullopt;
  }

  Error Fill(int file) const {
    if (const Error error = WriteAll(file, pieces_)) return error;
    if (mode_) fchmod(file, *mode_);  // Not every file system can.
    return durability_ == Durability::kOnDisk ? ErrorOf(fsync(file)) : 0;
  }

  Error RenameUnless(Error error) const {
    if (error == 0) {
      error = ErrorOf(std::rename(temporary_.c_str(), target_.c_str()));
    }
    if (error != 0) unlink(temporary_.c_str());
    return error;
  }

  std::string target_;
  std::string folder_;  // Empty, or with its last slash.
  std::string temporary_;
  Pieces pieces_;
  std::optional<mode_t> mode_;
  Durability durability_;
};

Error Write(const std::string& path, Pieces pieces, Durability durability) {
  struct stat old = {};
  if (stat(path.c_str(), &old) != 0) {
    return Replacement(path, pieces, std::nullopt, durability).Commit();
  }
  if (!S_ISREG(old.st_mode)) return WriteInPlace(path, pieces);
  char target[PATH_MAX];
  if (realpath(path.c_str(), target) == nullptr) return errno;
  return Replacement(target, pieces, old.st_mode & 07777, durability).Commit();
}

}  // namespace

absl::Status WriteFileAtomically(const std::string& path, Pieces pieces,
                                 Durability durability) {
  if (const Error error = Write(path, pieces, durability)) {
    return Invalid("cannot write the file: ", std::strerror(error));
  }
  return absl::OkStatus();
}

}  // namespace tarn
