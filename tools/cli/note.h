// Results go to stdout. What the CLI did on the user's behalf goes to stderr.

#ifndef TARN_TOOLS_CLI_NOTE_H_
#define TARN_TOOLS_CLI_NOTE_H_

#include "absl/strings/str_cat.h"
#include "tools/cli/console.h"

namespace tarn {

// Prints the parts as one line on stderr.
template <class... Parts>
void Note(const Parts&... parts) {
  PrintToStderr(absl::StrCat(parts..., "\n"));
}

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_NOTE_H_
