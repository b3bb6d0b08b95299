// Making and passing on errors. A message states the rule and the values where
// the fault is found, and gains its place (node, file) on the way up.
//
// Public in part: docs/api.md lists the names that must keep working.

#ifndef TARN_ENGINE_BASE_STATUS_H_
#define TARN_ENGINE_BASE_STATUS_H_

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

namespace tarn {

// The model or the input breaks a rule. Being cold, these two get the code that
// leads to them compiled for size.
template <class... Parts>
[[gnu::cold]] absl::Status Invalid(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

// The request is legal, but this code does not do it.
template <class... Parts>
[[gnu::cold]] absl::Status Unsupported(const Parts&... parts) {
  return absl::UnimplementedError(absl::StrCat(parts...));
}

// A model asks for more than `limit`, a field of Limits, allows.
template <class... Parts>
[[gnu::cold]] absl::Status PastLimit(absl::string_view limit,
                                     const Parts&... parts) {
  return absl::ResourceExhaustedError(
      absl::StrCat(parts..., " (the limit ", limit, ")"));
}

// Turns "message" into "context: message". Success passes through.
inline absl::Status WithContext(const absl::Status& status,
                                absl::string_view context) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(context, ": ", status.message())};
}

}  // namespace tarn

#define TARN_RETURN_IF_ERROR(expression)                              \
  do {                                                                \
    if (absl::Status tarn_status = (expression); !tarn_status.ok()) { \
      return tarn_status;                                             \
    }                                                                 \
  } while (false)

#define TARN_ASSIGN_OR_RETURN(target, ...) \
  TARN_ASSIGN_THROUGH(TARN_JOIN(tarn_result_, __LINE__), target, __VA_ARGS__)

#define TARN_ASSIGN_THROUGH(result, target, ...)       \
  auto result = (__VA_ARGS__);                         \
  if (!result.ok()) return std::move(result).status(); \
  target = *std::move(result)
#define TARN_JOIN(a, b) TARN_JOIN_EXPANDED(a, b)
#define TARN_JOIN_EXPANDED(a, b) a##b

#endif  // TARN_ENGINE_BASE_STATUS_H_
