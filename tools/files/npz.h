// NumPy's .npz format: a zip archive with an entry NAME.npy for each array.
// Names are opaque; a slash in one makes no folder.

#ifndef TARN_TOOLS_FILES_NPZ_H_
#define TARN_TOOLS_FILES_NPZ_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "tools/files/file_limits.h"
#include "tools/files/named_tensor.h"

struct zip;

namespace tarn {

bool IsNpz(absl::string_view bytes);

// Decodes arrays on request, so those that nobody needs may be of any kind.
class NpzReader {
 public:
  // `bytes` must outlive the reader.
  static absl::StatusOr<NpzReader> Open(absl::string_view bytes,
                                        const FileLimits& limits = {});

  const std::vector<std::string>& names() const { return names_; }

  // The array called names()[index].
  absl::StatusOr<Tensor> Read(size_t index) const;

 private:
  NpzReader() = default;

  std::shared_ptr<zip> archive_;
  std::vector<std::string> names_;
};

// Uncompressed, and the same bytes for the same tensors. Names must differ.
absl::StatusOr<std::string> EncodeNpz(absl::Span<const NamedTensor> tensors);

}  // namespace tarn

#endif  // TARN_TOOLS_FILES_NPZ_H_
