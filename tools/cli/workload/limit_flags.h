// --limit NAME=VALUE. The names are those of the fields, which are also what a
// refusal quotes.

#ifndef TARN_TOOLS_CLI_WORKLOAD_LIMIT_FLAGS_H_
#define TARN_TOOLS_CLI_WORKLOAD_LIMIT_FLAGS_H_

#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "engine/base/limits.h"
#include "tools/files/file_limits.h"

namespace tarn {

// A value is a whole number such as 500, 1e12 or 4G. The suffixes K, M, G and T
// are powers of 1024 for bytes, and of 1000 for everything else.
absl::Status SetLimit(absl::string_view argument, Limits& model,
                      FileLimits& files);

// An error's message. If a limit caused it, that ends in the flag to raise it.
std::string Explain(const absl::Status& status);

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_WORKLOAD_LIMIT_FLAGS_H_
