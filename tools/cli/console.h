// Everything that reaches stdout and stderr. A terminal may show one passing
// line of status, which other text erases before it is written.

#ifndef TARN_TOOLS_CLI_CONSOLE_H_
#define TARN_TOOLS_CLI_CONSOLE_H_

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace tarn {

// Writes to stdout at once. Fails if that is closed or full.
absl::Status Print(absl::string_view text);

void PrintToStderr(absl::string_view text);

// The columns of the terminal on stderr, or 0 if it cannot show a status.
int StatusWidth();

// Replaces the status with `line`, which is ASCII and fits StatusWidth.
void ShowStatus(absl::string_view line);
void EraseStatus();
bool IsStatusShown();

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_CONSOLE_H_
