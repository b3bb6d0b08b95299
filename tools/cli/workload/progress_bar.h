// How far a long job is, on a terminal. Anywhere else it prints nothing.

#ifndef TARN_TOOLS_CLI_WORKLOAD_PROGRESS_BAR_H_
#define TARN_TOOLS_CLI_WORKLOAD_PROGRESS_BAR_H_

#include <cstdint>
#include <string>
#include <utility>

#include "tools/cli/print/console.h"
#include "tools/cli/workload/stopwatch.h"

namespace tarn {

class ProgressBar {
 public:
  // `title` is ASCII, and goes in front as it is.
  explicit ProgressBar(int64_t total, std::string title = "")
      : total_(total), title_(std::move(title)) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { EraseStatus(); }

  // Cheap enough to call for every item.
  void Show(int64_t done);

 private:
  int64_t total_;
  std::string title_;
  Stopwatch since_start_;
  Stopwatch since_drawn_;
};

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_WORKLOAD_PROGRESS_BAR_H_
