// Results go to stdout. What the command did on the user's behalf goes to
// stderr. A terminal may also show one passing line of status, which other text
// erases before it is written.

#ifndef TARN_TOOLS_CLI_PRINT_CONSOLE_H_
#define TARN_TOOLS_CLI_PRINT_CONSOLE_H_

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

namespace tarn {

// Writes to stdout at once. Fails if that is closed or full.
absl::Status Print(absl::string_view text);

void PrintToStderr(absl::string_view text);

// Prints the parts as one line on stderr.
template <class... Parts>
void Note(const Parts&... parts) {
  PrintToStderr(absl::StrCat(parts..., "\n"));
}

// The columns of the terminal on stderr, or 0 if it cannot show a status.
int StatusWidth();

// Replaces the status with `line`, which is ASCII and fits StatusWidth.
void ShowStatus(absl::string_view line);
void EraseStatus();
bool IsStatusShown();

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_PRINT_CONSOLE_H_
