#include "tools/cli/table.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace tarn {

std::string Table::Render() const {
  // A longer cell pushes its own row out, not every row.
  constexpr size_t kMaxColumnWidth = 60;
  std::vector<size_t> widths(alignment_.size());
  for (const auto& row : rows_) {
    for (size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::clamp(row[i].size(), widths[i], kMaxColumnWidth);
    }
  }
  std::string text;
  for (const auto& row : rows_) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const int width = static_cast<int>(widths[i]);
      absl::StrAppendFormat(&line, "  %*s",
                            alignment_[i] == 'l' ? -width : width, row[i]);
    }
    absl::StrAppend(&text, absl::StripTrailingAsciiWhitespace(line), "\n");
  }
  return text;
}

std::string FormatBytes(int64_t bytes) {
  const auto size = static_cast<double>(bytes);
  if (size < 0x1p10) return absl::StrCat(bytes, " B");
  if (size < 0x1p20) return absl::StrFormat("%.1f KiB", size / 0x1p10);
  if (size < 0x1p30) return absl::StrFormat("%.1f MiB", size / 0x1p20);
  return absl::StrFormat("%.1f GiB", size / 0x1p30);
}

}  // namespace tarn
