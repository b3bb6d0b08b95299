// Writing a file whole or not at all. A full disk, an error or a signal leaves
// no part of the new file behind, and the old one as it was.

#ifndef TARN_ENGINE_BASE_ATOMIC_FILE_H_
#define TARN_ENGINE_BASE_ATOMIC_FILE_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"

namespace tarn {

enum class Durability : uint8_t {
  kCached,  // For what is easily made again.
  kOnDisk,  // Waits for the disk, so that a power cut loses neither version.
};

// Follows symbolic links and keeps an existing file's permissions. A pipe or a
// device is written directly. Errors do not repeat the path.
absl::Status WriteFileAtomically(const std::string& path,
                                 absl::Span<const absl::string_view> pieces,
                                 Durability durability);

}  // namespace tarn

#endif  // TARN_ENGINE_BASE_ATOMIC_FILE_H_
