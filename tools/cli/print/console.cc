#include "tools/cli/print/console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "engine/base/status.h"

namespace tarn {
namespace {

constexpr char kEraseLine[] = "\r\x1b[K";
constexpr int kUsualWidth = 80;

bool status_shown = false;

bool Write(absl::string_view text, std::FILE* stream) {
  return text.empty() ||
         (std::fwrite(text.data(), 1, text.size(), stream) == text.size() &&
          std::fflush(stream) == 0);
}

}  // namespace

absl::Status Print(absl::string_view text) {
  if (!text.empty()) EraseStatus();
  if (Write(text, stdout)) return absl::OkStatus();
  return Invalid("cannot write to stdout: ", std::strerror(errno));
}

void PrintToStderr(absl::string_view text) {
  EraseStatus();
  Write(text, stderr);
}

int StatusWidth() {
  const char* terminal = std::getenv("TERM");
  if (isatty(STDERR_FILENO) == 0 ||
      (terminal != nullptr && std::strcmp(terminal, "dumb") == 0)) {
    return 0;
  }
  winsize size = {};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  // Writing the last column would wrap on some terminals.
  return (size.ws_col > 0 ? size.ws_col : kUsualWidth) - 1;
}

void ShowStatus(absl::string_view line) {
  Write(absl::StrCat(kEraseLine, line), stderr);
  status_shown = true;
}

void EraseStatus() {
  if (status_shown) Write(kEraseLine, stderr);
  status_shown = false;
}

bool IsStatusShown() { return status_shown; }

}  // namespace tarn
