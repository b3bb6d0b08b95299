#ifndef TARN_ENGINE_COMPILER_STORED_BLOB_H_
#define TARN_ENGINE_COMPILER_STORED_BLOB_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "engine/tensor/tensor.h"

namespace tarn {

// Weights in a .tarn file, and what the file says that they must be.
struct StoredBlob {
  // Reads them all.
  absl::Status Verify() const;

  Tensor padded;  // Bytes. Those past `size` are zeros.
  int64_t size;
  uint64_t checksum;
  std::optional<std::string> constant;  // Its name, unless it is a packed form.
};

}  // namespace tarn

#endif  // TARN_ENGINE_COMPILER_STORED_BLOB_H_
