#include "tools/cli/workload/progress_bar.h"

#include <cmath>
#include <string>

#include "absl/strings/str_format.h"

namespace tarn {
namespace {

constexpr int64_t kCells = 30;
constexpr double kSecondsBetweenDrawings = 0.1;

}  // namespace

void ProgressBar::Show(int64_t done) {
  if (IsStatusShown() && since_drawn_.seconds() < kSecondsBetweenDrawings) {
    return;
  }
  const int width = StatusWidth();
  if (width == 0) return;

  std::string cells(kCells * done / total_, '#');
  cells.resize(kCells, '.');
  std::string line =
      absl::StrFormat("%s%d/%d [%s]", title_, done, total_, cells);
  if (done > 0) {
    const double rate = static_cast<double>(done) / since_start_.seconds();
    const int64_t left =
        std::llround(static_cast<double>(total_ - done) / rate);
    absl::StrAppendFormat(&line, " %.1f/s  %d:%02d left", rate, left / 60,
                          left % 60);
  }
  ShowStatus(line.substr(0, width));
  since_drawn_ = Stopwatch();
}

}  // namespace tarn
