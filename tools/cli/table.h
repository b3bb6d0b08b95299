// Text in aligned columns, and the units that figures are shown in.

#ifndef TARN_TOOLS_CLI_TABLE_H_
#define TARN_TOOLS_CLI_TABLE_H_

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"

namespace tarn {

class Table {
 public:
  // One letter for each column: 'l' aligns it left and 'r' right.
  explicit Table(absl::string_view alignment) : alignment_(alignment) {}

  void AddRow(std::vector<std::string> cells) {
    rows_.push_back(std::move(cells));
  }

  // Indented, with a newline after each row.
  std::string Render() const;

 private:
  std::string alignment_;
  std::vector<std::vector<std::string>> rows_;
};

// "512 B", "6.9 MiB".
std::string FormatBytes(int64_t bytes);

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_TABLE_H_
