// Lists of names in messages.

#ifndef TARN_TOOLS_CLI_PRINT_NAME_LIST_H_
#define TARN_TOOLS_CLI_PRINT_NAME_LIST_H_

#include <string>

#include "absl/types/span.h"

namespace tarn {

// `"a", "b" and 7 more`, or `none`.
std::string ListNames(absl::Span<const std::string> names);

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_PRINT_NAME_LIST_H_
