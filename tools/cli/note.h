// Results go to stdout. What the CLI did on the user's behalf goes to stderr.

#ifndef TARN_TOOLS_CLI_NOTE_H_
#define TARN_TOOLS_CLI_NOTE_H_

#include <cstdio>
#include <string>

#include "absl/strings/str_cat.h"

namespace tarn {

// Prints the parts as one line on stderr.
template <class... Parts>
void Note(const Parts&... parts) {
  std::fputs(absl::StrCat(parts..., "\n").c_str(), stderr);
}

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_NOTE_H_
