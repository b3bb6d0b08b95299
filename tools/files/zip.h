// Zip archives in memory, as NumPy writes them: stored or deflated, and zip64.
//
// An archive is its entries, each behind a local header, then a directory with
// a record for each, then an end record that locates the directory. A number
// too large for its field is all ones there, and stands in a zip64 extension.
//
// zlib inflates and sums. The framing is here because Debian's libzip loads
// libcrypto into every process, and its minizip misreads zip64 directories.

#ifndef TARN_TOOLS_FILES_ZIP_H_
#define TARN_TOOLS_FILES_ZIP_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "engine/base/buffer.h"

namespace tarn {

// A record of the directory. Its numbers are the archive's claims.
struct ZipEntry {
  bool is_compressed() const { return method != 0; }

  std::string name;
  uint16_t flags = 0;
  uint16_t method = 0;
  uint32_t checksum = 0;
  uint64_t packed_bytes = 0;
  uint64_t bytes = 0;
  uint64_t offset = 0;  // Of its local header.
};

absl::StatusOr<std::vector<ZipEntry>> ListZip(absl::string_view archive);

// Verifies the checksum. A stored entry is a view of `archive`.
absl::StatusOr<std::shared_ptr<Buffer>> Unzip(absl::string_view archive,
                                              const ZipEntry& entry);

// Stores without compression or dates, so equal entries give equal bytes.
class ZipWriter {
 public:
  // Not every reader knows zip64, so it starts only at this many bytes.
  explicit ZipWriter(uint32_t zip64_from = UINT32_MAX)
      : zip64_from_(zip64_from) {}

  absl::Status Add(absl::string_view name, absl::string_view contents);
  std::string Finish() &&;

 private:
  uint32_t zip64_from_;
  std::string archive_;
  std::string directory_;
  uint64_t count_ = 0;
};

}  // namespace tarn

#endif  // TARN_TOOLS_FILES_ZIP_H_
